#include "engine/core/Error.h"
#include "engine/core/volume/NameKey.h"
#include "engine/learn/families/monai/exchange/Exchange.h"
#include "engine/learn/families/monai/exchange/MonaiKeys.h"
#include "engine/learn/runtime/weights/Safetensors.h"

namespace limn::learn {

Export exportForMonai(const Model& model, const std::filesystem::path& out) {
    const std::string ending = nameKey(out.extension().string());
    if (ending != ".pt" && ending != ".pth" && ending != ".safetensors")
        throw Error(out,
                    "would not be what its ending says: this network is exported only as a state dict or ONNX. "
                    "End its name in .pt, .pth, .safetensors or .onnx.");
    const auto write = [&model, out, ending] {
        StateDict tensors = stateDictOf(model.plan.architecture, model.weights);
        const std::map<std::string, std::string> aliases = completeForMonai(model.plan.architecture, tensors);
        if (ending != ".safetensors") return writeTorchFile(out, tensors, aliases);
        for (const auto& [alias, key] : aliases) tensors[alias] = tensors.at(key);
        writeSafetensors(out, {{{"format", "pt"}}, std::move(tensors)}, false);
    };
    return {
        "It is the state dict of this network of monai.networks.nets:\n" + monaiConstructor(model.plan.architecture),
        write};
}

}  // namespace limn::learn
