#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "engine/io/dicom/Contours.h"
#include "engine/io/dicom/Import.h"
#include "engine/io/dicom/Terminology.h"
#include "engine/io/file/Limits.h"

namespace limn::io::dicom {
namespace {

using Contour = std::vector<Vector>;

struct Roi {
    Segment segment;
    std::vector<Contour> contours{};
    int others = 0;         ///< Points and open lines.
    bool byParity = false;  ///< Its contours are to be combined by XOR.
    bool byLimn = false;    ///< As Target has it, unless Limn has only passed the contours on.
};

void readContours(File& file, DcmItem& item, Roi& roi) {
    if (const std::vector<double> rgb = numbers(item, DCM_ROIDisplayColor); rgb.size() == 3)
        for (int n = 0; n < 3; ++n)
            roi.segment.colour[n] = static_cast<std::uint8_t>(std::clamp(std::fmax(rgb[n], 0.0), 0.0, 255.0));
    for (DcmItem* contour : items(item, DCM_ContourSequence)) {
        const std::vector<double> mm = numbers(*contour, DCM_ContourData);
        if (mm.size() % 3 != 0 || !std::ranges::all_of(mm, [](double value) { return std::abs(value) < 1e7; }))
            throw Error(file.path(),
                        std::format(R"(is damaged: a contour of "{}" is no list of points.)", roi.segment.name));
        if (!text(*contour, DCM_ContourGeometricType).starts_with("CLOSED") || mm.size() < 9) {
            ++roi.others;
            continue;
        }
        roi.byParity = roi.byParity || text(*contour, DCM_ContourGeometricType).ends_with("XOR");
        Contour& points = roi.contours.emplace_back();
        for (std::size_t n = 0; n < mm.size(); n += 3) points.push_back({mm[n], mm[n + 1], mm[n + 2]});
    }
}

std::vector<Roi> roisOf(File& file, const Target& target) {
    std::vector<Roi> rois;
    std::map<int, std::size_t> byNumber;
    for (DcmItem* item : items(file.data(), DCM_StructureSetROISequence)) {
        const int number = wholeNumber(*item, DCM_ROINumber);
        if (!byNumber.emplace(number, rois.size()).second)
            throw Error(file.path(), std::format("is damaged: it has two structures of number {}.", number));
        rois.push_back({segmentCalled(file.words(*item, DCM_ROIName), number)});
        rois.back().byLimn = target.byLimn && text(*item, DCM_ROIGenerationDescription) != keptContours;
    }
    checkLabelCount(file.path(), rois.size());
    if (rois.empty() || !file.data().tagExists(DCM_ROIContourSequence))
        throw Error(file.path(), "has no structures, or is cut short.");
    for (DcmItem* item : items(file.data(), DCM_ROIContourSequence)) {
        const auto found = byNumber.find(wholeNumber(*item, DCM_ReferencedROINumber));
        if (found == byNumber.end())
            throw Error(file.path(), "is damaged: it has contours that belong to none of its structures.");
        readContours(file, *item, rois[found->second]);
    }
    for (DcmItem* item : items(file.data(), DCM_RTROIObservationsSequence))
        if (const auto found = byNumber.find(wholeNumber(*item, DCM_ReferencedROINumber)); found != byNumber.end()) {
            Segment& segment = rois[found->second].segment;
            segment.roiType = file.words(*item, DCM_RTROIInterpretedType);
            segment.terminology = terminologyOf(file, *item, DCM_RTROIIdentificationCodeSequence);
        }
    return rois;
}

/// The polygons of each plane, by its place among a grid's slices.
using Planes = std::map<double, std::vector<Polygon>>;

/// Nothing unless the contours are parallel to the grid's slices.
std::optional<Planes> planesOf(const std::vector<Contour>& contours, const Grid& grid) {
    const double samePlane = 0.2 * std::min(1.0, 1 / grid.spacingMm[2]);
    Planes planes;
    for (const Contour& contour : contours) {
        Polygon polygon;
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (const Vector point : contour) {
            const Vector at = indexAt(grid, point);
            polygon.push_back({at.x, at.y});
            low = std::min(low, at.z);
            high = std::max(high, at.z);
        }
        if (high - low > 0.25) return std::nullopt;
        const double k = (low + high) / 2;
        const auto near = planes.lower_bound(k - samePlane);
        (near != planes.end() && near->first <= k + samePlane ? near->second : planes[k]).push_back(std::move(polygon));
    }
    return planes;
}

double closestOf(const Planes& planes) {
    double closest = HUGE_VAL, before = -HUGE_VAL;
    for (const auto& [k, polygons] : planes) closest = std::min(closest, k - std::exchange(before, k));
    return closest;
}

struct Extent {
    std::array<double, 3> low{HUGE_VAL, HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

    void add(Vector index) {
        for (int axis = 0; axis < 3; ++axis) {
            low[axis] = std::min(low[axis], index[axis]);
            high[axis] = std::max(high[axis], index[axis]);
        }
    }
};

/// Takes whole voxels of `grid` off each side that lies outside the image.
void cropTo(const Grid& image, const Grid& grid, Extent& extent) {
    Extent seen;
    for (const int i : {-1, image.size[0]})
        for (const int j : {-1, image.size[1]})
            for (const int k : {-1, image.size[2]})
                seen.add(indexAt(grid, pointAt(image, {1.0 * i, 1.0 * j, 1.0 * k})));
    for (int axis = 0; axis < 3; ++axis) {
        double &low = extent.low[axis], &high = extent.high[axis];
        low += std::max(0.0, std::floor(seen.low[axis] - low) - 1);
        high = std::max(low, std::min(high, seen.high[axis] + 1));
    }
}

/// Parallel to the largest contour, with a slice for each of their planes. It lies around them all, as far as the image
/// reaches if there is one.
Grid gridAround(File& file, const std::vector<Contour>& contours, double pixelMm, const Grid* image = nullptr) {
    Vector normal{0, 0, 1e-12};
    for (const Contour& contour : contours) {
        Vector area;
        for (std::size_t n = 2; n < contour.size(); ++n)
            area = area + (contour[n - 1] - contour[0]).cross(contour[n] - contour[0]);
        if (area.length() > normal.length()) normal = area;
    }
    normal = normal.unit() * (normal.x + normal.y + normal.z < 0 ? -1 : 1);
    const Vector across = (std::abs(normal.y) < 0.9 ? Vector{0, 1, 0}.cross(normal) : normal.cross({0, 0, 1})).unit();
    Grid grid{.spacingMm = {pixelMm, pixelMm, 1}};
    place(grid, {}, across, normal.cross(across), normal);
    if (const auto planes = planesOf(contours, grid); planes && closestOf(*planes) < thickestSliceMm) {
        const double extent = planes->rbegin()->first - planes->begin()->first;
        grid.spacingMm[2] = extent / std::round(extent / closestOf(*planes));
    }
    Extent around;
    for (const Contour& contour : contours)
        for (const Vector point : contour) around.add(indexAt(grid, point));
    if (contours.empty()) around.add({});
    if (image != nullptr) cropTo(*image, grid, around);
    const auto& [low, high] = around;
    for (int axis = 0; axis < 3; ++axis)
        grid.size[axis] = static_cast<int>(std::min(high[axis] - low[axis] + 1.5, 1e9));
    checkVolumeSize(file.path(), grid.size, 1);
    checkMemoryForLabels(file.path(), grid.voxelCount());
    place(grid, pointAt(grid, {low[0] + 0.5, low[1] + 0.5, low[2]}), across, normal.cross(across), normal);
    return grid;
}

/// Which of a grid's slices a plane stands for: those of its source image, or else a slab around it.
struct Slabs {
    double thickness = 1;
    const Source* source = nullptr;
    std::map<double, double> thickSteps{};  ///< From one plane to the next, where the two meet whatever the thickness.

