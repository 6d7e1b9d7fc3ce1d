#include "engine/io/store/StudyStore.h"

#include <algorithm>
#include <format>
#include <regex>

#include "engine/core/platform/Permissions.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Returns how many there were.
int addUnknownVersions(StudyStore& store) {
    static const std::regex named(R"(v([1-9]\d{0,8})\.safetensors)");
    std::vector<ModelVersion> found;
    for (const auto& entry : fs::directory_iterator(store.versionFolder())) {
        const std::string name = entry.path().filename();
        if (std::smatch parts; std::regex_match(name, parts, named) && entry.is_regular_file())
            found.push_back({.id = std::stoi(parts[1]),
                             .file = name,
                             .reason = "Its file was found, but the study's store had no record of it.",
                             .bytes = entry.file_size(),
                             .recovered = true});
    }
    const std::vector<ModelVersion> known = store.versions();
    std::erase_if(found,
                  [&](const ModelVersion& one) { return std::ranges::count(known, one.id, &ModelVersion::id) > 0; });
    if (found.empty()) return 0;
    ModelVersion& newest = *std::ranges::max_element(found, {}, &ModelVersion::id);
    newest.promoted = newest.provisional = known.empty();
    store.putVersions(found);
    return static_cast<int>(found.size());
}

}  // namespace

std::string recoverVersions(StudyStore& store) {
    const bool wasLost = store.isNew() && fs::exists(store.versionFolder());
    makeFolders(store.versionFolder());
    const int found = addUnknownVersions(store);
    const std::string file = (store.folder() / storeFileName).string();
    if (wasLost)
        return std::format(
            "{}: was missing or empty, so the study's drafts, notes and scores are gone. It goes on from its submitted "
            "labels and {} version(s) of its model.",
            file, found);
    if (found <= 1) return {};  // A trainer that was stopped may leave one.
    return std::format(
        "{}: did not know {} version(s) of the model in its folder. They are kept, without their scores.", file, found);
}

}  // namespace limn::io
