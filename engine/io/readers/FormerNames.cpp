#include "engine/io/readers/FormerNames.h"

#include "engine/core/Error.h"

namespace limn::io {

std::unique_ptr<const StudyStore> peekAtStore(const std::filesystem::path& folder) try {
    return StudyStore::openFolderToRead(folder, Database::Access::Peek);
} catch (const Error&) {
    return nullptr;
}

FormerNames::FormerNames(const StudyStore* store) {
    if (store == nullptr) return;
    try {
        const LabelScheme now = store->labels();
        for (const Label& was : store->formerNames())
            if (const Label* is = findLabel(now, was.value); is != nullptr && findLabel(now, was.name) == nullptr)
                byKey_[nameKey(was.name)] = is->name;
    } catch (const Error&) {
        return;
    }
}

std::string FormerNames::current(const std::string& name) const {
    const auto found = byKey_.find(nameKey(name));
    return found != byKey_.end() ? found->second : name;
}

Reading FormerNames::current(Reading reading) const {
    for (Segment& segment : reading.labels.segments) segment.name = current(segment.name);
    for (std::string& name : reading.event.absent) name = current(name);
    return reading;
}

}  // namespace limn::io
