#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "engine/core/platform/FileWatch.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/store/StudyStore.h"

namespace limn::io {

/// Keeps an open study's stored split true to all that is known of its patients and its models.
class StudySplit {
public:
    /// Of the patients. While the study has a teacher, only these can come to be held out.
    static constexpr double untaughtShare = 0.2;

    /// `news` hears of the cases that stop being held out.
    StudySplit(Dataset& dataset, StudyStore& store, StudyNews& news) : dataset_(dataset), store_(store), news_(news) {}

    /// Stores what extendSplit decides. The case `submitted` counts as labelled.
    void settle(const std::string& submitted = {});
    void settleIfNeeded() {
        if (!isSettled_) settle();
    }
    void noteTrainedOn(const std::set<std::string>& scans);
    /// More is known of some case's image.
    void unsettle() { isSettled_ = false; }

    /// Whether `patients.csv` has been made, changed or removed since the last takePatients.
    [[nodiscard]] bool tableHasChanged();
    /// From a newer listing of the study, or from its own.
    void takePatients(const Dataset& listed);

private:
    Dataset& dataset_;
    StudyStore& store_;
    StudyNews& news_;
    std::set<std::string> trainedOn_;
    bool isSettled_ = false;
    FileWatch folderWatch_;
    std::filesystem::path table_;
    std::string tableStamp_;
};

}  // namespace limn::io
