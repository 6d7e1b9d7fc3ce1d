#include "engine/core/engine/UnsurePlaces.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace limn {
namespace {

bool liesIn(const UnsurePlace& place, VoxelIndex voxel, const Grid& grid) {
    const auto along = [&](int axis) { return (voxel[axis] - place.at[axis]) * grid.spacingMm[axis]; };
    return std::hypot(along(0), along(1), along(2)) <= place.radiusMm;
}

bool worksIn(const UnsurePlace& place, const Edit& edit, const Grid& grid) {
    if (edit.origin == Edit::Origin::Proposal) return false;
    for (const Prompt& prompt : edit.promptsAdded)
        for (const VoxelIndex point : prompt.points)
            if (!prompt.encloses() && liesIn(place, point, grid)) return true;
    // Only the runs of the place's own slices, so that a large edit stays quick.
    const int reach = static_cast<int>(std::min<double>(place.radiusMm / grid.spacingMm[2], grid.size[2]));
    const auto firstFrom = [&](int slice) {
        return std::ranges::lower_bound(edit.runs, grid.offsetOf({0, 0, std::max(slice, 0)}), {}, &Run::offset);
    };
    return std::any_of(firstFrom(place.at.k - reach), firstFrom(place.at.k + reach + 1), [&](const Run& run) {
        VoxelIndex nearest = grid.voxelOf(run.offset);
        nearest.i = std::max(nearest.i, std::min(place.at.i, nearest.i + static_cast<int>(run.length) - 1));
        return liesIn(place, nearest, grid);
    });
}

}  // namespace

UnsurePlaces::UnsurePlaces(Models& models, const LabelEditor& labels, Publish publish, Defer defer)
    : models_(models), labels_(labels), publish_(std::move(publish)), defer_(std::move(defer)) {}

void UnsurePlaces::reset(const Draft* draft) {
    draft_ = draft;
    ++resets_;
    known_ = false;
    places_.clear();
    update();
}

void UnsurePlaces::seek() {
    if (draft_ == nullptr || known_) return;
    // The models' thread may outlive this object, but the engine drops the jobs that come so late.
    models_.whenUnsurePlacesAreKnown(labels_.scheme(),
                                     [this, defer = defer_, asked = resets_](const std::vector<UnsurePlace>& found) {
                                         defer([this, asked, found] {
                                             if (asked == resets_ && !known_) take(found);
                                         });
                                     });
}

void UnsurePlaces::find() {
    if (draft_ == nullptr) throw NothingOpen();
    take(models_.unsurePlaces(labels_.scheme()));
}

void UnsurePlaces::take(const std::vector<UnsurePlace>& found) {
    known_ = models_.canPropose(labels_.scheme());
    places_.clear();
    for (const UnsurePlace& place : found) places_.push_back({place});
    editsSeen_ = 0;
    update();
}

void UnsurePlaces::update() {
    const std::span<const Edit> edits = draft_ != nullptr ? draft_->applied() : std::span<const Edit>();
    std::vector<UnsurePlace> open;
    for (auto& [place, workedAt] : places_) {
        if (workedAt >= edits.size()) workedAt.reset();
        for (std::size_t position = editsSeen_; position < edits.size() && !workedAt; ++position)
            if (worksIn(place, edits[position], draft_->grid())) workedAt = position;
        if (!workedAt && findLabel(labels_.scheme(), place.label) != nullptr) open.push_back(place);
    }
    editsSeen_ = edits.size();
    if (std::exchange(published_, open) != open) publish_(UnsurePlacesChanged{std::move(open)});
}

}  // namespace limn
