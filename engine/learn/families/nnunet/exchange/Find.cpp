#include "engine/learn/families/nnunet/exchange/Exchange.h"

#include <algorithm>

#include "engine/core/platform/Process.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/learn/families/nnunet/exchange/DatasetFile.h"
#include "engine/learn/families/nnunet/exchange/Tasks.h"
#include "engine/learn/families/nnunet/exchange/TrainedFolder.h"

namespace limn::learn::nnunet {
namespace {

namespace fs = std::filesystem;

fs::path variableOr(const std::string& value, const fs::path& otherwise) {
    return value.empty() ? otherwise : fs::path(value);
}

fs::path weightsOfTotalSegmentator() {
    return variableOr(
        environmentVariable("TOTALSEG_WEIGHTS_PATH"),
        variableOr(environmentVariable("TOTALSEG_HOME_DIR"), homeFolder() / ".totalsegmentator") / "nnunet/results");
}

/// As deep as TotalSegmentator's lie in its home. The search ends early in a large tree.
void addTrainedFolders(const fs::path& folder, int depth, int& visitsLeft, std::vector<fs::path>& found) {
    if (TrainedFolder::isOne(folder))
        return found.push_back(fs::weakly_canonical(fs::absolute(folder) / "plans.json").parent_path());
    for (const fs::path& inner : depth < 4 ? subfoldersOf(folder) : std::vector<fs::path>())
        if (--visitsLeft > 0) addTrainedFolders(inner, depth + 1, visitsLeft, found);
}

void describeFound(const TrainedFolder& trained, FoundModel& found) {
    const fs::path root = trained.path.parent_path().parent_path();
    std::error_code missing;
    if (const Task* task = taskOf(trained.path)) {
        found = {"TotalSegmentator", task->name, trained.path, licenceOfTasks, task->labels};
        found.folder = partsBeside(trained.path, *task).front();
    } else if (fs::equivalent(root, weightsOfTotalSegmentator(), missing) ||
               root.string().ends_with(".totalsegmentator/nnunet/results")) {
        found = {"TotalSegmentator", trained.path.parent_path().filename(), trained.path};
        throw Error(trained.path.parent_path(),
                    "is a task of TotalSegmentator's that Limn does not run. It runs total, total_v3, total_mr, body "
                    "and body_mr.");
    } else if (!trained.interactiveSettings().empty()) {
        found = {"nnInteractive", trained.path.filename(), trained.path, trained.licence()};
    } else {
        Model model{};
        blaming(trained.path / "dataset.json", [&] { readLabels(trained.json("dataset.json"), model); });
        for (const Label& label : model.info.labels) found.labels.push_back(label.name);
        found.licence = trained.licence();
    }
}

}  // namespace

std::vector<FoundModel> findModels(const fs::path& folder, const TextReader& readText) {
    const std::vector<fs::path> usual{
        environmentVariable("nnUNet_results"), weightsOfTotalSegmentator(),
        variableOr(environmentVariable("NNINTERACTIVE_MODEL_DIR"), homeFolder() / ".nninteractive")};
    std::vector<fs::path> folders;
    for (const fs::path& root : folder.empty() ? usual : std::vector{folder})
        if (int visitsLeft = 5000; !root.empty()) addTrainedFolders(root, 0, visitsLeft, folders);

    std::vector<FoundModel> all;
    for (const fs::path& path : folders) {
        FoundModel found{"nnU-Net", path.parent_path().filename() / path.filename(), path};
        try {
            describeFound({path, readText}, found);
        } catch (const std::exception& fault) {
            found.problem = fault.what();
        }
        const auto isSame = [&](const FoundModel& other) {
            return other.folder == found.folder || (!found.problem.empty() && other.problem == found.problem);
        };
        if (std::ranges::none_of(all, isSame)) all.push_back(std::move(found));
    }
    return all;
}

}  // namespace limn::learn::nnunet
