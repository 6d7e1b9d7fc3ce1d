#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "engine/core/study/LoadedCase.h"
#include "engine/core/worklist/BackgroundJobs.h"

namespace limn {

/// Submits in two steps. The study first promises that the case is done, and its label is then written, at once or
/// while the user works on the next case. If a kill comes between, the promise is kept when the study next opens.
class Submitter {
public:
    /// `written` is called for each label that is written.
    Submitter(BackgroundJobs jobs, std::function<void(const TrainingCase&)> written)
        : jobs_(std::move(jobs)), written_(std::move(written)) {}

    /// Throws Error if the case cannot be submitted as it is.
    void promise(const LoadedCase& done, const Submission& submission);
    /// If it throws, the promise is withdrawn.
    void write(const LoadedCase& promised);
    /// Nobody may edit the case any more.
    void writeBehind(std::shared_ptr<const LoadedCase> promised);

    [[nodiscard]] bool isWriting(const std::string& caseId) const { return behind_ && behind_->id() == caseId; }
    /// Why the last try to write behind failed, for the user; empty if it did not.
    [[nodiscard]] const std::string& problem() const { return problem_; }
    /// Starts another try, if the last one failed.
    void retry();
    /// Waits for a try. Whether it failed shows in `problem`.
    void finish();

private:
    void collect();

    BackgroundJobs jobs_;
    std::function<void(const TrainingCase&)> written_;
    std::shared_ptr<const LoadedCase> behind_;
    std::future<TrainingCase> writing_;
    std::string problem_;
};

/// Writes the labels that were promised and never written. A Notice names each that cannot be.
void keepPromises(Study& study, const Publish& publish);

}  // namespace limn
