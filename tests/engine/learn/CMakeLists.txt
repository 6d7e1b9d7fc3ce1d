limn_add_tests(learn-tests test_headers limn_learn stand_in_gpu torch)

# A CPU that has bfloat16 computes in it. Held to AVX2 it computes in float32, which allows a far closer comparison.
add_test(NAME NetworkTestInFloat32 COMMAND learn-tests NetworkTest)
set_tests_properties(NetworkTestInFloat32 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)

# LibTorch's headers must come before Qt's, which make a macro of `slots`.
set_source_files_properties(NetworkTest.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS AT_PER_OPERATOR_HEADERS)
