add_library(stand_in_nvml MODULE StandInNvml.cpp)
limn_defaults(stand_in_nvml)
set_target_properties(stand_in_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand-in-driver
                                               OUTPUT_NAME nvidia-ml SUFFIX .so.1)

limn_add_tests(platform-tests test_headers limn_core)
add_dependencies(platform-tests stand_in_nvml)
