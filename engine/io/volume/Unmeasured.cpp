#include "engine/io/volume/Unmeasured.h"

#include <algorithm>
#include <cmath>

#include "engine/core/Error.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/volume/ValueRange.h"

namespace limn::io {
namespace {

struct SliceContent {
    Spans unmeasured;
    ValueRange range;
};

SliceContent contentOf(std::span<const float> channel, const Grid& grid, int k) {
    const auto isFinite = [](float value) { return std::isfinite(value); };
    SliceContent content;
    for (int row = k * grid.size[1]; row < (k + 1) * grid.size[1]; ++row) {
        const auto values = channel.subspan(Span{row}.offset(grid), grid.size[0]);
        for (auto at = values.begin(); at != values.end();) {
            const auto begin = std::find_if_not(at, values.end(), isFinite);
            content.range.add({at, begin});
            at = std::find_if(begin, values.end(), isFinite);
            if (begin != at)
                content.unmeasured.push_back(
                    {row, static_cast<int>(begin - values.begin()), static_cast<int>(at - values.begin())});
        }
    }
    return content;
}

}  // namespace

void fillUnmeasured(Image& image, const std::filesystem::path& file, std::optional<float> padding) {
    const Grid& grid = image.grid;
    ValueRange whole;
    for (int channel = 0; channel < image.channels; ++channel) {
        std::vector<SliceContent> slices(grid.size[2]);
        inParallel(slices.size(),
                   [&](std::size_t k) { slices[k] = contentOf(image.channel(channel), grid, static_cast<int>(k)); });
        Spans spans;
        ValueRange range;
        for (const SliceContent& slice : slices) {
            spans.insert(spans.end(), slice.unmeasured.begin(), slice.unmeasured.end());
            range.add(slice.range);
        }
        if (padding) range.add(std::array{*padding});
        if (range.min > range.max) throw Error(file, "has a channel with no number in it, but only NaN or infinity.");
        for (const Span span : spans)
            for (float& value :
                 std::span(image.voxels).subspan(channel * grid.voxelCount() + span.offset(grid), span.length()))
                value = value < 0 ? padding.value_or(range.min) : range.min;
        image.unmeasured = united(image.unmeasured, spans);
        whole.add(range);
    }
    image.min = whole.min;
    image.max = whole.max;
}

Spans movedTo(const Spans& voxels, const Grid& own, const Grid& onto) {
    if (voxels.empty()) return {};
    try {
        return placedOn({own, {{.voxels = voxels}}}, onto).segments.front().voxels;
    } catch (const Error&) {
        return {};  // They all lie outside.
    }
}

}  // namespace limn::io
