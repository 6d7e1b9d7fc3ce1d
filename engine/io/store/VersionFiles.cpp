#include "engine/io/store/VersionFiles.h"

#include <algorithm>
#include <format>
#include <map>
#include <regex>

#include "engine/core/platform/Permissions.h"
#include "engine/io/store/StoreFolder.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Returns how many there were.
int addUnknownVersions(StudyStore& store) {
    static const std::regex named(R"(v([1-9]\d{0,8})\.safetensors)");
    std::map<int, ModelVersion> found;
    for (const auto& entry : fs::directory_iterator(versionFolderOf(store))) {
        const std::string name = entry.path().filename();
        if (std::smatch parts; std::regex_match(name, parts, named) && entry.is_regular_file()) {
            const int id = std::stoi(parts[1]);
            found[id] = {.id = id,
                         .file = name,
                         .reason = "Its file was found, but the study's store had no record of it.",
                         .bytes = entry.file_size(),
                         .recovered = true};
        }
    }
    const std::vector<ModelVersion> known = store.versions();
    for (const ModelVersion& version : known) found.erase(version.id);
    if (found.empty()) return 0;
    found.rbegin()->second.promoted = found.rbegin()->second.provisional = known.empty();
    store.transaction([&] {
        for (const auto& entry : found) store.putVersion(entry.second);
    });
    return static_cast<int>(found.size());
}

}  // namespace

fs::path versionFolderOf(const StudyStore& store) { return store.folder() / versionFolderName; }

std::vector<ModelVersion> versionsWithFiles(const StudyStore& store) {
    std::vector<ModelVersion> all = store.versions();
    for (ModelVersion& version : all) version.file = versionFolderOf(store) / version.file;
    return all;
}

void storeVersions(StudyStore& store, const std::vector<ModelVersion>& versions) {
    store.transaction([&] {
        for (ModelVersion stored : versions) {
            // By name alone where possible, so that the study can be moved.
            if (stored.file.parent_path() == versionFolderOf(store)) stored.file = stored.file.filename();
            store.putVersion(stored);
        }
    });
}

void deleteVersion(StudyStore& store, int id) {
    const auto all = versionsWithFiles(store);
    const auto version = std::ranges::find(all, id, &ModelVersion::id);
    if (version == all.end()) return;
    store.removeVersion(id);
    std::error_code alreadyGone;
    if (version->file.parent_path() == versionFolderOf(store)) fs::remove(version->file, alreadyGone);
}

std::string recoverVersions(StudyStore& store) {
    const bool wasLost = store.isNew() && fs::exists(versionFolderOf(store));
    makeFolders(versionFolderOf(store));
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
