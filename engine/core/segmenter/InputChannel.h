#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace limn {

/// What a channel's values show of themselves.
enum class Units : std::uint8_t {
    Unknown,
    Hounsfield,  ///< Air lies far below zero.
    Magnitude,   ///< Zero is the floor: MR, PET, and CT that was shifted or rescaled.
};
inline constexpr std::array<std::string_view, 3> unitsNames{"unknown", "hounsfield", "magnitude"};

struct ValueRange {
    float width = 0;   ///< Without padding and stray voxels.
    float tissue = 0;  ///< The median of the voxels that are brighter than the mean.
    bool operator==(const ValueRange&) const = default;
};

/// One channel of a scan, or of the scans that a model takes.
struct InputChannel {
    std::string name{};      ///< As a dataset or a bundle has it, if at all.
    std::string modality{};  ///< As DICOM names it, if it is known.
    Units units = Units::Unknown;
    std::optional<ValueRange> range{};  ///< A model has none if it normalises each scan by the scan's own values.
    bool operator==(const InputChannel&) const = default;
};

}  // namespace limn
