#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "engine/core/volume/Label.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

/// Part of the disk cache's keys. Raise it with any change to how a case is read, surveyed or prepared.
inline constexpr int preparationVersion = 7;

/// How many voxels along each axis are averaged into a point of a planned grid, at most.
inline constexpr int plannedTaps = 4;

/// The grid on which a planned model sees this scan. Throws Error if it would be absurdly large.
[[nodiscard]] SamplingGrid plannedSampling(const Grid& grid, const Plan& plan);
/// Also throws ForeignScan if the plan needs a voxel size that the image does not give.
[[nodiscard]] SamplingGrid plannedSampling(const Image& image, const Plan& plan);
/// With no limit on its size, since only parts of a refinement's grid are sampled.
[[nodiscard]] SamplingGrid samplingAtScale(const Grid& grid, const Plan& plan, int scale);

struct Moments {
    double mean = 0, deviation = 0;
};

/// A scan's values as a plan has them, on any grid. What depends on the whole of a channel is measured once.
/// It refers to the image and the plan. Once `stop` is requested, work ends early and its results mean nothing.
class NormalisedScan {
public:
    /// `sources` are the image's channels in the network's order.
    /// Throws as `plannedSampling` does, and if the network takes another number of channels.
    NormalisedScan(const Image& image, const Plan& plan, int threads, std::vector<int> sources = {0},
                   const std::stop_token& stop = {});

    /// For a plan with a pipeline, as NetworkType::preprocess has made it.
    [[nodiscard]] const Image& image() const { return image_; }
    /// The planned grid of the whole scan. A model that resizes takes no other.
    [[nodiscard]] const SamplingGrid& grid() const { return grid_; }
    [[nodiscard]] int channels() const { return static_cast<int>(sources_.size()); }
    [[nodiscard]] int sourceOf(int channel) const { return sources_[channel]; }

    [[nodiscard]] std::vector<float> sampled(int channel, const SamplingGrid& grid,
                                             const std::stop_token& stop = {}) const;
    /// Every channel, in the 16-bit form of VolumeView.
    [[nodiscard]] std::vector<std::int16_t> quantised(const SamplingGrid& grid) const;
    /// The z-score of a value of zero.
    [[nodiscard]] float zeroLevel(int channel) const {
        return static_cast<float>(-scales_[channel].mean / scales_[channel].deviation);
    }

private:
    std::shared_ptr<const Image> preprocessed_;
    const Image& image_;
    const Plan& plan_;
    int threads_;
    SamplingGrid grid_;
    std::vector<int> sources_;
    std::vector<Moments> scales_;
    std::vector<std::array<float, 2>> extremes_;  ///< Of the normalised values, if the plan rescales them.
};

/// For each stored value of a case, the model's class of the same name, or 0.
[[nodiscard]] std::vector<std::uint8_t> classesByName(const LabelScheme& caseLabels, const LabelScheme& modelLabels);

/// How many separate pieces of the truth, specks aside, left no trace in `kept`, its classes on a grid.
[[nodiscard]] int countLostPieces(const LabelMap& truth, const std::vector<std::uint8_t>& classOf,
                                  const SamplingGrid& sampling, const std::vector<std::uint8_t>& kept);

[[nodiscard]] Moments momentsOf(const std::vector<float>& values);
/// The same, unless a few values lie far beyond all the others. Those count as if they lay just beyond them.
[[nodiscard]] Moments robustMomentsOf(std::vector<float> values);

}  // namespace limn::learn
