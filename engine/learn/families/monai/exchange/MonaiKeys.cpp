#include "engine/learn/families/monai/exchange/MonaiKeys.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "engine/core/Error.h"
#include "engine/learn/families/monai/networks/Networks.h"

namespace limn::learn {
namespace {

using Level = Architecture::Level;
constexpr float normEpsilon = 1e-5F;
constexpr int mostLevels = 8, mostBlocks = 16;

/// The keys of each network's first convolution.
constexpr auto firstKeys =
    std::to_array<std::pair<std::string_view, const NetworkType*>>({{"input_block.conv1.conv.weight", &dynUnet},
                                                                    {"convInit.conv.weight", &segResNet},
                                                                    {"model.0.conv.unit0.conv.weight", &unet},
                                                                    {"model.0.conv.weight", &unet}});

std::pair<std::string, const NetworkType*> findPrefix(const TensorReaders& readers, ImportNotes& notes) {
    std::vector<std::pair<std::string, const NetworkType*>> found;
    for (const auto& [key, reader] : readers)
        for (const auto& [first, network] : firstKeys)
            if (key == first || key.ends_with("." + std::string(first)))
                found.emplace_back(key.substr(0, key.size() - first.size()), network);
    if (found.empty())
        throw Error("it holds no DynUNet, SegResNet or UNet" +
                    (readers.empty() ? ", nor any weights by name" : ". One of its keys is " + readers.begin()->first));
    const auto usual = [](const auto& candidate) {
        return candidate.first.starts_with("model.") || candidate.first.starts_with("net") ||
               candidate.first.starts_with("state_dict.");
    };
    std::ranges::stable_partition(found, usual);
    if (found.size() > 1)
        notes.emplace_back(
            std::format("It holds {} networks. The one under \"{}\" is taken.", found.size(), found[0].first));
    return found[0];
}

/// A DynUNet lists each block a second time. These are the second names, with the first.
std::map<std::string, std::string> blockAliases(int levels) {
    std::map<std::string, std::string> aliases;
    std::string path = "skip_layers.";
    for (int depth = 0; depth + 1 < levels; ++depth, path += "next_layer.") {
        aliases[path + "downsample."] = depth == 0 ? "input_block." : std::format("downsamples.{}.", depth - 1);
        aliases[path + "upsample."] = std::format("upsamples.{}.", levels - 2 - depth);
    }
    for (const char* part : {"conv", "norm"}) aliases[path + part] = std::string("bottleneck.") + part;
    return aliases;
}

// A safetensors file may keep either name of the two.
TensorReaders withoutAliases(TensorReaders readers, ImportNotes& notes) {
    int levels = 2;
    while (levels < mostLevels && readers.contains(std::format("downsamples.{}.conv1.conv.weight", levels - 2)))
        ++levels;
    for (const auto& [alias, name] : blockAliases(levels))
        for (auto item = readers.lower_bound(alias); item != readers.end() && item->first.starts_with(alias); ++item)
            readers.emplace(name + item->first.substr(alias.size()), item->second);
    std::erase_if(readers, [](const auto& item) { return item.first.starts_with("skip_layers."); });
    if (std::erase_if(readers, [](const auto& item) { return item.first.starts_with("deep_supervision_heads."); }) > 0)
        notes.emplace_back("Its deep supervision heads are left out. They play no part in its answers.");
    return readers;
}

/// Reads the shapes of convolutions.
class Shapes {
public:
    explicit Shapes(const StateDict& tensors) : tensors_(tensors) {}

