#include "engine/core/volume/Segments.h"

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

/// The voxels that more than one of these spans hold.
std::size_t heldTwice(Spans spans) {
    std::ranges::sort(spans);
    Spans twice;
    Span reach{-1, 0, 0};
    for (const Span span : spans) {
        if (span.row == reach.row && span.begin < reach.end)
            append(twice, {span.row, span.begin, std::min(span.end, reach.end)});
        if (span.row != reach.row || span.end > reach.end) reach = span;
    }
    return voxelCount(twice);
}

template <class Sets, class SpansOf>
Spans allOf(const Sets& sets, const SpansOf& spansIn) {
    Spans all;
    for (const auto& set : sets) {
        const Spans& spans = std::invoke(spansIn, set);
        all.insert(all.end(), spans.begin(), spans.end());
    }
    return all;
}

struct Merged {
    LabelValue value = 0;
    Spans voxels{};
    std::size_t size = 0;
};

/// For each label, those that it shares a voxel with.
using Conflicts = std::map<LabelValue, std::set<LabelValue>>;

Conflicts conflictsAmong(const std::vector<Merged>& merged) {
    std::vector<std::pair<Span, LabelValue>> all, open;
    for (const Merged& label : merged)
        for (const Span span : label.voxels) all.emplace_back(span, label.value);
    std::ranges::sort(all);
    Conflicts conflicts;
    for (const auto& next : all) {
        std::erase_if(open, [&](const auto& one) {
            return one.first.row != next.first.row || one.first.end <= next.first.begin;
        });
        for (const auto& one : open)
            if (conflicts[one.second].insert(next.second).second) conflicts[next.second].insert(one.second);
        open.push_back(next);
    }
    return conflicts;
}

/// Takes the label that is in the way of most others, again and again. That leaves the organs in the shared layer, and
/// of equals a lesion leaves before its organ.
std::vector<LabelValue> labelsToSeparate(const std::vector<Merged>& merged, const LabelScheme& labels,
                                         const LabelScheme& known) {
    Conflicts conflicts = conflictsAmong(merged);
    const auto takeOut = [&](LabelValue value) {
        for (const LabelValue other : std::exchange(conflicts[value], {})) conflicts[other].erase(value);
    };
    for (const Label& label : labels)
        if (label.overlaps) takeOut(label.value);
    const auto rank = [&](const Merged& label) {
        const std::size_t count = conflicts[label.value].size();
        return std::tuple(count > 0, findLabel(known, label.value) == nullptr, count, ~label.size);
    };
    std::vector<LabelValue> separate;
    while (true) {
        const LabelValue worst = std::ranges::max_element(merged, {}, rank)->value;
        if (conflicts[worst].empty()) return separate;
        takeOut(separate.emplace_back(worst));
    }
}

std::string noteOfOverlap(std::size_t voxels, Overlap overlap) {
    return std::format("{} voxels are in more than one segment. Each goes to the {} of those that overlap there.",
                       voxels,
                       overlap == Overlap::Smaller ? "smallest" : (overlap == Overlap::First ? "first" : "last"));
}

void paintSmallestLast(std::vector<Merged>& merged, LabelMap& mask) {
    std::ranges::stable_sort(merged, std::greater(), &Merged::size);
    for (const Merged& label : merged) paint(mask, label.voxels, label.value);
}

/// One for each label, in the order of the file.
std::vector<Merged> mergedByLabel(const std::vector<Segment>& segments, const LabelScheme& labels, Flattened& result) {
    std::vector<Merged> merged;
    for (std::size_t n = 0; n < segments.size(); ++n) {
        if (segments[n].voxels.empty()) continue;
        const Label* label = findLabel(result.labels, labels[n].name);
        if (label == nullptr) {
            result.notes.push_back(std::format(R"(The {} voxels of the segment "{}" are left unlabelled.)",
                                               voxelCount(segments[n].voxels), labels[n].name));
            continue;
        }
        auto same = std::ranges::find(merged, label->value, &Merged::value);
        if (same == merged.end()) {
            same = merged.insert(same, {.value = label->value});
            if (!segments[n].contours.polygons.empty()) result.contours[label->value] = segments[n].contours;
        } else {
            result.notes.push_back(std::format(R"(Two segments are called "{}", and become one label.)", label->name));
            result.contours.erase(label->value);
        }
        same->voxels = united(same->voxels, segments[n].voxels);
        same->size = voxelCount(same->voxels);
    }
    return merged;
}

}  // namespace

LabelScheme labelsOf(const std::vector<Segment>& segments, const LabelScheme& scheme) {
    const bool noneIsNamed = std::ranges::all_of(segments, [](const Segment& one) { return one.name.empty(); });
    LabelScheme labels;
    for (const Segment& segment : segments) {
        const Label* byValue = noneIsNamed ? findLabel(scheme, segment.value) : nullptr;
        std::string name = byValue != nullptr ? byValue->name : trimmed(segment.name);
        if (name.empty()) name = std::format("label {}", segment.value != 0 ? segment.value : labels.size() + 1);
        labels.push_back({name, segment.value, segment.colour, false, segment.terminology, segment.roiType});
    }
    return labels;
}

bool keepTheirValues(const LabelScheme& names, const LabelScheme& scheme) {
    return std::ranges::all_of(names, [&](const Label& own) {
        const Label* known = findLabel(scheme, own.name);
        return known != nullptr && known->value == own.value;
    });
}

