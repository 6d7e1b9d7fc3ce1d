#include "engine/learn/families/nnunet/exchange/TrainedFolder.h"

#include <algorithm>
#include <format>
#include <sstream>

#include "engine/core/Text.h"

namespace limn::learn::nnunet {

namespace fs = std::filesystem;

std::vector<fs::path> subfoldersOf(const fs::path& folder) {
    std::vector<fs::path> folders;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable))
        if (entry.is_directory(unreadable)) folders.push_back(entry.path());
    std::ranges::sort(folders);
    return folders;
}

bool TrainedFolder::isOne(const fs::path& folder) {
    return std::ranges::any_of(
        std::array{"plans.json", "plans.pkl", "fold_0/checkpoint_final.pth", "fold_all/checkpoint_final.pth"},
        [&](const char* name) {
            std::error_code unreadable;
            return fs::exists(folder / name, unreadable);
        });
}

Json TrainedFolder::json(const fs::path& name) const {
    if (!fs::exists(path / "plans.json") && fs::exists(path / "plans.pkl"))
        throw Error(path, "cannot be imported: it is a model of nnU-Net v1, and Limn runs those of v2.");
    const std::string text = readText(path / name);
    try {
        return parseJson(text, RepeatedKey::TakeLast);
    } catch (const Error& fault) {
        throw Error(path / name, fault.what());
    }
}

fs::path TrainedFolder::interactiveSettings() const {
    for (const char* name : {"inference_info.json", "inference_session_class.json"})
        if (fs::exists(path / name)) return name;
    return {};
}

std::string TrainedFolder::licence() const {
    if (fs::is_regular_file(path / "LICENSE")) {
        std::istringstream lines(readText(path / "LICENSE"));
        for (std::string line; std::getline(lines, line);)
            if (!trimmed(line).empty()) return trimmed(line);
    }
    if (!interactiveSettings().empty())
        return json("plans.json").value("dataset_name", "") == "Dataset225_nnInteractiveV2" ? "CC BY-NC-SA 4.0" : "";
    const Json dataset = json("dataset.json");
    for (const char* key : {"licence", "license"})
        if (dataset.contains(key) && dataset[key].is_string()) return dataset[key];
    return {};
}

std::vector<fs::path> TrainedFolder::checkpoints(const std::vector<int>& folds) const {
    constexpr const char* final = "checkpoint_final.pth";
    std::vector<fs::path> files;
    for (const int fold : folds)
        if (!fs::exists(files.emplace_back(path / std::format("fold_{}", fold) / final)))
            throw Error(files.back(), "does not exist.");
    if (!files.empty()) return files;
    for (const fs::path& fold : subfoldersOf(path))
        if (const std::string name = fold.filename();
            name.starts_with("fold_") && numberIn(name.substr(5)) && fs::exists(fold / final))
            files.push_back(fold / final);
    if (files.empty() && fs::exists(path / "fold_all" / final)) return {path / "fold_all" / final};
    if (files.empty())
        throw Error(path, std::format("has no fold with a {}. To import another checkpoint, name its file.", final));
    return files;
}

}  // namespace limn::learn::nnunet
