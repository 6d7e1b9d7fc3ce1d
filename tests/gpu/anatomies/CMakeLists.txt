add_library(anatomy_file STATIC AnatomyFile.cpp)
limn_defaults(anatomy_file)
target_link_libraries(anatomy_file PUBLIC limn_core)
target_compile_options(anatomy_file PRIVATE ${limn_test_level})

if(LIMN_PART STREQUAL "all")
    limn_add_tests(anatomy-tests test_headers anatomy_file)
endif()
