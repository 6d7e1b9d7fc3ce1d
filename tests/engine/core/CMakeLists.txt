limn_add_tests(core-tests test_headers limn_core)
