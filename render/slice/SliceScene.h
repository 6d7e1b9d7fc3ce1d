#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "render/case/Contrast.h"
#include "render/case/Palette.h"
#include "render/case/ShownCase.h"
#include "render/slice/OverlapSlice.h"
#include "render/slice/SliceCamera.h"

namespace limn::render {

/// A second image over the first.
struct FusionLook {
    Contrast contrast{};
    double opacity = 0.5;
    bool hot = true;  ///< From clear through red and yellow to white, in place of greys.
    /// To check an alignment, it is shown in opaque greys: in every other square, or all over.
    enum class Check : std::uint8_t { Off, Checkerboard, Alone };
    Check check = Check::Off;
    /// For a shade from 0 to 255.
    [[nodiscard]] Rgb colourOf(int shade) const;
    bool operator==(const FusionLook&) const = default;
};

/// Tints the voxels whose intensities lie in a range.
struct Highlight {
    float low = 0, high = 0;
    Rgb rgb{};
    bool ofFused = false;
    bool operator==(const Highlight&) const = default;
};

struct SliceLook {
    Contrast contrast;
    double fillOpacity = 0;
    double outlinePixels = 1;  ///< Device-independent.
    bool smooth = true;        ///< The image is interpolated. Labels never are.
    bool inverted = false;
    FusionLook fusion{};
    std::optional<Highlight> highlight{};
};

/// Draws one slice and its labels into memory. Only that slice is ever copied from the volume.
///
/// A slice is only ever scaled and shifted, so each row is a few table look-ups a pixel. That is quicker than software
/// OpenGL, and needs no context and no shader to be compiled while the user waits.
class SliceScene {
public:
    void setImage(const Image& image, int channel, const SlicePlane& plane, int slice);
    void setLabels(const LayeredMask& mask, const Palette& palette, const SlicePlane& plane, int slice);
    /// `fused` lies on the image's grid. Null shows none.
    void setFused(const Image* fused, int channel, const SlicePlane& plane, int slice);

    /// Fills `pixels` with 0xffRRGGBB, row by row from the top left. Zoom, pan and contrast cost no extraction.
    void draw(const SlicePlane& plane, const SliceCamera& camera, const SliceLook& look, int width, int height,
              std::span<std::uint32_t> pixels) const;

private:
    std::vector<float> image_, fused_;
    std::vector<LabelValue> labels_;
    std::vector<OverlapSlice> overlapping_;
    Palette palette_;
};

}  // namespace limn::render
