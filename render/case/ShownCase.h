#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/volume/Image.h"

namespace limn::render {

/// The open case, as the views draw it. One thread owns it; others may only call `copyMask`.
class ShownCase {
public:
    ShownCase(std::shared_ptr<const Image> image, std::shared_ptr<LayeredMask> mask);

    [[nodiscard]] const Image& image() const { return *image_; }
    [[nodiscard]] const LayeredMask& layers() const { return *mask_; }
    /// The shared layer.
    [[nodiscard]] const LabelMap& mask() const { return mask_->shared(); }
    [[nodiscard]] const Orientation& orientation() const { return orientation_; }
    [[nodiscard]] const LabelExtents& extents() const { return mask_->extents(); }

    /// Writes the runs, and returns the labels that gained or lost voxels.
    std::vector<LabelValue> apply(std::span<const Run> runs);
    void separate(LabelValue label);

    /// Copies a box of a label's layer. Safe from any thread; `apply` waits for it, so keep the box thin.
    void copyMask(LabelValue label, const Box& box, std::vector<LabelValue>& into) const;

private:
    std::shared_ptr<const Image> image_;
    std::shared_ptr<LayeredMask> mask_;
    Orientation orientation_;
    mutable std::mutex writing_;
};

}  // namespace limn::render
