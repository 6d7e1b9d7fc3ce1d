#pragma once

#include "engine/core/volume/Image.h"
#include "engine/learn/families/nnunet/pipeline/Resampling.h"
#include "engine/learn/runtime/inference/ToScan.h"

namespace limn::learn::nnunet {

/// A scan as an automatic model's network gets it: cropped to what is not zero, normalised, and resampled.
struct NetworkInput {
    Grid order;  ///< See inNetworkOrder.
    Box crop;    ///< Along its upright axes.
    Size3 size{};
    std::vector<float> values{};  ///< Channel after channel.
    Interpolation back{};         ///< From the network's points to the crop's voxels.
};

/// Throws Error if the scan is absurdly large at the model's spacing, or has no voxel size.
[[nodiscard]] NetworkInput inputFor(const Image& scan, const std::vector<int>& channels, const Plan& plan, int threads);

/// A box of one channel, along the upright axes of `order`.
[[nodiscard]] Volume volumeOf(const Image& scan, int channel, const Grid& order, const Box& box);

/// nnInteractive's z-score of a scan's first channel.
struct Standardisation {
    /// Throws ForeignScan if the scan is blank.
    explicit Standardisation(const Image& scan);
    [[nodiscard]] float operator()(float value) const { return (value - mean) / deviation; }

    float mean = 0, deviation = 1;
};

/// For training: see NetworkType::preprocess.
[[nodiscard]] Image normalisedForTraining(const Image& scan, const std::vector<int>& channels, const Plan& plan);

}  // namespace limn::learn::nnunet