    [[nodiscard]] bool has(const std::string& layer) const { return tensors_.contains(layer + ".weight"); }
    [[nodiscard]] int length(const std::string& layer, int dimension) const {
        if (!has(layer)) throw Error(layer + ".weight is missing");
        const std::vector<std::int64_t>& shape = tensors_.at(layer + ".weight").shape;
        if (shape.size() == 4) throw Error("it is a 2D network, and Limn runs only MONAI's 3D ones");
        if (shape.size() != 5)
            throw Error(
                std::format("{}.weight has {} dimensions, and that of a 3D network has 5", layer, shape.size()));
        return static_cast<int>(shape[dimension]);
    }
    [[nodiscard]] Triple kernel(const std::string& layer) const {
        return {length(layer, 2), length(layer, 3), length(layer, 4)};
    }
    /// How many there are in a row, numbered from `first`.
    [[nodiscard]] int count(const std::string& before, int first, const std::string& after) const {
        int found = 0;
        while (found < mostBlocks && has(std::format("{}{}{}", before, first + found, after))) ++found;
        return found;
    }
    [[nodiscard]] Norm norm(const std::string& layer) const {
        if (tensors_.contains(layer + ".running_var")) return Norm::Frozen;
        return has(layer) ? Norm::AffineInstance : Norm::Instance;
    }

private:
    const StateDict& tensors_;
};

Architecture dynUnetOf(const StateDict& tensors) {
    const Shapes shapes(tensors);
    Architecture found{shapes.length("input_block.conv1.conv", 1), shapes.length("output_block.conv.conv", 0)};
    found.norm = shapes.norm("input_block.norm1");
    found.upBias = tensors.contains("upsamples.0.transp_conv.conv.bias");
    const int deepest = shapes.count("downsamples.", 0, ".conv1.conv") + 1;
    const int residual = shapes.has("bottleneck.conv3.conv") || shapes.has("input_block.conv3.conv") ? 1 : 0;
    for (int depth = 0; depth <= deepest; ++depth) {
        const std::string first =
            (depth == 0 ? "input_block"
                        : (depth == deepest ? "bottleneck" : std::format("downsamples.{}", depth - 1))) +
            ".conv1.conv";
        const Triple stride =
            depth == 0 ? ones : shapes.kernel(std::format("upsamples.{}.transp_conv.conv", deepest - depth));
        found.levels.push_back({shapes.length(first, 0), residual, 0, stride, shapes.kernel(first)});
    }
    return found;
}

Architecture segResNetOf(const StateDict& tensors) {
    const Shapes shapes(tensors);
    Architecture found{shapes.length("convInit.conv", 1), shapes.length("conv_final.2.conv", 0)};
    found.norm = shapes.norm("conv_final.0") == Norm::AffineInstance ? Norm::Group : shapes.norm("conv_final.0");
    const int deepest = std::min(shapes.count("down_layers.", 1, ".0.conv"), mostLevels);
    for (int depth = 0; depth <= deepest; ++depth)
        found.levels.push_back({shapes.length("convInit.conv", 0) * (1 << depth),
                                shapes.count(std::format("down_layers.{}.", depth), 1, ".conv1.conv"),
                                shapes.count(std::format("up_layers.{}.", deepest - 1 - depth), 0, ".conv1.conv"),
                                depth == 0 ? ones : Level{}.stride});
    return found;
}

Architecture unetOf(const StateDict& tensors) {
    const Shapes shapes(tensors);
    const int units = shapes.count("model.0.conv.unit", 0, ".conv");
    const std::string first = units > 0 ? ".conv.unit0" : "";
    Architecture found{shapes.length("model.0" + first + ".conv", 1),
                       shapes.length(units > 0 ? "model.2.0.conv" : "model.2.conv", 1)};
    found.norm = shapes.norm("model.0" + first + ".adn.N");
    for (std::string path = "model";; path += ".1.submodule") {
        const bool bottom = !shapes.has(std::format("{}.0{}.conv", path, first));
        const std::string layer = std::format("{}{}{}.conv", path, bottom ? "" : ".0", first);
        found.levels.push_back(
            {shapes.length(layer, 0), units, 0, bottom ? ones : Level{}.stride, shapes.kernel(layer)});
        if (bottom) return found;
    }
}

void foldStatistics(StateDict& tensors) {
    constexpr std::string_view ending = "running_var";
    for (const auto& entry : tensors) {
        const std::string& key = entry.first;
        const auto& variance = entry.second;
        if (!key.ends_with(ending)) continue;
        const auto beside =
            [&, layer = key.substr(0, key.size() - ending.size())](const char* name) -> std::vector<float>& {
            const auto found = tensors.find(layer + name);
            if (found == tensors.end() || found->second.shape != variance.shape)
                throw Error(std::format("{} has no {} of its shape", key, name));
            return found->second.values;
        };
        std::vector<float>&scale = beside("weight"), &shift = beside("bias"), &mean = beside("running_mean");
        for (std::size_t channel = 0; channel < scale.size(); ++channel) {
            scale[channel] /= std::sqrt(variance.values[channel] + normEpsilon);
            shift[channel] -= mean[channel] * scale[channel];
        }
    }
    std::erase_if(tensors, [](const auto& item) {
        return item.first.ends_with(".running_var") || item.first.ends_with(".running_mean");
    });
}

template <class Read>
std::string listed(std::span<const Level> levels, const Read& read) {
    std::string text;
    for (const Level& level : levels) {
        text += text.empty() ? "" : ", ";
        if constexpr (std::is_same_v<Read, Triple Level::*>)
            text += std::format("[{}, {}, {}]", (level.*read)[0], (level.*read)[1], (level.*read)[2]);
        else
            text += std::to_string(level.*read);
    }
    return "[" + text + "]";
}

}  // namespace

FoundNetwork findNetwork(const TensorReaders& readers, ImportNotes& notes) {
    const auto [prefix, network] = findPrefix(readers, notes);
    TensorReaders own;
    for (const auto& [key, reader] : readers)
        if (key.starts_with(prefix)) own[key.substr(prefix.size())] = reader;
    if (network == &dynUnet) own = withoutAliases(std::move(own), notes);

    FoundNetwork found;
    for (const auto& [key, read] : own)
        if (!key.ends_with("num_batches_tracked")) found.tensors[key] = read();
    found.architecture = (network == &dynUnet ? dynUnetOf : (network == &unet ? unetOf : segResNetOf))(found.tensors);
    found.architecture.network = network;
    found.architecture.prompts = &noPrompts;
    foldStatistics(found.tensors);
    return found;
}

void refuseUnusedTensors(const Architecture& architecture, const StateDict& tensors) {
    std::set<std::string> known;
    for (const Layer& layer : architecture.layers()) {
        known.insert(layer.name + ".weight");
        if (layer.hasBias) known.insert(layer.name + ".bias");
    }
    for (const auto& [key, tensor] : tensors)
        if (!known.contains(key))
            throw Error(
                std::format("{} has no place in the {} that its other keys describe", key, architecture.network->name));
}

std::map<std::string, std::string> completeForMonai(const Architecture& architecture, StateDict& tensors) {
    for (const Layer& layer : architecture.layers())
        if (layer.kind == Layer::Kind::Norm && architecture.norm == Norm::Frozen) {
            tensors[layer.name + ".running_mean"] = {{layer.out}, std::vector<float>(layer.out)};
            tensors[layer.name + ".running_var"] = {{layer.out}, std::vector<float>(layer.out, 1 - normEpsilon)};
        }
    std::map<std::string, std::string> aliases;
    if (architecture.network != &dynUnet) return aliases;
    for (const auto& [alias, name] : blockAliases(static_cast<int>(architecture.levels.size())))
        for (const auto& [key, tensor] : tensors)
            if (key.starts_with(name)) aliases[alias + key.substr(name.size())] = key;
    return aliases;
}

std::string monaiConstructor(const Architecture& architecture) {
    constexpr std::array norms{R"("instance")", R"(("instance", {"affine": True}))", R"(("group", {"num_groups": 8}))",
                               R"("batch")"};
    const std::span<const Level> all = architecture.levels, upper = all.first(all.size() - 1);
    const std::string ends =
        std::format("spatial_dims=3, in_channels={}, out_channels={}", architecture.inputs(), architecture.outputs());
    const char* norm = norms.at(static_cast<std::size_t>(architecture.norm));
    const auto truth = [](bool value) { return value ? "True" : "False"; };
    if (architecture.network == &dynUnet)
        return std::format(
            "DynUNet({}, kernel_size={}, strides={}, upsample_kernel_size={}, filters={}, norm_name={}, res_block={}, "
            "trans_bias={})",
            ends, listed(all, &Level::kernel), listed(all, &Level::stride), listed(all.subspan(1), &Level::stride),
            listed(all, &Level::width), norm, truth(all[0].encoders > 0), truth(architecture.upBias));
    if (architecture.network == &segResNet)
        return std::format("SegResNet({}, init_filters={}, blocks_down={}, blocks_up={}, norm={})", ends, all[0].width,
                           listed(all, &Level::encoders),
                           listed(std::vector(upper.rbegin(), upper.rend()), &Level::decoders), norm);
    return std::format(
        "UNet({0}, channels={1}, strides={2}, kernel_size={3}, up_kernel_size={3}, num_res_units={4}, norm={5})", ends,
        listed(all, &Level::width), listed(upper, &Level::stride),
        std::format("[{}, {}, {}]", all[0].kernel[0], all[0].kernel[1], all[0].kernel[2]), all[0].encoders, norm);
}

}  // namespace limn::learn
