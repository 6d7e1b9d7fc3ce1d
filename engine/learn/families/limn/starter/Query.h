#pragma once

#include <optional>
#include <vector>

#include "engine/core/segmenter/InputChannel.h"
#include "engine/core/segmenter/Segmenter.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Region.h"

namespace limn::learn {

/// A click's voxel, or those along a scribble.
struct Stroke {
    std::vector<VoxelIndex> voxels;
    bool include = true;
};

/// The inside of a box or a lasso. It `delimits` the structure, unless it is drawn around an error.
class Enclosure {
public:
    Enclosure(const Box& box, bool delimits) : bounds_(box), delimits_(delimits) {}
    /// Of a region in one slice.
    Enclosure(const Region& lasso, bool delimits, const std::array<double, 3>& spacingMm);

    [[nodiscard]] const Box& bounds() const { return bounds_; }
    [[nodiscard]] bool delimits() const { return delimits_; }
    [[nodiscard]] bool isLasso() const { return !heights_.empty(); }
    /// For a voxel of its bounds: 0 outside it, and from a half at its edge to 1 at its middle.
    [[nodiscard]] float heightAt(VoxelIndex voxel) const;

private:
    Box bounds_;
    bool delimits_;
    std::vector<float> heights_;
};

/// One prompt with all that the starter is told of its case, whether a user or a simulation drew it. Voxels are
/// upright.
struct Query {
    const Image& scan;
    Units units;
    const LabelMap& mask;
    LabelValue label;
    Box labelBox{};  ///< Around the label's piece that is nearest to the prompt.

    std::vector<Stroke> strokes{};         ///< This label's so far. Unless the prompt encloses, it is the last.
    std::optional<Enclosure> enclosure{};  ///< This prompt's, or an earlier one around the same structure.

    bool include = true;
    Box bounds{};  ///< Around the prompt.
    VoxelIndex anchor{};
    bool encloses = false;   ///< It is a box or a lasso, whose anchor need not lie in the structure.
    bool completes = false;  ///< It is drawn over a labelled structure, and asks for the rest of it.
    LogOdds logOdds{};       ///< A study model's, for the label.

    /// Whether it corrects one place of a structure that is there already.
    [[nodiscard]] bool mends() const {
        return !completes && !labelBox.empty() && !labelBox.grown({4, 4, 4}).intersected(bounds).empty();
    }
};

}  // namespace limn::learn
