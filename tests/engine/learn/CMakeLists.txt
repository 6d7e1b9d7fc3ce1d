limn_add_tests(test_headers limn_learn)

target_link_libraries(GpuPathTest PRIVATE stand_in_gpu)
target_link_libraries(NetworkTest PRIVATE torch)
target_compile_definitions(NetworkTest PRIVATE AT_PER_OPERATOR_HEADERS)

# A CPU that has bfloat16 computes in it. Held to AVX2 it computes in float32, which allows a far closer comparison.
add_test(NAME NetworkTestInFloat32 COMMAND NetworkTest)
set_tests_properties(NetworkTestInFloat32 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)

# LibTorch's headers must come before Qt's, which make a macro of `slots`.
set_source_files_properties(NetworkTest.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
