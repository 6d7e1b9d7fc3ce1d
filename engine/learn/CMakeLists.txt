find_package(Torch REQUIRED)
set_target_properties(torch PROPERTIES IMPORTED_GLOBAL ON) # For the one test suite that compares with LibTorch itself.
find_package(OpenMP REQUIRED COMPONENTS CXX)

limn_add_layer(limn_learn)
target_link_libraries(limn_learn PUBLIC limn_core PRIVATE torch OpenMP::OpenMP_CXX)
target_compile_definitions(limn_learn PRIVATE AT_PER_OPERATOR_HEADERS)

# No GPU code is in the exchange with MONAI, and a machine with a GPU may lack its library.
if(LIMN_PART STREQUAL "learn")
    file(GLOB exchange families/monai/exchange/*.cpp)
    set_source_files_properties(${exchange} PROPERTIES HEADER_FILE_ONLY ON)
else()
    find_package(yaml-cpp REQUIRED)
    target_link_libraries(limn_learn PRIVATE yaml-cpp::yaml-cpp)
endif()

set_source_files_properties(runtime/ranks/ProcessGroup.cpp PROPERTIES
    COMPILE_OPTIONS "-idirafter;${CMAKE_CURRENT_SOURCE_DIR}/runtime/ranks/stand-ins"
    COMPILE_DEFINITIONS "USE_C10D_GLOO;$<$<BOOL:${LIMN_CUDA}>:USE_C10D_NCCL>")

file(GLOB recipe_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/recipes/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipe_files})
foreach(file ${recipe_files})
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND recipes "{\"${name}\", R\"json(${text})json\"},")
endforeach()
configure_file(training/recipe/BuiltIn.h.in training/recipe/BuiltIn.h @ONLY)
set_source_files_properties(training/recipe/RecipeFile.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})

# Loops over voxels vectorise only if sums may be reordered and errno is left alone. NaN and infinity keep their meaning.
set_source_files_properties(runtime/kernels/LaunchCpu.cpp runtime/data/Area.cpp runtime/data/Prepare.cpp runtime/inference/Change.cpp runtime/inference/ToScan.cpp families/limn/starter/Canvas.cpp families/limn/starter/Scanner.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math;-fassociative-math;-fno-signed-zeros")

if(LIMN_CUDA)
    target_sources(limn_learn PRIVATE runtime/kernels/LaunchCuda.cu)
    target_compile_definitions(limn_learn PUBLIC LIMN_CUDA)
    list(JOIN TORCH_CUDA_ARCH_LIST " " architectures)
    set_source_files_properties(runtime/device/CudaGpu.cpp PROPERTIES
        COMPILE_DEFINITIONS "LIMN_CUDA_ARCHITECTURES=\"${architectures}\"")
    target_compile_options(limn_learn PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
    set_target_properties(limn_learn PROPERTIES CUDA_STANDARD 20)
endif()
