#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/learn/runtime/network/Graph.h"
#include "engine/learn/runtime/network/PromptEncoding.h"

namespace limn {
struct Image;
}

namespace limn::learn {

struct NetworkType;
struct Plan;

/// A network's shape. Graph.h says what follows from it.
struct Architecture {
    static constexpr int leastClickReach = 8;

    struct Level {
        int width = 0;
        int encoders = 0, decoders = 0;  ///< Residual blocks on the way down, and on the way up.
        Triple stride{2, 2, 2};          ///< On the way in.
        Triple kernel{3, 3, 3};
        bool operator==(const Level&) const = default;
    };

    int imageInputs = 1;
    int classes = 2;  ///< With the background.
    std::vector<Level> levels{};
    const NetworkType* network = nullptr;
    const PromptEncoding* prompts = nullptr;
    int regions = 0;  ///< If any, each output says whether a voxel is in one of them, and classes have no output.
    Norm norm = Norm::Instance;
    bool upBias = false;        ///< Whether transposed convolutions have one, where the network leaves that open.
    int backgroundChannel = 0;  ///< Among the guidance channels. The labels' are in order around it.
    int clickReach = leastClickReach;  ///< The radius of a click's guidance in voxels, where the prompts show a mask.
    /// Whether the inputs also go straight to the outputs, where the network leaves that open. With prompts for each
    /// class, that layer grows with the square of the classes.
    bool shortcut = true;

    [[nodiscard]] int inputs() const;
    [[nodiscard]] int outputs() const { return regions > 0 ? regions : classes + prompts->moreOutputs; }
    [[nodiscard]] int guidanceChannel(int target) const {
        return target == 0 ? backgroundChannel : target - (target <= backgroundChannel ? 1 : 0);
    }
    /// What a window's lengths must be multiples of, along x, y and z.
    [[nodiscard]] Triple granule() const;

    [[nodiscard]] Graph graph() const;
    [[nodiscard]] std::vector<Layer> layers() const { return graph().layers; }
    [[nodiscard]] std::int64_t parameterCount() const { return graph().parameterCount; }
    [[nodiscard]] std::vector<float> randomWeights(std::uint32_t seed) const;
    bool operator==(const Architecture&) const = default;
};

/// One of a family's networks.
struct NetworkType {
    enum class Layout : std::uint8_t {
        Ras,    ///< Its axes run right, anterior and superior, and the last is the fastest.
        Cells,  ///< Each 2x2x2 cell of voxels is eight channels. It pads its own levels, so any even size will do.
        Plain,  ///< Its axes are z, y and x.
    };

    std::string_view name;  ///< In model files and recipes.
    void (*build)(GraphBuilder&, const Architecture&);
    Layout layout = Layout::Ras;
    bool hasNorms = true;
    bool hasStrides = true;  ///< Whether each level gives its own stride and kernel.
    /// Those of a new model. With none, the planner chooses levels that suit the device.
    std::vector<Architecture::Level> stockLevels{};
    Norm stockNorm = Norm::Instance;
    /// Throws Error, with a cause that names no file, for a shape that it cannot have. Optional.
    void (*check)(const Architecture&) = nullptr;
    /// For a plan with a `pipeline`: those channels of a scan, normalised, on a grid whose upright axes are the
    /// network's. The voxels keep their order.
    Image (*preprocess)(const Image&, const std::vector<int>& channels, const Plan&) = nullptr;

    [[nodiscard]] bool sizedToDevice() const { return stockLevels.empty(); }
};

/// The same inputs and outputs on that network, as a new model has it.
[[nodiscard]] Architecture stockArchitecture(Architecture like, const NetworkType& network);

}  // namespace limn::learn
