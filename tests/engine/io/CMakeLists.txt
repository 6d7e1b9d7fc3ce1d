limn_add_tests(io-tests test_headers limn_io)
