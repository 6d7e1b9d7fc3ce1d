#include "render/slice/SliceScene.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "render/slice/Reslice.h"

namespace limn::render {
namespace {

constexpr std::uint32_t opaque = 0xff000000U;

/// Which voxels a row or a column of pixels shows. -1 lies off the slice.
struct Tap {
    int low, high;
    float share;  ///< Of `high`.
    int nearest;
    int before, after;  ///< An outline's width away.
};

/// The taps of the pixels that lie on the slice, from `first` on.
struct Taps {
    int first = 0;
    std::vector<Tap> taps;
};

// `edge` and `step` are in voxels: where the first pixel begins, and how wide each is.
Taps tapsAlong(int pixels, double edge, double step, int voxels, double reach, bool smooth) {
    const auto voxelAt = [&](double pixel) {
        const double at = edge + (pixel + 0.5) * step;
        return at >= 0 && at < voxels ? static_cast<int>(at) : -1;
    };
    Taps along;
    for (int pixel = 0; pixel < pixels; ++pixel) {
        const int nearest = voxelAt(pixel);
        if (nearest < 0) continue;
        if (along.taps.empty()) along.first = pixel;
        const double centre = smooth ? std::clamp(edge + (pixel + 0.5) * step - 0.5, 0.0, voxels - 1.0) : nearest;
        const int low = static_cast<int>(centre);
        along.taps.push_back({low, std::min(low + 1, voxels - 1), static_cast<float>(centre - low), nearest,
                              voxelAt(pixel - reach), voxelAt(pixel + reach)});
    }
    return along;
}

/// Turns a slice's values into rows of pixels from 0 (black) to 255 (white).
class Shades {
public:
    Shades(const std::vector<float>& values, int columns, Contrast contrast, bool inverted)
        : values_(values),
          start_(static_cast<float>(inverted ? contrast.white() : contrast.black())),
          scale_(static_cast<float>((inverted ? -255 : 255) / contrast.width)),
          between_(columns) {}

    /// Calls `use(pixel, shade)` along a row.
    template <class Use>
    void along(const Tap& row, std::span<const Tap> columns, const Use& use) {
        const float *low = &values_[row.low * between_.size()], *high = &values_[row.high * between_.size()];
        float* between = between_.data();
        const float share = row.share, start = start_, scale = scale_;
        for (int n = columns.front().low, last = columns.back().high; n <= last; ++n)
            between[n] = (low[n] + share * (high[n] - low[n]) - start) * scale + 0.5F;
        for (std::size_t pixel = 0; pixel < columns.size(); ++pixel) {
            const Tap& tap = columns[pixel];
            const float shade = between[tap.low] + tap.share * (between[tap.high] - between[tap.low]);
            // In this order, a NaN from an overflow becomes black.
            use(pixel, static_cast<std::uint32_t>(std::min(std::max(0.0F, shade), 255.0F)));
        }
    }

private:
    const std::vector<float>& values_;
    float start_, scale_;
    std::vector<float> between_;
};

/// A colour, ready to be laid over others.
class Ink {
public:
    Ink() = default;
    Ink(Rgb rgb, double opacity) {
        const auto weight = static_cast<std::uint32_t>(std::lround(256 * opacity));
        redBlue_ = ((std::uint32_t{rgb[0]} << 16U) | rgb[2]) * weight;
        green_ = (std::uint32_t{rgb[1]} << 8U) * weight;
        rest_ = 256 - weight;
    }
    [[nodiscard]] std::uint32_t over(std::uint32_t pixel) const {
        return opaque | ((((pixel & 0xff00ffU) * rest_ + redBlue_) >> 8U) & 0xff00ffU) |
               ((((pixel & 0xff00U) * rest_ + green_) >> 8U) & 0xff00U);
    }

private:
    std::uint32_t redBlue_ = 0, green_ = 0, rest_ = 256;
};

std::array<Ink, 256> inksOf(FusionLook look) {
    if (look.check != FusionLook::Check::Off) look = {.opacity = 1, .hot = false};
    std::array<Ink, 256> inks;
    for (int shade = 0; shade < 256; ++shade)
        inks[shade] = {look.colourOf(shade), look.opacity * (look.hot ? std::min(1.0, shade / 64.0) : 1)};
    return inks;
}

// A pixel is outline if another label lies within reach, so each label's outline stays inside its own voxels.
void drawLabels(std::array<const LabelValue*, 3> rows, std::span<const Tap> columns, const Palette& palette,
                double fillOpacity, std::uint32_t* pixels) {
    const auto [above, here, below] = rows;
    LabelValue inked = 0;
    Ink fill, outline;
    for (const Tap& tap : columns) {
        std::uint32_t& pixel = *pixels++;
        const LabelValue label = here[tap.nearest];
        if (label == 0) continue;
        if (label != inked) {
            const Palette::Entry& entry = palette[inked = label];
            fill = {entry.rgb, entry.filled ? fillOpacity * entry.opacity : 0};
            outline = {entry.rgb, entry.opacity};
        }
        const bool inside = tap.before >= 0 && tap.after >= 0 && above[tap.before] == label &&
                            above[tap.after] == label && below[tap.before] == label && below[tap.after] == label;
        pixel = inside ? fill.over(pixel) : outline.over(pixel);
    }
}

/// Draws overlapping labels. Where several meet, the smallest one's outline or fill is seen, so fills never pile up.
class OverlapPainter {
public:
    OverlapPainter(const OverlapSlice& slice, const Palette& palette, double fillOpacity)
        : slice_(slice), offSlice_(slice.bits.size() / slice.used.size()) {
        for (std::size_t bit = 0; bit < slice.labels.size(); ++bit) {
            const Palette::Entry& entry = palette[slice.labels[bit]];
            fills_[bit] = {entry.rgb, fillOpacity * entry.opacity};
            outlines_[bit] = {entry.rgb, entry.opacity};
            filled_ |= entry.filled ? 1U << bit : 0;
        }
    }

