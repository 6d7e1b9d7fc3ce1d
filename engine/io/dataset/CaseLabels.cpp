#include "engine/io/dataset/CaseLabels.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/file/Failures.h"
#include "engine/io/segmentation/ImpliedNames.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/SegmentationFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

bool hasMasks(const TrainingCase& item) {
    return !item.legend.masks.empty() && item.legend.masks.front().file == item.label;
}

/// Finds the dataset's label for each name and value of one file.
class Translation {
public:
    Translation(const TrainingCase& item, LabelScheme scheme, LabelScheme own)
        : known_(std::move(scheme)), own_(std::move(own)), aliases_(item.legend.aliases) {
        // An alias for a stored value is about the file that a submit has since replaced.
        if (wasSubmitted(item.label)) std::erase_if(aliases_, [](const LabelAlias& one) { return one.stored != 0; });
        if (item.ignored) aliases_.push_back({ignoreName, 0, *item.ignored});
        const auto reserve = [&](LabelValue value) {
            if (findLabel(known_, value) == nullptr) known_.push_back({placeholderName(value), value, {1, 1, 1}});
        };
        std::ranges::for_each(item.legend.removed, reserve);
        if (item.ignored) reserve(*item.ignored);
        bareValuesHold_ = std::ranges::all_of(own_, [&](const Label& label) {
            const Label* known = labelNamed(label.name);
            return known != nullptr && known->value == label.value;
        });
    }

    /// The dataset's labels, and placeholders for the values that no new label may take.
    [[nodiscard]] const LabelScheme& known() const { return known_; }
    [[nodiscard]] const LabelScheme& own() const { return own_; }

    [[nodiscard]] bool changesNothing() const {
        return bareValuesHold_ &&
               std::ranges::none_of(aliases_, [](const LabelAlias& one) { return one.name.empty(); });
    }

    [[nodiscard]] const Label* labelNamed(const std::string& name) const {
        const auto alias = std::ranges::find(aliases_, name, &LabelAlias::name);
        const Label* label = alias == aliases_.end() ? nullptr : findLabel(known_, alias->value);
        return label != nullptr ? label : findLabel(known_, name);
    }

    /// For a value that the file does not name.
    [[nodiscard]] const Label* labelWith(LabelValue stored) const {
        const auto bare = [&](LabelValue LabelAlias::* side) {
            return std::ranges::find_if(aliases_,
                                        [&](const LabelAlias& one) { return one.name.empty() && one.*side == stored; });
        };
        if (const auto alias = bare(&LabelAlias::stored); alias != aliases_.end())
            return own_.empty() ? findLabel(known_, alias->value) : nullptr;
        const Label* label = bare(&LabelAlias::value) == aliases_.end() ? findLabel(known_, stored) : nullptr;
        return label != nullptr && (bareValuesHold_ || isUnnamed(*label)) ? label : nullptr;
    }

private:
    LabelScheme known_, own_;
    std::vector<LabelAlias> aliases_;
    bool bareValuesHold_ = true;
};

struct CaseLabel {
    Flattened flat;
    std::vector<LabelValue> held{}, unnamed{};  ///< In the dataset's values, and in the file's.
};

CaseLabel translated(Segmentation segmentation, const Translation& translation, const LabelScheme& scheme,
                     const fs::path& file) {
    std::vector<LabelValue> unnamed;
    for (Segment& segment : segmentation.segments) {
        const Label* label =
            segment.name.empty() ? translation.labelWith(segment.value) : translation.labelNamed(segment.name);
        if (label == nullptr && segment.name.empty()) {
            unnamed.push_back(segment.value);
            segment.name = placeholderName(segment.value);
        }
        if (label != nullptr) segment.name = label->name;
    }
    Flattened flat = namingFile(file, [&] { return flatten(segmentation, translation.known(), Overlap::Keep); });
    flat.labels.erase(flat.labels.begin() + std::ssize(scheme), flat.labels.begin() + std::ssize(translation.known()));
    std::vector<LabelValue> held = flat.outlined;
    return {std::move(flat), std::move(held), std::move(unnamed)};
}

// A lone file may be named after what it is about, and still hold several labels.
LabelScheme nameOfLoneMask(const NamedMask& mask, const std::vector<LabelValue>& values, const LabelScheme& scheme) {
    if (values.size() != 1 || (!isMaskValue(values[0]) && findLabel(scheme, values[0]) != nullptr)) return {};
    return {{mask.name, values[0]}};
}

