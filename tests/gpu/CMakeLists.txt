add_library(stand_in_gpu STATIC stand-in/StandInGpu.cpp stand-in/SimulatedWarp.cpp)
limn_defaults(stand_in_gpu)
target_link_libraries(stand_in_gpu PUBLIC limn_learn PRIVATE torch)
target_compile_definitions(stand_in_gpu PRIVATE AT_PER_OPERATOR_HEADERS)
target_compile_options(stand_in_gpu PRIVATE ${limn_test_level})

function(limn_add_gpu_program target folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    add_executable(${target} ${sources})
    limn_defaults(${target})
    limn_compile_by_folder(${target})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_compile_options(${target} PRIVATE ${limn_test_level})
    target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

# Only simulated warps run the kernels from here, on tiny inputs, and this builds in a fraction of the time.
set_source_files_properties(checks/KernelCases.cpp checks/MonaiKernelCases.cpp checks/InferenceKernelCases.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
add_subdirectory(anatomies)
limn_add_gpu_program(limn-gpu-check checks stand_in_gpu)
limn_add_gpu_program(limn-gpu-stage stages stand_in_gpu anatomy_file)

add_test(NAME GpuCheck COMMAND limn-gpu-check cuda)
set_tests_properties(GpuCheck PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME GpuCheckOnThreads COMMAND limn-gpu-check threads)
add_test(NAME GpuCheckOnSimulatedWarps COMMAND limn-gpu-check warps)
if(LIMN_PART STREQUAL "all")
    add_test(NAME GpuRehearsal COMMAND ${limn_cache}/envs/peers/bin/python -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test_prove.py)
    set_tests_properties(GpuRehearsal PROPERTIES ENVIRONMENT "LIMN_GPU_PROGRAMS=${PROJECT_BINARY_DIR}/tests" PROCESSORS 2)

    limn_add_gpu_program(limn-gpu-pack packer limn_io anatomy_file)
    add_test(NAME GpuTrainingOnCpu
             COMMAND ${limn_cache}/envs/peers/bin/python -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test_train_starter.py)
    set_tests_properties(GpuTrainingOnCpu PROPERTIES ENVIRONMENT "LIMN_GPU_PROGRAMS=${PROJECT_BINARY_DIR}/tests" PROCESSORS 2)
endif()
