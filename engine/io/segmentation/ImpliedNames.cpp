#include "engine/io/segmentation/ImpliedNames.h"

#include <algorithm>

#include "engine/core/volume/Scheme.h"
#include "engine/io/Text.h"
#include "engine/io/segmentation/MaskNames.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/study/StoredFacts.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// As in lung_001, which is a case of the lung dataset, whatever is outlined in it.
bool isNumberedCase(const std::string& subject) {
    const std::size_t split = subject.find_first_of("_- ");
    return split != std::string::npos && numberIn(subject.substr(split + 1)).has_value();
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

LabelScheme namesFor(const fs::path& label, const std::vector<LabelValue>& values, const Destination& destination) {
    const std::string subject = values.size() == 1 ? subjectOf(label, destination.image) : "";
    if (LabelScheme own = ownNamesOf(label); !own.empty()) {
        // nibabel copies the whole header into a mask that a script has cut from a label map.
        const Label* cut = subject.empty() || wasSavedByLimn(label) ? nullptr : findLabel(own, subject);
        return cut != nullptr && isMaskValue(values[0]) ? LabelScheme{{cut->name, values[0], cut->colour}} : own;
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
