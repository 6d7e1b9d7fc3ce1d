#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/measure/Measuring.h"
#include "engine/core/registration/Registration.h"
#include "engine/core/study/Series.h"

namespace limn {

/// One label or one of its lesions, over a patient's series.
struct LesionCourse {
    std::string label;
    int lesion = 0;                     ///< From 1. The whole label is 0.
    std::optional<VoxelIndex> voxel{};  ///< In the reference scan, if it is there.
    std::vector<std::optional<LabelMeasures>>
        measures{};  ///< For each series. Nothing where it is not outlined, or cannot be told.
};

/// Follows labels through a patient's series. A lesion is a connected piece, and is followed through the series that
/// are aligned with the reference: it goes with the piece there that it overlaps most, or else with one within 10 mm.
class FollowUp {
public:
    FollowUp(const Grid& reference, LabelScheme labels, std::size_t seriesCount)
        : reference_(reference), labels_(std::move(labels)), count_(seriesCount) {}

    /// The reference comes first. `registration` leads from it to this image.
    void add(std::size_t series, const Image& image, const LayeredMask& mask,
             const std::optional<Registration>& registration);
    /// Each label, followed by its lesions if it has several.
    [[nodiscard]] std::vector<LesionCourse> courses() const;

private:
    struct Track {
        Spans onReference;
        LesionCourse course;
    };
    [[nodiscard]] std::size_t trackFor(std::vector<Track>& tracks, const Label& label, Spans onReference,
                                       std::size_t earlier) const;

    Grid reference_;
    LabelScheme labels_;
    std::size_t count_;
    bool hasReference_ = false;
    std::map<LabelValue, std::vector<Track>> tracks_;  ///< The first of each is the whole label.
};

}  // namespace limn
