#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/learn/runtime/network/Graph.h"

namespace limn::learn {

/// Limn's own network, and three of MONAI's.
enum class NetworkKind : std::uint8_t { Folded, DynUnet, SegResNet, Unet };
inline constexpr std::array<std::string_view, 4> networkNames{"folded-unet", "dynunet", "segresnet", "unet"};

/// The inputs that follow the image.
enum class Prompting : std::uint8_t {
    Limn,      ///< A guidance channel for each class, and a mask channel for each label.
    DeepEdit,  ///< A guidance channel for each class.
    None,
};
inline constexpr std::array<std::string_view, 3> promptingNames{"limn", "deepedit", "none"};

enum class Norm : std::uint8_t {
    Instance,
    AffineInstance,
    Group,   ///< Eight groups, affine.
    Frozen,  ///< A batch norm whose statistics are folded into its scale and shift.
};
inline constexpr std::array<std::string_view, 4> normNames{"instance", "affine-instance", "group", "frozen-batch"};

/// A network's shape. Graph.h says what follows from it.
struct Architecture {
    struct Level {
        int width = 0;
        int encoders = 0, decoders = 0;  ///< Residual blocks on the way down, and on the way up.
        Triple stride{2, 2, 2};          ///< On the way in. Only a DynUNet and a UNet have a choice.
        Triple kernel{3, 3, 3};
        bool operator==(const Level&) const = default;
    };

    int imageInputs = 1;
    int classes = 2;  ///< With the background.
    std::vector<Level> levels{};
    NetworkKind kind = NetworkKind::Folded;
    Prompting prompting = Prompting::Limn;
    int regions = 0;  ///< If any, each output says whether a voxel is in one of them, and classes have no output.
    Norm norm = Norm::Instance;
    bool upBias = false;  ///< Whether a DynUNet's transposed convolutions have one.

    [[nodiscard]] int inputs() const;
    [[nodiscard]] int outputs() const { return regions > 0 ? regions : classes; }
    /// What a window's lengths must be multiples of, along x, y and z.
    [[nodiscard]] Triple granule() const;

    [[nodiscard]] Graph graph() const;
    [[nodiscard]] std::vector<Layer> layers() const { return graph().layers; }
    [[nodiscard]] std::int64_t parameterCount() const { return graph().parameterCount; }
    [[nodiscard]] std::vector<float> randomWeights(std::uint32_t seed) const;
    bool operator==(const Architecture&) const = default;
};

/// The same inputs and outputs on one of MONAI's networks, as DeepEdit and the brain-tumour tutorial configure it.
[[nodiscard]] Architecture stockArchitecture(Architecture like, NetworkKind kind);

/// The value that one of the lists of names above has for a name.
template <class Enum, std::size_t Count>
[[nodiscard]] std::optional<Enum> valueNamed(const std::array<std::string_view, Count>& names, std::string_view name) {
    for (std::size_t index = 0; index < Count; ++index)
        if (names[index] == name) return static_cast<Enum>(index);
    return std::nullopt;
}

}  // namespace limn::learn
