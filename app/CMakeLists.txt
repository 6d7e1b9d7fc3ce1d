find_package(CLI11 REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Gui)
find_package(SQLite3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(limn ${sources})
limn_defaults(limn)
limn_precompile(limn)
limn_compile_by_folder(limn)
target_link_libraries(limn PRIVATE limn_core limn_io limn_learn limn_ui CLI11::CLI11 Qt6::Gui SQLite3::SQLite3)

# The versions that `limn --version` and `limn doctor` print, of the packages that the layers have found.
set_property(SOURCE main.cpp commands/DoctorCommand.cpp commands/EvaluateCommand.cpp PROPERTY COMPILE_DEFINITIONS LIMN_VERSION="${PROJECT_VERSION}")
foreach(package Qt6 VTK ITK)
    file(GLOB version_file ${${package}_DIR}/${package}ConfigVersion.cmake ${${package}_DIR}/vtk-config-version.cmake)
    include(${version_file})
    set_property(SOURCE commands/DoctorCommand.cpp APPEND
                 PROPERTY COMPILE_DEFINITIONS LIMN_${package}_VERSION="${PACKAGE_VERSION}")
endforeach()

# The build folder is laid out like an installation: bin/ and share/.
configure_file(${PROJECT_SOURCE_DIR}/resources/models/starter.safetensors
               ${PROJECT_BINARY_DIR}/share/limn/starter.safetensors COPYONLY)
