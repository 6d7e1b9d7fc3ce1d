#include "engine/io/segmentation/ImpliedNames.h"

#include <algorithm>
#include <set>

#include "engine/core/Text.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// As in lung_001, which is a case of the lung dataset, whatever is outlined in it. Not so rib_3 or PTV_70.
bool isNumberedCase(const std::string& subject) {
    const std::size_t split = subject.find_first_of("_- ");
    static const std::set<std::string> numbered{"ctv",    "cyst", "gtv", "itv",   "lesion",  "metastasis",
                                                "nodule", "ptv",  "rib", "tooth", "vertebra"};
    return split != std::string::npos && numberIn(subject.substr(split + 1)).has_value() &&
           !numbered.contains(lowerCase(subject.substr(0, split)));
}

LabelScheme nameOfMask(const std::string& subject, LabelValue value, const Destination& destination) {
    const LabelScheme& labels = destination.labels;
    if (findLabel(labels, subject) == nullptr && isNumberedCase(subject)) return {};
    if (const Label* known = labelNamedBy(subject, labels)) return {{known->name, value}};
    const Label* holder = findLabel(labels, value);
    const bool holderMayBeMeant = destination.givenForFile && holder != nullptr && !namesAnatomy(holder->name);
    if (isMaskValue(value) && namesAnatomy(subject) && !holderMayBeMeant) return {{subject, value}};
    return {};
}

}  // namespace

const Label* labelCutInto(const fs::path& mask, const std::string& subject, const LabelScheme& own) {
    const Label* named = subject.empty() ? nullptr : labelNamedBy(subject, own);
    if (named == nullptr) return nullptr;
    const LabelMap voxels = readLabelsAsStored(mask);
    const std::vector<LabelValue> values = valuesIn(voxels);
    const bool isCut = values.size() == 1 && isMaskValue(values[0]) && values[0] != named->value &&
                       originOfHeader(mask, voxels) != HeaderOrigin::Limn;
    return isCut ? named : nullptr;
}

LabelScheme namesFor(const fs::path& label, const std::vector<LabelValue>& values, const Destination& destination) {
    const std::string subject = values.size() == 1 ? subjectOf(label, destination.image) : "";
    if (LabelScheme own = ownNamesOf(label); !own.empty()) {
        const Label* cut = labelCutInto(label, subject, own);
        return cut != nullptr ? LabelScheme{{cut->name, values[0], cut->colour}} : own;
    }
    LabelScheme around = wasSubmitted(label) ? labelsOfStudyAround(label) : LabelScheme();
    if (around.empty()) around = labelsOfDatasetAround(label);
    std::erase_if(around, isUnnamed);
    const auto isKnown = [&](const Label& listed) { return findLabel(destination.labels, listed.name) != nullptr; };
    if (!around.empty())
        return !destination.givenForFile || destination.labels.empty() || std::ranges::any_of(around, isKnown)
                   ? around
                   : LabelScheme();
    return subject.empty() ? LabelScheme() : nameOfMask(subject, values[0], destination);
}

}  // namespace limn::io
