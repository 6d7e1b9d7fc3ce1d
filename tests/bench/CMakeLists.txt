find_package(Qt6 REQUIRED COMPONENTS Widgets)

# What `./run bench` builds. Its programs are no part of the default build.
add_custom_target(limn_benchmarks)
add_dependencies(limn_benchmarks limn BindToLoopback)

# Makes bench/NAME from NAME.cpp below programs/, linked to the given libraries.
function(limn_add_bench_program name)
    file(GLOB_RECURSE source programs/${name}.cpp)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    limn_defaults(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
    target_link_libraries(${name} PRIVATE ${ARGN})
    add_dependencies(limn_benchmarks ${name})
endfunction()

limn_add_bench_program(TimeTransform limn_learn)
target_compile_options(TimeTransform PRIVATE -O3 -fno-math-errno)

limn_add_bench_program(SlideWindows limn_learn)

limn_add_bench_program(TimePatches limn_learn limn_io)

limn_add_bench_program(TimeFiles limn_io)

limn_add_bench_program(TimeRegistration limn_io)

# The real window and services, for the programs below.
add_library(limn_bench_window OBJECT EXCLUDE_FROM_ALL programs/Window.cpp ${PROJECT_SOURCE_DIR}/app/wiring/Wiring.cpp
            ${PROJECT_SOURCE_DIR}/app/cli/LabelOption.cpp)
limn_defaults(limn_bench_window)
target_link_libraries(limn_bench_window PUBLIC limn_ui limn_io limn_learn Qt6::Widgets)

limn_add_bench_program(WindowClicks limn_bench_window)

find_package(VTK REQUIRED COMPONENTS InteractionImage InteractionWidgets RenderingCore RenderingOpenGL2)
limn_add_bench_program(WindowViewing limn_bench_window VTK::RenderingCore)
limn_add_bench_program(WindowReslicing limn_bench_window VTK::InteractionImage VTK::InteractionWidgets)

limn_add_bench_program(WindowSoak limn_bench_window)
target_sources(WindowSoak PRIVATE programs/soak/Annotator.cpp)

# The benchmarks' own arithmetic.
add_test(NAME BenchScoring COMMAND ${limn_cache}/envs/peers/bin/python -m pytest tests/bench/tests
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(BenchScoring PROPERTIES ENVIRONMENT "LIMN=$<TARGET_FILE:limn>;PYTHONDONTWRITEBYTECODE=1")
