set(itk_readers ITKIOBioRad ITKIOGIPL ITKIOHDF5 ITKIOMeta ITKIOMINC ITKIOMRC ITKIONRRD ITKIOTIFF ITKIOVTK)
find_package(ITK REQUIRED COMPONENTS ${itk_readers} ITKNIFTI ITKImageCompare ITKMetricsv4 ITKSmoothing)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(pugixml CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(TIFF REQUIRED)
find_package(VTK REQUIRED COMPONENTS FiltersCore)
find_library(ISAL_LIBRARY isal REQUIRED)

limn_add_layer(limn_io)
target_include_directories(limn_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${SQLite3_INCLUDE_DIRS})
target_link_libraries(limn_io PUBLIC limn_core PRIVATE ${itk_readers} ITKniftiio ${ISAL_LIBRARY} ${SQLite3_LIBRARIES}
                      ICU::uc pugixml::pugixml TIFF::TIFF VTK::FiltersCore)
# Their loops over every voxel are vectorised only at this level, and only if a comparison with NaN cannot trap.
set_source_files_properties(volume/OutgoingVolume.cpp volume/StoredVolume.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
# Lets the phantoms' square roots be single instructions.
target_compile_options(limn_io PRIVATE -fno-math-errno)

# DCMTK has no JPEG 2000 codec.
find_package(DCMTK CONFIG REQUIRED)
find_package(OpenJPEG CONFIG REQUIRED)
target_link_libraries(limn_io PRIVATE DCMTK::dcmjpeg DCMTK::dcmjpls DCMTK::dcmseg $<LINK_ONLY:openjp2>)
set_property(SOURCE dicom/Codestream.cpp PROPERTY INCLUDE_DIRECTORIES ${OPENJPEG_INCLUDE_DIRS})
set_property(SOURCE dicom/Export.cpp dicom/SegExport.cpp PROPERTY COMPILE_DEFINITIONS LIMN_VERSION="${PROJECT_VERSION}")

# ITK's templates are slow to compile, so the one file with its metric stays out of its folder's unit.
target_link_libraries(limn_io PRIVATE ITKOptimizersv4 ITKSmoothing ITKTransform)
set_source_files_properties(registration/MutualInformation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Archives: DIMSE with TLS, and DICOMweb.
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
target_link_libraries(limn_io PRIVATE DCMTK::dcmnet DCMTK::dcmtls CURL::libcurl OpenSSL::SSL)
