#pragma once

#include <deque>

#include "engine/core/segmenter/Segmenter.h"
#include "engine/learn/training/TrainingJob.h"

namespace limn::app {

/// Has a model label a job's unlabelled cases, for the job to learn from. Its labels lie in the user's cache, apart
/// from anybody's own, and no such case is ever held out.
class Teacher {
public:
    /// Leaves out the cases that are marked for validation. Throws Error if the model knows none of the job's labels.
    Teacher(const std::filesystem::path& model, const std::vector<TrainingCase>& unlabelled,
            const learn::TrainingJob& job);

    [[nodiscard]] std::size_t casesLeft() const { return waiting_.size(); }
    /// Whether the next was labelled in an earlier run, and so takes no time.
    [[nodiscard]] bool knowsNext() const;
    /// Nothing, after a warning, for a case that it cannot label.
    [[nodiscard]] std::optional<TrainingCase> teachNext(const Progress& progress);
    /// For a case that a person has labelled since.
    void forget(const std::string& caseId);

private:
    [[nodiscard]] std::filesystem::path labelFileOf(const TrainingCase& item) const;

    std::filesystem::path file_;
    ModelInfo info_;
    std::string description_;  ///< The same weights propose otherwise under other settings.
    LabelScheme labels_;
    std::vector<std::string> channelNames_;
    learn::Device device_;
    learn::Notify warn_;
    std::vector<LabelValue> known_;  ///< Of the job's labels.
    std::deque<TrainingCase> waiting_;
    std::unique_ptr<Segmenter> model_;
};

}  // namespace limn::app
