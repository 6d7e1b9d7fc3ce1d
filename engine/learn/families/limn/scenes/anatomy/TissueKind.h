#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace limn::learn {

enum class TissueKind : std::uint8_t {
    Unknown,
    Air,
    Fat,
    Skin,
    Muscle,
    Tendon,
    Cartilage,
    Disc,
    Bone,
    Vertebra,
    Rib,
    Artery,
    Vein,
    Lung,
    Gut,
    Kidney,
    Organ,
    Gland,
    Fluid,
    Tumour,
    SpinalFluid,
    Cord,
    Ventricle,
    Brainstem,
    WhiteMatter,
    Cortex,
    Nucleus,
};

/// What the English or Latin words of a label's name say that it is made of.
[[nodiscard]] TissueKind tissueKindOf(std::string_view name);

/// The name's words in lower case, without "left" and "right".
[[nodiscard]] std::string withoutSide(std::string_view name);

[[nodiscard]] inline bool isBrain(TissueKind kind) { return kind >= TissueKind::Ventricle; }
[[nodiscard]] inline bool isBone(TissueKind kind) { return kind >= TissueKind::Bone && kind <= TissueKind::Rib; }

}  // namespace limn::learn
