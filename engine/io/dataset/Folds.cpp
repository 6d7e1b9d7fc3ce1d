#include "engine/io/dataset/Folds.h"

#include <algorithm>
#include <format>
#include <map>

#include "engine/io/dataset/Split.h"
#include "engine/io/file/JsonFile.h"

namespace limn::io {
namespace {

Fold listedFold(const Json& listed, const Dataset& dataset, const std::filesystem::path& file) {
    Fold fold;
    std::map<std::string, std::string> trainedBy;  // A case of each patient.
    for (const bool validation : {false, true}) {
        const Json& ids = member(listed, validation ? "val" : "train");
        if (!ids.is_array() || ids.empty())
            throw Error(file, R"(is not a list of folds, each with "train" and "val".)");
        for (const Json& id : ids) {
            const auto item = std::ranges::find(dataset.cases, textOf(id), &DatasetCase::id);
            if (item == dataset.cases.end() || item->label.empty())
                throw Error(file, std::format(R"(names "{}", and the dataset has no such labelled case.)", textOf(id)));
            if (validation && trainedBy.contains(item->patient))
                throw Error(file, std::format(R"(trains on "{}" and validates on "{}", which are of one patient.)",
                                              trainedBy[item->patient], item->id));
            if (!validation) trainedBy[item->patient] = item->id;
            if (std::ranges::count(fold, item->id, &TrainingCase::id) == 0)
                fold.push_back(item->forTraining(validation));
        }
    }
    return fold;
}

std::vector<Fold> listedFolds(const Dataset& dataset, const std::filesystem::path& file) {
    requireKnownPatients(dataset);
    const Json all = readJsonFile(file);
    std::vector<Fold> folds;
    for (const Json& listed : all.is_array() && !all.empty() ? all : Json::array({Json::object()}))
        folds.push_back(listedFold(listed, dataset, file));
    return folds;
}

}  // namespace

std::vector<Fold> foldsOf(const Dataset& dataset, std::optional<int> count, const std::filesystem::path& splits) {
    if (const std::filesystem::path& file = splits.empty() && !count ? dataset.splits : splits; !file.empty()) {
        std::vector<Fold> folds = listedFolds(dataset, file);
        if (count && *count != std::ssize(folds))
            throw Error(file, std::format("has {} folds, and not {}. Leave --folds out.", folds.size(), *count));
        return folds;
    }
    std::vector<Fold> folds(count.value_or(5));
    const std::vector<int> foldOf = dealIntoFolds(splitCasesOf(dataset), static_cast<int>(folds.size()));
    for (int fold = 0; fold < std::ssize(folds); ++fold)
        for (std::size_t n = 0; n < foldOf.size(); ++n)
            if (foldOf[n] >= 0) folds[fold].push_back(dataset.cases[n].forTraining(foldOf[n] == fold));
    return folds;
}

}  // namespace limn::io