CaseLabel readCaseLabel(const TrainingCase& item, const Image& on, const LabelScheme& scheme) {
    const fs::path& file = item.label;
    const auto read = [&](const fs::path& volume) { return readLabels(volume, on); };
    if (hasMasks(item) && item.legend.masks.size() > 1)
        return translated(readMasks(item.legend.masks, &on.grid, read), {item, scheme, {}}, scheme, file.parent_path());
    if (holdsSegments(file)) {
        const Translation translation(item, scheme, ownNamesOf(file));
        Segmentation segmentation = readCaseSegments(file, on);
        // The study may have renamed them since.
        for (std::size_t n = 0; n < translation.own().size() && wasSubmitted(file); ++n)
            segmentation.segments.at(n).name = translation.own()[n].name;
        return translated(std::move(segmentation), translation, scheme, file);
    }

    LabelMap mask = read(file);
    const std::vector<LabelValue> values = valuesIn(mask);
    const Translation translation(
        item, scheme, hasMasks(item) ? nameOfLoneMask(item.legend.masks[0], values, scheme) : ownNamesOf(file));
    if (!translation.changesNothing()) {
        Segmentation segmentation = namedSegmentsOf(mask, translation.own(), file);
        segmentation.notes.clear();  // The dataset may name what the file does not.
        mask = {};
        return translated(std::move(segmentation), translation, scheme, file);
    }
    CaseLabel found{{std::move(mask), scheme}, values, values};
    std::erase_if(found.unnamed, [&](LabelValue value) { return translation.labelWith(value) != nullptr; });
    return found;
}

std::string faultOfUnnamed(const std::vector<LabelValue>& values) {
    constexpr std::size_t mostListed = 40;
    std::string list;
    for (const LabelValue value : std::span(values).first(std::min(values.size(), mostListed)))
        list += std::format("{}{}", list.empty() ? "" : ", ", value);
    return std::format("holds values that the dataset's labels do not name: {}{}.", list,
                       values.size() > mostListed ? " and more" : "");
}

}  // namespace

Flattened readCaseLabels(const TrainingCase& item, const Image& on, const LabelScheme& scheme) {
    CaseLabel found = explainingFailures(item.label, [&] { return readCaseLabel(item, on, scheme); });
    if (!found.unnamed.empty()) found.flat.notes.push_back("It " + faultOfUnnamed(found.unnamed));
    return std::move(found.flat);
}

Flattened readWholeTruth(const TrainingCase& item, const Image& on, const LabelScheme& scheme) {
    CaseLabel found = explainingFailures(item.label, [&] { return readCaseLabel(item, on, scheme); });
    if (!found.unnamed.empty())
        throw UnnamedValue(item.label,
                           faultOfUnnamed(found.unnamed) + " Name each in the dataset's table, or correct the file.");
    for (const LabelValue value : found.held)
        if (findLabel(scheme, value) == nullptr && std::ranges::count(item.legend.removed, value) > 0 &&
            found.flat.overlapping.erase(value) == 0)
            std::ranges::replace(found.flat.mask.voxels, value, LabelValue{0});
    return std::move(found.flat);
}

Flattened readTruth(const TrainingCase& item, const Image& on, const LabelScheme& scheme) {
    Flattened truth = readWholeTruth(item, on, scheme);
    makeLearnable(truth);
    return truth;
}

LabelScheme withNestingIn(LabelScheme scheme, const std::vector<TrainingCase>& cases) {
    int looksLeft = 8;
    for (const TrainingCase& item : cases) try {
            if (!(hasMasks(item) && item.legend.masks.size() > 1) && !holdsSegments(item.label)) continue;
            if (looksLeft-- == 0) break;
            const Flattened truth = readWholeTruth(item, readGeometry(item.image), scheme);
            if (truth.overlapping.empty()) continue;
            for (const auto& [label, voxels] : truth.overlapping) scheme = withOverlapping(std::move(scheme), {label});
            scheme = withNestingOf(scheme, segmentsOf(truth.mask, scheme, truth.overlapping).segments);
        } catch (const Error&) {
            continue;  // Whoever reads this case reports it.
        }
    return scheme;
}

LabelScheme withNestingIn(const Dataset& dataset) {
    std::vector<TrainingCase> labelled;
    for (const DatasetCase& item : dataset.cases)
        if (!item.label.empty()) labelled.push_back(item.forTraining(false));
    return withNestingIn(dataset.labels, labelled);
}

bool keepsItsValues(const TrainingCase& item, const LabelScheme& scheme) try {
    return !hasMasks(item) && Translation(item, scheme, ownNamesOf(item.label)).changesNothing();
} catch (const Error&) {
    return false;
}

std::vector<fs::path> labelFilesOf(const TrainingCase& item) {
    if (!hasMasks(item)) return {item.label};
    std::vector<fs::path> files;
    files.reserve(item.legend.masks.size());
    for (const NamedMask& mask : item.legend.masks) files.push_back(mask.file);
    return files;
}

CaseFiles findCase(const std::filesystem::path& dataset, const std::string& id) {
    const Dataset listing = readDataset(dataset);
    for (const DatasetCase& item : listing.cases)
        if (item.id == id && !item.label.empty())
            return {item.image, item.label, listing.labels,
                    [labelled = item.forTraining(false), labels = listing.labels](const Image& image) {
                        return readTruth(labelled, image, labels);
                    }};
    throw Error(dataset, "no longer has the labelled case " + id + ".");
}

}  // namespace limn::io
