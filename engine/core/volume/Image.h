#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/geometry/Grid.h"
#include "engine/core/platform/FileWatch.h"
#include "engine/core/volume/Spans.h"

namespace limn {

/// Where a slice that the scanner made lies among a resampled volume's slices.
struct AcquiredSlice {
    double k = 0;
    int first = 0, last = 0;  ///< The slices that it is nearest to.
};

/// What a PET's header gives of the figures that turn activity into SUV.
struct Injection {
    std::optional<double> weightKg{}, doseBq{}, halfLifeSeconds{};
    std::optional<double> secondsBeforeScan{};  ///< Before the time that the values are decay-corrected to.
    bool operator==(const Injection&) const = default;
};

inline constexpr const char* suvUnits = "SUVbw";
inline constexpr const char* activityUnits = "Bq/ml";

/// A scan, in the file's own units and axis order. Every value is finite.
struct Image {
    Grid grid;
    int channels = 1;
    std::vector<float> voxels{};  ///< One whole channel after another.
    float min = 0, max = 0;
    std::vector<std::string> warnings{};      ///< What the reader noticed, as sentences.
    std::vector<std::byte> sourceHeader{};    ///< Lets engine/io give a saved label this image's own spatial header.
    std::string modality{};                   ///< As DICOM names it (CT, MR, PT), where the file says.
    std::vector<std::string> channelNames{};  ///< Empty, or one for each channel.
    std::optional<std::array<float, 2>> storedWindow{};  ///< The width and level that the file suggests.
    /// Voxels that hold a filler in some channel: missing slices, padding, and what the file has as NaN.
    Spans unmeasured{};
    std::vector<AcquiredSlice> acquiredSlices{};  ///< In rising order. Empty unless slices were interpolated.
    /// False if the file gives no voxel size. The grid's spacing is then a stand-in, and no millimetres.
    bool hasSpacing = true;
    bool hasOrientation = true;  ///< False if the file does not say where left and right are.
    /// Where ITK and Limn 0.1 place it, if they overlook its format's handedness or units. Their labels lie there.
    std::optional<Grid> formerGrid{};
    /// If it was read from DICOM, a few digits that tell its study, frame of reference and series from most others.
    /// They are too few to look one up by, so a converted file's header may keep them.
    std::string seriesDigest{};
    std::filesystem::path file{};  ///< Where it, or its first channel, was read from.
    FileWatch
        sources{};  ///< Of all that went into that: its data, its slices, and the files beside it that describe it.
    std::string units{};    ///< Of a PET, where they are known: one of the two above, or such as "counts".
    Injection injection{};  ///< Empty unless its values are activity, or were worked out from it.

    [[nodiscard]] std::span<const float> channel(int index) const {
        return std::span(voxels).subspan(index * grid.voxelCount(), grid.voxelCount());
    }
    /// Whether its values are Hounsfield units. Where the file names no modality, a good share of them must lie below
    /// fat's, which a few stray voxels of an MR do not.
    [[nodiscard]] bool looksLikeCt() const;
    /// For people to read. Empty if they are not known.
    [[nodiscard]] std::string shownUnits() const { return units.empty() && looksLikeCt() ? "HU" : units; }
};

}  // namespace limn
