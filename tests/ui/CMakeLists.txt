find_package(Qt6 REQUIRED COMPONENTS Widgets)

add_library(limn_ui_rig STATIC Rig.cpp)
limn_defaults(limn_ui_rig)
set_target_properties(limn_ui_rig PROPERTIES QT_SKIP_DEFAULT_TESTCASE_DIRS ON)
target_link_libraries(limn_ui_rig PUBLIC limn_ui limn_io Qt6::Widgets Qt6::Test)

limn_add_test_headers(window_test_headers limn_ui_rig)
limn_add_tests(window-tests window_test_headers limn_ui_rig)
add_dependencies(window-tests limn)

# The suites read the screen, so their windows must not cover each other. As they run one after another, they start first.
get_directory_property(suites TESTS)
set_tests_properties(${suites} PROPERTIES RESOURCE_LOCK display COST 1000)
# Its trainings have the lowest priority, and would starve beside a test that uses every core.
set_tests_properties(RunsWindowTest PROPERTIES RUN_SERIAL ON)