    void draw(const Tap& row, std::span<const Tap> columns, std::uint32_t* pixels) const {
        const auto [first, end] = slice_.used[row.nearest];
        const Bits *above = bitsIn(row.before), *here = bitsIn(row.nearest), *below = bitsIn(row.after);
        auto tap = std::ranges::lower_bound(columns, first, {}, &Tap::nearest);
        for (pixels += tap - columns.begin(); tap != columns.end() && tap->nearest < end; ++tap, ++pixels) {
            const Bits bits = here[tap->nearest];
            const Bits inside = tap->before < 0 || tap->after < 0
                                    ? 0
                                    : above[tap->before] & above[tap->after] & below[tap->before] & below[tap->after];
            if (const Bits edge = bits & ~inside; edge != 0)
                *pixels = outlines_[std::countr_zero(edge)].over(*pixels);
            else if ((bits & filled_) != 0)
                *pixels = fills_[std::countr_zero(bits & filled_)].over(*pixels);
        }
    }

private:
    using Bits = OverlapSlice::Bits;

    [[nodiscard]] const Bits* bitsIn(int row) const {
        return row < 0 ? offSlice_.data() : &slice_.bits[row * offSlice_.size()];
    }

    const OverlapSlice& slice_;
    std::vector<Bits> offSlice_;
    std::array<Ink, 32> fills_, outlines_;
    Bits filled_ = 0;
};

}  // namespace

Rgb FusionLook::colourOf(int shade) const {
    const auto part = [&](int third) {
        return static_cast<std::uint8_t>(hot && check == Check::Off ? std::clamp(3 * shade - 255 * third, 0, 255)
                                                                    : shade);
    };
    return {part(0), part(1), part(2)};
}

void SliceScene::setImage(const Image& image, int channel, const SlicePlane& plane, int slice) {
    reslice(image, channel, plane, slice, image_);
}

void SliceScene::setLabels(const LayeredMask& mask, const Palette& palette, const SlicePlane& plane, int slice) {
    palette_ = palette;
    if (palette == Palette())
        labels_.clear();
    else
        reslice(mask.shared(), plane, slice, labels_);
    sliceOverlapping(mask, palette, plane, slice, overlapping_);
}

void SliceScene::setFused(const Image* fused, int channel, const SlicePlane& plane, int slice) {
    if (fused == nullptr) return fused_.clear();
    reslice(*fused, channel, plane, slice, fused_);
}

void SliceScene::draw(const SlicePlane& plane, const SliceCamera& camera, const SliceLook& look, int width, int height,
                      std::span<std::uint32_t> pixels) const {
    std::ranges::fill(pixels, opaque);
    if (image_.empty()) return;
    const double density = width / camera.viewSize().x, pixelMm = 1 / (camera.pixelsPerMm() * density);
    const double reach = std::max(1.0, std::round(look.outlinePixels * density));  // Whole pixels keep it even.
    const SlicePoint corner = camera.toSlice({}), voxelMm = plane.voxelMm();
    const int columns = plane.columns();
    const Taps across = tapsAlong(width, corner.x / voxelMm.x, pixelMm / voxelMm.x, columns, reach, look.smooth);
    const Taps down = tapsAlong(height, corner.y / voxelMm.y, pixelMm / voxelMm.y, plane.rows(), reach, look.smooth);
    if (across.taps.empty()) return;

    Shades greys(image_, columns, look.contrast, look.inverted), fused(fused_, columns, look.fusion.contrast, false);
    const std::array<Ink, 256> inks = inksOf(look.fusion);
    const std::vector<LabelValue> offSlice(columns);
    const auto labelsIn = [&](int row) { return row < 0 ? offSlice.data() : &labels_[row * offSlice.size()]; };
    std::vector<OverlapPainter> painters;
    painters.reserve(overlapping_.size());
    for (const OverlapSlice& pass : overlapping_) painters.emplace_back(pass, palette_, look.fillOpacity);
    const std::vector<float>& tinted = look.highlight && look.highlight->ofFused ? fused_ : image_;
    auto y = static_cast<std::size_t>(down.first);
    for (const Tap& row : down.taps) {
        std::uint32_t* out = &pixels[y++ * width + across.first];
        greys.along(row, across.taps, [out](std::size_t x, std::uint32_t grey) { out[x] = opaque | grey * 0x10101U; });
        if (!fused_.empty() && look.fusion.check == FusionLook::Check::Checkerboard)
            fused.along(row, across.taps,
                        [&, side = static_cast<std::size_t>(48 * density)](std::size_t x, std::uint32_t shade) {
                            if ((x / side + y / side) % 2 == 0) out[x] = inks[shade].over(out[x]);
                        });
        else if (!fused_.empty())
            fused.along(row, across.taps,
                        [&](std::size_t x, std::uint32_t shade) { out[x] = inks[shade].over(out[x]); });
        if (const std::optional<Highlight>& range = look.highlight; range && !tinted.empty()) {
            const Ink tint(range->rgb, 0.5);
            for (std::size_t x = 0; x < across.taps.size(); ++x) {
                const float value = tinted[row.nearest * offSlice.size() + across.taps[x].nearest];
                if (value >= range->low && value <= range->high) out[x] = tint.over(out[x]);
            }
        }
        if (!labels_.empty())
            drawLabels({labelsIn(row.before), labelsIn(row.nearest), labelsIn(row.after)}, across.taps, palette_,
                       look.fillOpacity, out);
        for (const OverlapPainter& painter : painters) painter.draw(row, across.taps, out);
    }
}

}  // namespace limn::render
