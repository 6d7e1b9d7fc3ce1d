find_package(Torch REQUIRED)
set_target_properties(torch PROPERTIES IMPORTED_GLOBAL ON) # For the one test suite that compares with LibTorch itself.
find_package(OpenMP REQUIRED COMPONENTS CXX)

limn_add_layer(limn_learn)
target_link_libraries(limn_learn PUBLIC limn_core PRIVATE torch OpenMP::OpenMP_CXX)
target_compile_definitions(limn_learn PRIVATE AT_PER_OPERATOR_HEADERS)

# No GPU code is in the exchange with other tools, and a machine with a GPU may lack its library.
if(LIMN_PART STREQUAL "learn")
    file(GLOB exchange families/*/exchange/*.cpp)
    set_source_files_properties(${exchange} PROPERTIES HEADER_FILE_ONLY ON)
    target_compile_definitions(limn_learn PRIVATE LIMN_WITHOUT_EXCHANGE)
else()
    find_package(yaml-cpp REQUIRED)
    target_link_libraries(limn_learn PRIVATE yaml-cpp::yaml-cpp)
endif()

set_source_files_properties(runtime/ranks/ProcessGroup.cpp PROPERTIES
    COMPILE_OPTIONS "-idirafter;${CMAKE_CURRENT_SOURCE_DIR}/runtime/ranks/stand-ins"
    COMPILE_DEFINITIONS "USE_C10D_GLOO;$<$<BOOL:${LIMN_CUDA}>:USE_C10D_NCCL>")

file(GLOB families RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/families CONFIGURE_DEPENDS families/*/recipes)
list(TRANSFORM families REPLACE /recipes "")
foreach(family ${families})
    file(GLOB files CONFIGURE_DEPENDS families/${family}/recipes/*.json)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    set(recipes "")
    foreach(file ${files})
        cmake_path(GET file STEM name)
        file(READ ${file} text)
        string(APPEND recipes "{\"${name}\", R\"json(${text})json\"},")
    endforeach()
    configure_file(families/Recipes.cpp.in ${family}Recipes.cpp @ONLY)
    target_sources(limn_learn PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${family}Recipes.cpp)
endforeach()

# Loops over voxels vectorise only if sums may be reordered and errno is left alone. NaN and infinity keep their meaning.
set_source_files_properties(runtime/kernels/LaunchCpu.cpp runtime/data/Area.cpp runtime/model/Prepare.cpp runtime/inference/PredictedChange.cpp runtime/inference/ToScan.cpp
    runtime/inference/ToProbabilities.cpp families/nnunet/pipeline/Resampling.cpp
    families/limn/scenes/painting/SceneVolume.cpp families/limn/scenes/painting/Scanner.cpp families/limn/scenes/anatomy/Body.cpp families/limn/scenes/anatomy/Depths.cpp families/limn/scenes/anatomy/Rendering.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math;-fassociative-math;-fno-signed-zeros")

set_source_files_properties(families/limn/starter/WindowInputs.cpp families/limn/starter/Search.cpp families/limn/starter/WeighEvidence.cpp
    families/limn/starter/ErrorPrior.cpp families/limn/simulation/WindowLoss.cpp PROPERTIES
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
