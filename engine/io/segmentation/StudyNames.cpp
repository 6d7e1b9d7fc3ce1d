#include "engine/io/segmentation/StudyNames.h"

#include <algorithm>
#include <format>

#include "engine/io/file/Folders.h"
#include "engine/io/store/StudyStore.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Null if the file is in no study's folder of submitted labels.
std::unique_ptr<const StudyStore> storeAround(const fs::path& label) {
    std::error_code missing;
    const fs::path folder = fs::absolute(label).lexically_normal().parent_path();
    const fs::path above = folder.parent_path().parent_path();
    if (folder != finalLabelsIn(above)) return nullptr;
    // A read-only study's labels lie beside its store.
    if (fs::exists(above / storeFileName, missing)) return StudyStore::openFolderToRead(above);
    return StudyStore::openToRead(fs::weakly_canonical(above, missing));
}

}  // namespace

LabelScheme namesInStudy(const fs::path& label, LabelScheme names) {
    const auto store = names.empty() ? nullptr : storeAround(label);
    if (!store) return names;
    const LabelScheme former = store->formerNames(), present = store->labels();
    for (Label& own : names) {
        const auto isOwn = [&](const Label& old) { return old.value == own.value && sameName(old.name, own.name); };
        if (std::ranges::any_of(former, isOwn)) {
            const Label* now = findLabel(present, own.value);
            own.name = now != nullptr ? now->name : std::format("label {}", own.value);
        } else if (const Label* old = findLabel(former, own.name); old != nullptr && !findLabel(present, own.name)) {
            // A file from another copy of the study may have had another value for it.
            if (const Label* now = findLabel(present, old->value)) own.name = now->name;
        }
    }
    return names;
}

LabelScheme labelsOfStudyAround(const fs::path& label) {
    const auto store = storeAround(label);
    return store ? store->labels() : LabelScheme();
}

}  // namespace limn::io
