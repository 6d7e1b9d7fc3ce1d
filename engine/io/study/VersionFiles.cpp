#include "engine/io/study/VersionFiles.h"

#include <map>
#include <regex>

namespace limn::io {

int recoverVersions(StudyStore& store, const std::filesystem::path& folder) {
    static const std::regex named(R"(v([1-9]\d{0,8})\.safetensors)");
    std::map<int, ModelVersion> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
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
        for (const auto& [id, version] : found) store.putVersion(version);
    });
    return static_cast<int>(found.size());
}

}  // namespace limn::io
