#include "app/evaluation/CasePicture.h"

#include <QBuffer>
#include <QImage>
#include <algorithm>
#include <cmath>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/segmenter/InputProfile.h"

namespace limn::app {
namespace {

constexpr int side = 280;

/// Along the upright axes.
struct Focus {
    VoxelIndex slices;
    Box labelled;
};

Focus focusOf(const LabelMap& truth, const LabelMap& mask, const LabelScheme& labels) {
    const Orientation orientation(truth.grid);
    const Grid& upright = orientation.uprightGrid();
    std::array<std::vector<double>, 3> differing;
    for (int axis = 0; axis < 3; ++axis) differing[axis].resize(upright.size[axis]);
    Focus focus{};
    forEachValuePair(truth, mask, [&](Span span, LabelValue wanted, LabelValue held) {
        if (findLabel(labels, wanted) == nullptr && findLabel(labels, held) == nullptr) return;
        for (VoxelIndex voxel = span.first(truth.grid); voxel.i < span.end; ++voxel.i) {
            const VoxelIndex at = orientation.toUpright(voxel);
            focus.labelled = focus.labelled.united(Box::around(at));
            for (int axis = 0; axis < 3; ++axis) differing[axis][at[axis]] += wanted != held ? 1 : 1e-9;
        }
    });
    if (focus.labelled.empty()) focus.labelled = upright.bounds();
    for (int axis = 0; axis < 3; ++axis)
        focus.slices[axis] = static_cast<int>(std::ranges::max_element(differing[axis]) - differing[axis].begin());
    return focus;
}

}  // namespace

std::string pictureOf(const Image& image, const LabelMap& truth, const LabelMap& mask, const LabelScheme& labels) {
    const Orientation orientation(image.grid);
    const Grid& upright = orientation.uprightGrid();
    const Focus focus = focusOf(truth, mask, labels);
    std::vector<float> values = sampleOfValues(image, 0, 32);
    const float black = image.looksLikeCt() ? -160 : quantileOf(values, 0.005),
                white = image.looksLikeCt() ? 240 : quantileOf(values, 0.995);
    double mmPerPixel = 0;
    for (int axis = 0; axis < 3; ++axis)
        mmPerPixel = std::max(mmPerPixel, 1.4 * focus.labelled.extent(axis) * upright.spacingMm[axis] / side);

    QImage picture(3 * side, side, QImage::Format_RGB32);
    picture.fill(Qt::black);
    for (int normal = 0; normal < 3; ++normal) {
        const auto offsetAt = [&](int x, int y) -> std::optional<std::ptrdiff_t> {
            VoxelIndex at = focus.slices;
            for (const auto& [axis, pixel] :
                 {std::pair{normal == 0 ? 1 : 0, x}, {normal == 2 ? 1 : 2, normal == 2 ? y : side - 1 - y}})
                at[axis] = static_cast<int>(std::floor((focus.labelled.begin[axis] + focus.labelled.end[axis]) / 2.0 +
                                                       (pixel - side / 2.0) * mmPerPixel / upright.spacingMm[axis]));
            return upright.contains(at) ? std::optional(orientation.fileOffset(at)) : std::nullopt;
        };
        const auto isOutline = [&](const LabelMap& map, int x, int y) {
            const auto valueAt = [&](int across, int down) -> LabelValue {
                return offsetAt(across, down) ? map.voxels[*offsetAt(across, down)] : 0;
            };
            const LabelValue own = valueAt(x, y);
            return findLabel(labels, own) != nullptr && (valueAt(x - 1, y) != own || valueAt(x + 1, y) != own ||
                                                         valueAt(x, y - 1) != own || valueAt(x, y + 1) != own);
        };
        for (int y = 0; y < side; ++y)
            for (int x = 2; x < side - 2; ++x) {
                if (!offsetAt(x, y)) continue;
                const auto grey = static_cast<int>(
                    255 *
                    std::clamp((image.voxels[*offsetAt(x, y)] - black) / std::max(white - black, 1e-6F), 0.F, 1.F));
                const bool wanted = isOutline(truth, x, y), held = isOutline(mask, x, y);
                picture.setPixel(
                    (2 - normal) * side + x, y,
                    wanted || held ? qRgb(held ? 255 : 40, wanted ? 230 : 60, 60) : qRgb(grey, grey, grey));
            }
    }
    QBuffer png;
    picture.save(&png, "PNG");
    return png.data().toStdString();
}

}  // namespace limn::app
