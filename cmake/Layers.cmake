set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Gives a target of ours the project's include root and warnings.
function(limn_defaults target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow>)
endfunction()

# Most of a file's time to compile, or to lint, would go on reading these. Further headers may follow the target.
function(limn_precompile target)
    foreach(header algorithm array atomic chrono cmath filesystem format fstream functional map memory mutex optional
                   random set span string thread variant vector nlohmann/json.hpp ${ARGN})
        target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
    endforeach()
endfunction()

# Compiles each folder as one unit, in a third of the time. Names in unnamed namespaces must differ within a folder.
# CMake leaves out a file that has flags of its own.
function(limn_compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
    get_target_property(sources ${target} SOURCES)
    foreach(source ${sources})
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(REPLACE / _ group ${folder})
        set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
    endforeach()
endfunction()

# Makes a library of every source below the current folder. Headers to precompile may follow its name.
function(limn_add_layer target)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    add_library(${target} STATIC ${sources})
    limn_defaults(${target})
    limn_precompile(${target} ${ARGN})
    limn_compile_by_folder(${target})
endfunction()

# Tests spend their time in the layers, so their own code is optimised less, to build sooner.
set(limn_test_level $<IF:$<STREQUAL:${LIMN_PART},engine>,-O0,-O1>)

# Makes a precompiled header for suites to share, which needs a target with the flags of the given libraries.
function(limn_add_test_headers headers)
    file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
    add_library(${headers} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
    limn_defaults(${headers})
    limn_precompile(${headers} QTest QTemporaryDir)
    target_link_libraries(${headers} PRIVATE Qt6::Test ${ARGN})
    set_target_properties(${headers} PROPERTIES QT_SKIP_DEFAULT_TESTCASE_DIRS ON)
    target_compile_options(${headers} PRIVATE ${limn_test_level})
endfunction()

# Makes one program of the *Test.cpp in the current folder, with those headers and the given libraries.
# Each suite is a test of its own, in a process of its own.
function(limn_add_tests program headers)
    file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *Test.cpp)
    create_test_sourcelist(sources main.cpp ${suites})
    add_executable(${program} ${sources})
    limn_defaults(${program})
    limn_compile_by_folder(${program})
    set_target_properties(${program} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    # Qt would put the checkout's path on the command line, and no other checkout could use ccache's result.
    set_target_properties(${program} PROPERTIES QT_SKIP_DEFAULT_TESTCASE_DIRS ON)
    target_link_libraries(${program} PRIVATE Qt6::Test ${ARGN})
    target_precompile_headers(${program} REUSE_FROM ${headers})
    target_compile_options(${program} PRIVATE ${limn_test_level})
    foreach(suite ${suites})
        cmake_path(GET suite STEM name)
        add_test(NAME ${name} COMMAND ${program} ${name})
    endforeach()
endfunction()
