#include "engine/core/patient/FollowUp.h"

#include <algorithm>
#include <utility>

#include "engine/core/edit/Brush.h"
#include "engine/core/registration/Warp.h"
#include "engine/core/volume/Pieces.h"

namespace limn {

std::size_t FollowUp::trackFor(std::vector<Track>& tracks, const Label& label, Spans onReference,
                               std::size_t earlier) const {
    for (const double reachMm : {0, 10}) {
        const Spans near = swept(onReference, {reachMm}, reference_);
        std::pair<std::size_t, std::size_t> best;
        for (std::size_t n = 1; n < earlier; ++n)
            best = std::max(best, {voxelCount(intersected(near, tracks[n].onReference)), n});
        if (best.first > 0) return best.second;
    }
    tracks.push_back({std::move(onReference), {label.name, static_cast<int>(tracks.size())}});
    return tracks.size() - 1;
}

void FollowUp::add(std::size_t series, const Image& image, const LayeredMask& mask,
                   const std::optional<Registration>& registration) {
    const bool isReference = !std::exchange(hasReference_, true);
    for (const Label& label : labels_) {
        const Spans whole = mask.voxelsOf(label.value);
        if (whole.empty() || label.derivation) continue;
        std::vector<Track>& tracks = tracks_[label.value];
        if (tracks.empty()) tracks.push_back({{}, {label.name}});
        std::map<std::size_t, Spans> voxels{{0, whole}};
        std::vector<Spans> pieces = registration ? piecesOf(whole, image.grid, Touch::Corner) : std::vector<Spans>();
        std::ranges::stable_sort(pieces, std::greater{}, [](const Spans& piece) { return voxelCount(piece); });
        pieces.resize(std::min(pieces.size(), mostLesionsListed));
        for (const std::size_t earlier = tracks.size(); const Spans& piece : pieces) {
            Spans& joined = voxels[trackFor(
                tracks, label,
                isReference ? piece : carried(piece, image.grid, reference_, registration.value_or(Registration{})),
                earlier)];
            joined = united(joined, piece);
        }
        for (const auto& [track, own] : voxels) {
            LesionCourse& course = tracks[track].course;
            const LabelMeasures measures = measure(image, label.value, own, {image});
            course.measures.resize(count_);
            course.measures[series] = measures;
            if (isReference) course.voxel = measures.diameterEnds[0];
        }
    }
}

std::vector<LesionCourse> FollowUp::courses() const {
    std::vector<LesionCourse> all;
    for (const auto& [label, tracks] : tracks_)
        for (const Track& track : std::span(tracks).first(tracks.size() > 2 ? tracks.size() : 1))
            all.push_back(track.course);
    return all;
}

}  // namespace limn