    [[nodiscard]] bool meet(double below, double above) const {
        const auto step = thickSteps.lower_bound(below - 0.2);
        return above - below < 1.5 * thickness ||
               (step != thickSteps.end() && step->first < below + 0.2 && std::abs(step->second - above) < 0.2);
    }
};

/// All structures together show best where the scan had slices.
std::map<double, double> thickStepsOf(const std::vector<std::optional<Planes>>& structures, const Grid& grid) {
    std::set<double> all;
    for (const auto& planes : structures)
        if (planes)
            for (const auto& [k, polygons] : *planes) all.insert(k);
    const double step = grid.spacingMm[2];
    std::vector<double> mm;
    for (const double k : all)
        if (mm.empty() || k - mm.back() / step > 0.2) mm.push_back(k * step);
    const std::vector<bool> thick = thickSections(mm);
    std::map<double, double> steps;
    for (std::size_t n = 0; n < thick.size(); ++n)
        if (thick[n]) steps[mm[n] / step] = mm[n + 1] / step;
    return steps;
}

Spans fill(const Planes& planes, bool byParity, const Grid& grid, const Slabs& slabs) {
    const Source* source = slabs.source;
    Spans voxels;
    for (auto plane = planes.begin(); plane != planes.end(); ++plane) {
        const double k = plane->first;
        const auto reach = [&](auto neighbour) {  // Neighbours meet halfway, whatever the rounding.
            const bool meet =
                neighbour != planes.end() && slabs.meet(std::min(k, neighbour->first), std::max(k, neighbour->first));
            return (meet ? std::abs(neighbour->first - k) : slabs.thickness) / 2;
        };
        const auto slice = [&](double at) {
            return static_cast<int>(std::clamp<double>(std::ceil(at - 1e-6), 0, grid.size[2]));
        };
        int first = slice(k - reach(plane == planes.begin() ? planes.end() : std::prev(plane))),
            end = slice(k + reach(std::next(plane)));
        if (source != nullptr) {
            first = source->imageAt(k)->first;
            end = source->imageAt(k)->last + 1;
        }
        if (first >= end) continue;
        for (const Span span : (byParity ? filled : filledAsNested)(plane->second, {grid.size[0], grid.size[1]}))
            for (int n = first; n < end; ++n) voxels.push_back({n * grid.size[1] + span.row, span.begin, span.end});
    }
    tidy(voxels);
    return voxels;
}

bool reachesOutside(const std::vector<Contour>& contours, const Grid& grid) {
    return std::ranges::any_of(contours, [&](const Contour& contour) {
        return std::ranges::any_of(contour, [&](Vector point) {
            const Vector at = indexAt(grid, point);
            return std::min({at.x, at.y, at.z}) < -0.99 ||
                   std::max({at.x - grid.size[0], at.y - grid.size[1], at.z - grid.size[2]}) > -0.01;
        });
    });
}

/// For a structure that was drawn on a scan with other slices than the image's.
Spans fillAcross(File& file, const Roi& roi, const Grid& onto) {
    const Grid grid = gridAround(file, roi.contours, std::max(0.1, std::ranges::min(onto.spacingMm) / 2), &onto);
    const auto planes = planesOf(roi.contours, grid);
    if (!planes)
        throw Error(file.path(),
                    std::format(R"(has contours of "{}" that are not flat and parallel.)", roi.segment.name));
    try {
        return placedOn({grid, {{.voxels = fill(*planes, roi.byParity, grid, {})}}}, onto).segments.front().voxels;
    } catch (const Error&) {
        return {};  // It lies outside, which is noted for each structure alike.
    }
}

/// For the structures that Limn has outlined, or for the others. It adds to the result's notes.
Slabs slabsOf(const std::vector<Roi>& rois, const std::vector<std::optional<Planes>>& planes, bool byLimn,
              const Target& target, Segmentation& result) {
    const Grid& grid = result.grid;
    double closest = HUGE_VAL;
    bool onSource = target.source && !byLimn, filledIn = false;
    for (std::size_t n = 0; n < rois.size(); ++n) {
        if (!planes[n] || rois[n].byLimn != byLimn) continue;
        closest = std::min(closest, closestOf(*planes[n]));
        for (const auto& [k, polygons] : *planes[n]) {
            const SourceImage* image = onSource ? target.source->imageAt(k) : nullptr;
            onSource = image != nullptr;
            filledIn = filledIn || (onSource && image->last > image->first);
        }
    }
    const bool ownSlices = (byLimn && closest > 0.95 && std::abs(closest - std::round(closest)) < 0.01) ||
                           (closest > 1.5 && closest * grid.spacingMm[2] > thickestSliceMm) ||
                           std::abs(closest - 1) < 0.05;
    onSource = onSource && (target.isReferenced || ownSlices);
    Slabs slabs{.thickness = ownSlices ? 1 : closest, .source = onSource ? &*target.source : nullptr};
    if (target.mayBeResampled) slabs.thickSteps = thickStepsOf(planes, grid);
    if ((onSource && filledIn) || !slabs.thickSteps.empty()) result.notes.emplace_back(filledInNote);
    if (!onSource && !ownSlices)
        result.notes.push_back(
            std::format("Its contours are {:.4g} mm apart, and the image's slices {:.4g} mm. Each slice takes the "
                        "nearest contours.",
                        closest * grid.spacingMm[2], grid.spacingMm[2]));
    return slabs;
}

Contours asDrawn(const Roi& roi) {
    Contours kept{.byParity = roi.byParity};
    for (const Contour& contour : roi.contours) {
        auto& polygon = kept.polygons.emplace_back();
        for (const Vector point : contour) polygon.push_back({point.x, point.y, point.z});
    }
    return kept;
}

}  // namespace

Segmentation readRtStruct(File& file, const Target& target) {
    std::vector<Roi> rois = roisOf(file, target);
    Segmentation result;
    if (target.grid) {
        result.grid = *target.grid;
    } else {
        std::vector<Contour> all;
        for (const Roi& roi : rois) all.insert(all.end(), roi.contours.begin(), roi.contours.end());
        result.grid = gridAround(file, all, 1);
        result.notes.emplace_back(
            "An RTSTRUCT has no grid of its own. Without its image, it is filled on 1 mm pixels.");
    }
    const Grid& grid = result.grid;

    std::vector<std::optional<Planes>> planes;
    planes.reserve(rois.size());
    for (const Roi& roi : rois) planes.push_back(planesOf(roi.contours, grid));
    std::map<bool, Slabs> slabs;
    for (const Roi& roi : rois)
        if (!slabs.contains(roi.byLimn)) slabs[roi.byLimn] = slabsOf(rois, planes, roi.byLimn, target, result);

    bool outside = false, anyVoxel = false;
    for (std::size_t n = 0; n < rois.size(); ++n) {
        Roi& roi = rois[n];
        const auto note = [&](std::string_view what) {
            result.notes.push_back(std::format(R"("{}" {})", roi.segment.name, what));
        };
        if (roi.others > 0)
            note(std::format("has {} point(s) or open line(s), which enclose nothing and are left out.", roi.others));
        if (roi.others > 0 && roi.contours.empty()) continue;
        if (!planes[n]) note("was drawn on slices at an angle to the image's, and was resampled.");
        roi.segment.voxels = planes[n] ? fill(*planes[n], roi.byParity || roi.byLimn, grid, slabs[roi.byLimn])
                                       : fillAcross(file, roi, grid);
        // Contours between the image's slices would mean nothing to a program that reads them with this image.
        const auto isOnSlice = [&](const auto& plane) {
            return target.source && target.source->imageAt(plane.first) != nullptr;
        };
        if (planes[n] && !roi.byLimn && std::ranges::all_of(*planes[n], isOnSlice)) roi.segment.contours = asDrawn(roi);
        if (target.grid && reachesOutside(roi.contours, grid)) {
            note(roi.segment.voxels.empty() ? "lies outside the image."
                                            : "reaches outside the image, where it is cut off.");
            outside = true;
        } else if (roi.segment.voxels.empty() && !roi.contours.empty()) {
            note("encloses no voxel's centre.");
        }
        anyVoxel = anyVoxel || !roi.segment.voxels.empty();
        result.segments.push_back(std::move(roi.segment));
    }
    if (outside && !anyVoxel) throw Error(file.path(), "lies wholly outside the image. Is it another scan's?");
    return result;
}

}  // namespace limn::io::dicom
