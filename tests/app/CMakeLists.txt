find_program(PYTEST pytest REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
    cmake_path(GET suite STEM name)
    add_test(NAME ${name} COMMAND ${PYTEST} ${suite})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT LIMN=$<TARGET_FILE:limn>)
endforeach()

# The program's own `train`, with watchers that slow it down.
find_package(CLI11 REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Gui)
find_package(SQLite3 REQUIRED)
add_executable(SlowTraining SlowTraining.cpp "$<FILTER:$<TARGET_OBJECTS:limn>,EXCLUDE,/main\\.cpp>")
limn_defaults(SlowTraining)
set_target_properties(SlowTraining PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(SlowTraining PRIVATE $<TARGET_PROPERTY:limn,LINK_LIBRARIES>)
add_dependencies(SlowTraining limn)

add_executable(TraceStep with_monai/TraceStep.cpp)
limn_defaults(TraceStep)
set_target_properties(TraceStep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(TraceStep PRIVATE limn_learn)

# These import PyTorch, MONAI or nnU-Net, which are in the peers' environment.
file(GLOB suites CONFIGURE_DEPENDS with_monai/test_*.py)
foreach(suite ${suites})
    cmake_path(GET suite STEM name)
    add_test(NAME ${name} COMMAND ${limn_cache}/envs/peers/bin/python -m pytest ${suite})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "LIMN=$<TARGET_FILE:limn>;OMP_NUM_THREADS=1;PYTHONPATH=${PROJECT_SOURCE_DIR}")
endforeach()

add_library(BindToLoopback MODULE BindToLoopback.cpp)
limn_defaults(BindToLoopback)
set_target_properties(BindToLoopback PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
