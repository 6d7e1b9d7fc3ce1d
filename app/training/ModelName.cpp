#include "app/training/ModelName.h"

#include <algorithm>
#include <array>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::app {

void requireModelName(const std::filesystem::path& file) {
    constexpr std::array otherFormats{".pt",  ".pth",    ".ts",  ".ckpt", ".onnx", ".h5",   ".hdf5", ".keras", ".pb",
                                      ".pkl", ".engine", ".trt", ".zip",  ".npz",  ".json", ".dcm",  ".tflite"};
    if (const std::string ending = lowerCase(file.extension());
        std::ranges::count(otherFormats, ending) > 0 || io::isVolumeFile(file))
        throw Error(file,
                    "would not be what its ending says: a model is a safetensors file. End its name in "
                    ".safetensors. `limn model export` makes a PyTorch file of a model.");
}

}  // namespace limn::app
