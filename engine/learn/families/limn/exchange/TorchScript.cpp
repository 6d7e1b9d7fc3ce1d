#include "engine/learn/families/limn/exchange/TorchScript.h"

#include <ATen/ops/from_blob.h>
#include <torch/csrc/jit/api/module.h>

#include <algorithm>
#include <format>
#include <sstream>

#include "engine/core/Error.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/NameKey.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/runtime/weights/StateDict.h"

namespace limn::learn {
namespace {

std::string attributeFor(std::string key) {
    std::ranges::replace(key, '.', '_');
    return key;
}

std::string expressionFor(const Operation& operation, const Graph& graph) {
    if (operation.kind == Operation::Kind::Relu) return std::format("torch.relu(v{})", operation.from);
    if (operation.kind == Operation::Kind::Add) return std::format("v{} + v{}", operation.from, operation.other);
    if (operation.kind == Operation::Kind::Nearest)
        return std::format("torch.upsample_nearest3d(v{}, v{}.shape[2:], None)", operation.from, operation.other);
    const Layer& layer = graph.layers[operation.layer];
    return std::format("torch.conv3d(v{0}, self.{1}_weight, self.{1}_bias, {2}, {3})", operation.from,
                       attributeFor(layer.name), operation.stride[0], layer.kernel[0] / 2);
}

// Channels that the caller leaves out are zeros: no clicks and no mask.
std::string scriptFor(const Architecture& architecture) {
    const Graph graph = architecture.graph();
    std::string script = std::format(
        "def forward(self, x: Tensor) -> Tensor:\n"
        "    n, c, d, h, w = x.shape\n"
        "    x = torch.cat([x, x.new_zeros([n, {} - c, d, h, w])], 1).reshape([n, -1, d // 2, 2, h // 2, 2, w // 2, "
        "2])\n"
        "    v0 = x.permute([0, 1, 3, 5, 7, 2, 4, 6]).reshape([n, -1, d // 2, h // 2, w // 2])\n",
        architecture.inputs());
    for (std::size_t index = 0; index < graph.operations.size(); ++index)
        script += std::format("    v{} = {}\n", index + 1, expressionFor(graph.operations[index], graph));
    return script + std::format(
                        "    cells = v{}.reshape([n, -1, 2, 2, 2, d // 2, h // 2, w // 2])\n"
                        "    return cells.permute([0, 1, 5, 2, 6, 3, 7, 4]).reshape([n, -1, d, h, w])\n",
                        graph.operations.size());
}

void writeTorchScript(const std::filesystem::path& file, const Model& model) {
    StateDict tensors = stateDictOf(model.plan.architecture, model.weights);
    torch::jit::Module module("Limn");
    module.register_attribute("training", c10::BoolType::get(), false);
    for (auto& [key, tensor] : tensors)
        module.register_parameter(attributeFor(key), at::from_blob(tensor.values.data(), tensor.shape), false);
    module.define(scriptFor(model.plan.architecture));
    std::ostringstream archive;
    module.save(archive, {{"limn.json", dumpJson(describe(model))}});
    writeAtomically(file, archive.view());
}

}  // namespace

Export exportTorchScript(const Model& model, const std::filesystem::path& out) {
    if (const std::string ending = nameKey(out.extension().string());
        ending != ".pt" && ending != ".pth" && ending != ".ts")
        throw Error(out,
                    "would not be what its ending says: Limn's own network is exported only as TorchScript or ONNX. "
                    "End its name in .pt, .pth, .ts or .onnx.");
    return {"It is TorchScript, for torch.jit.load, and takes (batch, channel, superior, posterior, left).",
            [&model, out] { writeTorchScript(out, model); }};
}

}  // namespace limn::learn