LabelScheme withNames(LabelScheme scheme, const LabelScheme& labels) {
    const auto isNew = [&](const Label& label) {
        return !sameName(label.name, "background") && findLabel(scheme, label.name) == nullptr;
    };
    for (const Label& label : labels)
        if (isNew(label) && label.value != 0 && findLabel(scheme, label.value) == nullptr) scheme.push_back(label);
    if (scheme.size() > mostLabels) throw Error(std::format("There can be at most {} labels.", mostLabels));
    for (const Label& label : labels) {
        if (!isNew(label)) continue;
        scheme = withNewLabel(scheme, label.name);
        if (label.colour != Label().colour) scheme.back().colour = label.colour;
    }
    for (const Label& label : labels)
        if (const Label* own = findLabel(scheme, label.name)) takeWhatIsMissing(scheme[own - scheme.data()], label);
    return withLabels(std::move(scheme), {});
}

Segmentation segmentsOf(const LabelMap& mask, const LabelScheme& scheme, const SpansByLabel& overlapping) {
    SpansByLabel byValue = overlapping;
    std::erase_if(byValue, [](const auto& entry) { return entry.second.empty(); });
    for (int row = 0; row < mask.grid.size[1] * mask.grid.size[2]; ++row)
        forEachValue(mask, {row, 0, mask.grid.size[0]}, [&](Span span, LabelValue value) {
            if (value != 0) byValue[value].push_back(span);
        });
    Segmentation result{.grid = mask.grid};
    for (const Label& label : scheme) {
        auto found = byValue.extract(label.value);
        result.segments.push_back({label.name, label.value, label.colour, found ? std::move(found.mapped()) : Spans(),
                                   label.terminology, label.roiType});
    }
    for (auto& [value, voxels] : byValue) result.segments.push_back({.value = value, .voxels = std::move(voxels)});
    return result;
}

Flattened flatten(const Segmentation& segmentation, const LabelScheme& scheme, Overlap overlap) {
    const LabelScheme labels = labelsOf(segmentation.segments, scheme);
    Flattened result{.mask = {}, .labels = withNames(scheme, labels), .notes = segmentation.notes};
    std::vector<Merged> merged = mergedByLabel(segmentation.segments, labels, result);
    result.overlappingVoxels = heldTwice(allOf(merged, &Merged::voxels));
    if (result.overlappingVoxels > 0 && overlap == Overlap::Keep) {
        result.labels = withOverlapping(result.labels, labelsToSeparate(merged, result.labels, scheme));
    } else if (result.overlappingVoxels > 0) {
        if (overlap == Overlap::Refuse) {
            const auto [one, others] = *conflictsAmong(merged).begin();
            throw Error(std::format(
                R"({} voxels are in more than one segment, but a label map has one label a voxel: {} overlap. A .seg.nrrd, DICOM or a )"
                R"(folder of masks keeps them whole )"
                R"((--overlap, or "overlap" in a script, says which keeps such a voxel: smaller, first or last).)",
                result.overlappingVoxels, quotedNames({one, *others.begin()}, result.labels)));
        }
        result.notes.push_back(noteOfOverlap(result.overlappingVoxels, overlap));
    }

    result.mask = LabelMap(segmentation.grid);
    for (const Merged& label : merged) result.outlined.push_back(label.value);
    if (overlap == Overlap::Smaller) {
        paintSmallestLast(merged, result.mask);
        return result;
    }
    if (overlap == Overlap::First) std::ranges::reverse(merged);
    for (Merged& label : merged)
        if (overlap == Overlap::Keep && findLabel(result.labels, label.value)->overlaps)
            result.overlapping[label.value] = std::move(label.voxels);
        else
            paint(result.mask, label.voxels, label.value);
    return result;
}

void makeLearnable(Flattened& labels) {
    for (const Label& label : labels.labels)
        if (label.derivation && labels.overlapping.erase(label.value) == 0)
            std::ranges::replace(labels.mask.voxels, label.value, LabelValue{0});
    labels.overlappingVoxels = 0;
    if (labels.overlapping.empty()) return;
    std::vector<Merged> merged;
    for (Segment& segment : segmentsOf(labels.mask, {}, std::exchange(labels.overlapping, {})).segments) {
        const std::size_t size = voxelCount(segment.voxels);
        merged.push_back({segment.value, std::move(segment.voxels), size});
    }
    labels.overlappingVoxels = heldTwice(allOf(merged, &Merged::voxels));
    if (labels.overlappingVoxels > 0) labels.notes.push_back(noteOfOverlap(labels.overlappingVoxels, Overlap::Smaller));
    paintSmallestLast(merged, labels.mask);
    for (const Merged& label : merged)
        if (Spans lost = selected(labels.mask, label.voxels, [&](LabelValue value) { return value != label.value; });
            !lost.empty())
            labels.covered[label.value] = std::move(lost);
}

bool overlaps(const Segmentation& segmentation) {
    return heldTwice(allOf(segmentation.segments, &Segment::voxels)) > 0;
}

std::vector<std::vector<std::size_t>> layersOf(const Segmentation& segmentation) {
    const bool oneIsEnough = !overlaps(segmentation);
    std::vector<std::vector<std::size_t>> layers(1);
    std::vector<Spans> taken(1);
    for (std::size_t n = 0; n < segmentation.segments.size(); ++n) {
        const Spans& voxels = segmentation.segments[n].voxels;
        const std::size_t layer =
            std::ranges::find_if(taken, [&](const Spans& held) { return intersected(voxels, held).empty(); }) -
            taken.begin();
        layers.resize(std::max(layers.size(), layer + 1));
        taken.resize(layers.size());
        layers[layer].push_back(n);
        if (!oneIsEnough) taken[layer] = united(taken[layer], voxels);
    }
    return layers;
}

void paint(LabelMap& mask, const Spans& voxels, LabelValue value) {
    for (const Span span : voxels) std::fill_n(&mask.voxels[span.offset(mask.grid)], span.length(), value);
}

}  // namespace limn
