#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmiod/cielabutil.h>

#include <algorithm>
#include <format>
#include <map>

#include "engine/io/dicom/Import.h"
#include "engine/io/dicom/Pixels.h"
#include "engine/io/dicom/Terminology.h"
#include "engine/io/file/Limits.h"

namespace limn::io::dicom {
namespace {

/// A grid, and where each frame goes in it.
struct Layout {
    Grid grid;
    std::vector<Placement> frames{};
    std::vector<std::string> notes{};
};

std::array<std::uint8_t, 3> colourOf(DcmItem& segment) {
    const std::vector<double> lab = numbers(segment, DCM_RecommendedDisplayCIELabValue);
    if (lab.size() != 3 || !std::isfinite(lab[0] + lab[1] + lab[2])) return {};
    double red = 0, green = 0, blue = 0;
    IODCIELabUtil::dicomLab2RGB(red, green, blue, lab[0], lab[1], lab[2]);
    const auto byte = [](double share) {
        return static_cast<std::uint8_t>(std::lround(255 * std::clamp(share, 0.0, 1.0)));
    };
    return {byte(red), byte(green), byte(blue)};
}

/// If each frame lies on one of the slices that the image was made from, it is corrected as that slice was.
std::optional<Layout> layoutOnSource(const Plane& plane, const std::vector<Vector>& positions, double statedStep,
                                     const Target& target) {
    if (!target.source || target.byLimn) return std::nullopt;
    Layout layout{*target.grid};
    const Grid& grid = layout.grid;
    const Plane own{
        .spacingMm = {grid.spacingMm[0], grid.spacingMm[1]}, .across = axisOf(grid, 0), .down = axisOf(grid, 1)};
    if (!own.sameAxes(plane) || (!target.isReferenced && statedStep > 1.5 * grid.spacingMm[2])) return std::nullopt;
    for (const Vector position : positions) {
        const Vector at = indexAt(grid, position);
        const SourceImage* image = target.source->imageAt(at.z);
        if (image == nullptr) return std::nullopt;
        for (int axis = 0; axis < 2; ++axis) {
            const double first = std::round(at[axis]);
            if (first < 0 || first + plane.size[axis] > grid.size[axis]) return std::nullopt;
            if (!target.source->shifted && std::abs(at[axis] - first) > 0.1) return std::nullopt;
        }
        layout.frames.push_back({.i = at.x, .j = at.y, .k = at.z, .first = image->first, .last = image->last});
        if (image->last > image->first) layout.notes = {filledInNote};
    }
    return layout;
}

/// Empty frames may be left out, so the positions alone do not give the step.
Layout ownLayout(File& file, const Plane& plane, const std::vector<Vector>& positions, const Frame& frame,
                 const Target& target) {
    const auto height = [&](Vector position) { return position.dot(plane.normal()); };
    std::vector<Vector> distinct = positions;
    std::ranges::sort(distinct, {}, height);
    const auto repeats = std::ranges::unique(
        distinct, [&](Vector a, Vector b) { return height(b) - height(a) <= plane.samePositionMm(); });
    distinct.erase(repeats.begin(), repeats.end());
    double closest = HUGE_VAL;
    for (std::size_t n = 1; n < distinct.size(); ++n)
        closest = std::min(closest, height(distinct[n]) - height(distinct[n - 1]));

    DcmItem& measures = frame.group(DCM_PixelMeasuresSequence);
    const double thickness = number(measures, DCM_SliceThickness, 0);
    std::vector<double> steps{std::abs(number(measures, DCM_SpacingBetweenSlices, 0))};
    const bool statesStep = steps.front() > 0;
    for (int axis = 0; axis < 3 && target.grid; ++axis)
        if (const double step = target.grid->spacingMm[axis];
            std::abs(axisOf(*target.grid, axis).dot(plane.normal())) > 0.999 &&
            !(std::min(thickness, closest) > 1.5 * step))
            steps.push_back(step);
    steps.push_back(thickness);
    if (distinct.size() == 1) steps.push_back(1);
    std::erase_if(steps, [](double mm) { return !(mm > 1e-3 && mm < 1e4); });

    const Stack stack = stackOf(plane, distinct, steps);
    if (stack.grid.voxelCount() == 0) throw Error(file.path(), "cannot be placed. " + stack.irregular);
    checkVolumeSize(file.path(), stack.grid.size, 1);
    Layout layout{stack.grid};
    if (!stack.onGrid)
        layout.notes.emplace_back("Its frames are unevenly spaced. Each slice takes the nearest of them.");
    if (stack.shifted)
        layout.notes.emplace_back("Its frames are sheared, as by a gantry tilt. Each was shifted by whole pixels.");
    std::vector<Placement> placements = stack.placements;
    if (stack.onGrid) {
        for (Placement& placement : placements) placement.first = placement.last = static_cast<int>(placement.k);
        std::vector<double> heights(distinct.size());
        std::ranges::transform(distinct, heights.begin(), height);
        const std::vector<bool> thick =
            target.mayBeResampled && !statesStep ? thickSections(heights) : std::vector<bool>();
        for (std::size_t n = 0; n < thick.size(); ++n)
            if (thick[n]) {
                placements[n].last = static_cast<int>(placements[n].k + placements[n + 1].k) / 2;
                placements[n + 1].first = placements[n].last + 1;
            }
        if (std::ranges::count(thick, true) > 0) layout.notes.emplace_back(filledInNote);
    }
    for (const Vector position : positions) {
        const auto above = std::ranges::upper_bound(distinct, height(position), {}, height);
        const Vector aside = position - above[-1];
        if (std::abs(aside.dot(plane.across)) > plane.spacingMm[0] / 2 ||
            std::abs(aside.dot(plane.down)) > plane.spacingMm[1] / 2)
            throw Error(file.path(), "has frames that lie side by side in one plane, which Limn does not read.");
        layout.frames.push_back(placements[above - distinct.begin() - 1]);
    }
    return layout;
}

Layout layoutOf(File& file, const std::vector<Frame>& frames, const Target& target) {
    const Plane plane = frames.front().plane();
    std::vector<Vector> positions;
    for (const Frame& frame : frames) {
        const Plane own = frame.plane();
        const auto position = frame.position();
        if (!position || !own.hasOrientation || !own.hasSpacing)
            throw Error(file.path(), "does not say where in the patient its frames lie.");
        if (!own.sameAxes(plane)) throw Error(file.path(), "has frames of several orientations or pixel sizes.");
        positions.push_back(*position);
    }
    const double statedStep =
        std::abs(number(frames.front().group(DCM_PixelMeasuresSequence), DCM_SpacingBetweenSlices, 0));
    if (auto layout = layoutOnSource(plane, positions, statedStep, target)) return *layout;
    return ownLayout(file, plane, positions, frames.front(), target);
}

/// Calls `visit(span, value)` for each run of the loaded frame but the background's, in each slice that it goes to.
template <class Visit>
void forEachRun(const Pixels& pixels, int columns, const Grid& grid, const Placement& at, int background,
                const Visit& visit) {
    const int left = static_cast<int>(std::round(at.i)), top = static_cast<int>(std::round(at.j));
    pixels.visitWhole([&](const auto* row) {
        for (int j = 0; std::cmp_less(j, pixels.perFrame() / columns); ++j, row += columns)
            for (int begin = 0, end = 0; begin < columns; begin = end) {
                end = endOfRun(row, begin, columns);
                for (int k = at.first; k <= at.last && row[begin] != background; ++k)
                    visit(Span{k * grid.size[1] + top + j, left + begin, left + end}, row[begin]);
            }
    });
}

// Some writers label a segment with its type alone, so that both kidneys are "Kidney" and only a modifier has the side.
std::string nameOf(File& file, DcmItem& segment) {
    const auto meaning = [&](DcmItem* code) { return code == nullptr ? "" : file.words(*code, DCM_CodeMeaning); };
    const std::string type = meaning(firstItem(segment, {DCM_SegmentedPropertyTypeCodeSequence}));
    const std::string modifier = meaning(
        firstItem(segment, {DCM_SegmentedPropertyTypeCodeSequence, DCM_SegmentedPropertyTypeModifierCodeSequence}));
    std::string name = file.words(segment, DCM_SegmentLabel);
    if (name.empty()) name = file.words(segment, DCM_SegmentDescription);
    if (name.empty()) name = type;
    return name == type && !modifier.empty() ? name + " " + modifier : name;
}

/// Half of the greatest value that it may have. But a mask of 0 and 1 is often saved as fractions of 255.
int leastFractionOf(DcmItem& data, Pixels& pixels) {
    bool beyondOne = false;
    for (int n = 0; n < pixels.frames() && !beyondOne; ++n) {
        pixels.load(n);
        pixels.visitWhole(
            [&](const auto* values) { beyondOne = *std::max_element(values, values + pixels.perFrame()) > 1; });
    }
    return beyondOne ? (std::clamp(wholeNumber(data, DCM_MaximumFractionalValue, 255), 1, UINT16_MAX) + 1) / 2 : 1;
}

}  // namespace

Segmentation readSeg(File& file, const Target& target) {
    Pixels pixels(file);
    DcmItem& data = file.data();
    const std::vector<Frame> frames = Frame::allOf(file, pixels.frames());
    const Layout layout = layoutOf(file, frames, target);
    const std::string type = text(data, DCM_SegmentationType);
    const bool labelMap = type == "LABELMAP";
    const int background = labelMap ? wholeNumber(data, DCM_PixelPaddingValue) : 0;
    const int least = type == "FRACTIONAL" ? leastFractionOf(data, pixels) : 1;

    std::map<int, Segment> byNumber;
    for (DcmItem* item : items(data, DCM_SegmentSequence)) {
        const int number = wholeNumber(*item, DCM_SegmentNumber);
        if (labelMap && number == background) continue;
        Segment segment = segmentCalled(nameOf(file, *item), number);
        segment.colour = colourOf(*item);
        segment.terminology = terminologyOf(file, *item);
        if (const std::string about = file.words(*item, DCM_SegmentDescription); about.starts_with(roiTypePrefix))
            segment.roiType = about.substr(roiTypePrefix.size());
        if (!byNumber.emplace(number, segment).second)
            throw Error(file.path(), std::format("is damaged: it has two segments of number {}.", number));
    }
    checkLabelCount(file.path(), byNumber.size());

    std::size_t below = 0;
    const int columns = wholeNumber(data, DCM_Columns);
    for (int n = 0; n < pixels.frames(); ++n) {
        const int only = byNumber.size() == 1 ? byNumber.begin()->first : -1;
        const int number =
            wholeNumber(frames[n].group(DCM_SegmentIdentificationSequence), DCM_ReferencedSegmentNumber, only);
        if (!labelMap && !byNumber.contains(number))
            throw Error(file.path(), std::format("is damaged: frame {} belongs to none of its segments.", n + 1));
        pixels.load(n);
        forEachRun(pixels, columns, layout.grid, layout.frames[n], background, [&](Span span, int value) {
            if (!labelMap && value < least)
                below += span.length();
            else
                byNumber.try_emplace(labelMap ? value : number, Segment{.value = static_cast<LabelValue>(value)})
                    .first->second.voxels.push_back(span);
        });
        checkLabelCount(file.path(), byNumber.size());
    }

    Segmentation result{.grid = layout.grid, .notes = layout.notes};
    if (below > 0 && std::ranges::all_of(byNumber, [](const auto& entry) { return entry.second.voxels.empty(); }))
        throw Error(file.path(),
                    std::format("is fractional, and none of its {} voxels above zero reaches one half.", below));
    if (below > 0)
        result.notes.push_back(
            std::format("It is fractional. Voxels of one half or more are labelled; {} below that are not.", below));
    for (auto& [number, segment] : byNumber) {
        tidy(segment.voxels);
        result.segments.push_back(std::move(segment));
    }
    return result;
}

}  // namespace limn::io::dicom
