find_package(VTK REQUIRED COMPONENTS CommonDataModel)

limn_add_tests(render-tests test_headers limn_render VTK::CommonDataModel)
