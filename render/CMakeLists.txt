find_package(VTK REQUIRED COMPONENTS CommonCore CommonDataModel FiltersCore RenderingCore
                                     RenderingOpenGL2 RenderingVolume RenderingVolumeOpenGL2)

limn_add_layer(limn_render)
target_link_libraries(limn_render PUBLIC limn_core PRIVATE ${VTK_LIBRARIES})
# Its loop along the rows is vectorised only at this level.
set_source_files_properties(mip/Mip.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
vtk_module_autoinit(TARGETS limn_render MODULES ${VTK_LIBRARIES})
