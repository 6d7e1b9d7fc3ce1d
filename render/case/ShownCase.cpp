#include "render/case/ShownCase.h"

#include <algorithm>
#include <set>
#include <utility>

namespace limn::render {

ShownCase::ShownCase(std::shared_ptr<const Image> image, std::shared_ptr<LayeredMask> mask)
    : image_(std::move(image)), mask_(std::move(mask)), orientation_(image_->grid) {}

std::vector<LabelValue> ShownCase::apply(std::span<const Run> runs) {
    std::set<LabelValue> touched;
    for (const Run& run : runs)
        if (run.before != run.after) touched.insert({run.before, run.after});
    touched.erase(0);
    const std::scoped_lock lock(writing_);
    mask_->apply(runs);
    return {touched.begin(), touched.end()};
}

void ShownCase::separate(LabelValue label) {
    const std::scoped_lock lock(writing_);
    mask_->separate(label);
}

void ShownCase::copyMask(LabelValue label, const Box& box, std::vector<LabelValue>& into) const {
    into.assign(box.voxelCount(), 0);
    const Grid& grid = mask_->grid();
    const Spans rows = spansOf(box, grid);
    const std::scoped_lock lock(writing_);
    if (mask_->layerOf(label) == sharedLayer) {
        for (const Span row : rows)
            std::copy_n(&mask().voxels[row.offset(grid)], row.length(), &into[box.offsetOf(row.first(grid))]);
    } else {
        for (const Span span : intersected(rows, mask_->overlapping().at(label)))
            std::fill_n(&into[box.offsetOf(span.first(grid))], span.length(), label);
    }
}

}  // namespace limn::render
