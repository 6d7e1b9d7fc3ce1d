#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <stop_token>
#include <string>

#include "engine/core/learning/Learning.h"
#include "engine/core/study/LoadedCase.h"
#include "engine/core/worklist/BackgroundJobs.h"
#include "engine/core/worklist/Worklist.h"

namespace limn {

/// Gets the next case ready in the background: read, checked, and proposed by a model of its own. It stores nothing.
class Preloader {
public:
    using NamedModel = Learning::NamedModel;
    struct Preloaded {
        std::shared_ptr<LoadedCase> loaded{};
        std::future<FirstProposal> proposal{};  ///< Not valid if there is none. It may be under way yet, and may throw.
        NamedModel proposer{};                  ///< It need not be the newest.
    };

    Preloader(std::shared_ptr<Study> study, Worklist& worklist, Models::Loader loadModel, Publish publish,
              BackgroundJobs jobs);
    ~Preloader() { drop(); }
    Preloader(const Preloader&) = delete;
    Preloader& operator=(const Preloader&) = delete;

    /// Takes up the case after the open one, if there is room for it. It is cheap if nothing has changed.
    /// The proposal of an older model stays until that of a newer is ready.
    void follow(const LoadedCase& open, NamedModel model, const LabelScheme& labels);
    void drop();
    void forgetProposal();
    /// Holds a proposal back between two of its windows, while a click has the cores.
    void setSuspended(bool suspended);

    /// Waits until the case is read. Empty if it is not the next, if it did not open, or if its files have changed.
    /// It has a proposal only if `labels` is given, and is what that was made for.
    [[nodiscard]] Preloaded take(const std::string& caseId, const LabelScheme* labels);

private:
    struct Proposal {
        NamedModel model{};
        std::future<FirstProposal> plan{};
        std::stop_source stop{};
    };

    void advance();
    void startProposal();

    std::shared_ptr<Study> study_;
    Worklist& worklist_;
    Models::Loader loadModel_;
    Publish publish_;
    BackgroundJobs jobs_;

    std::string caseId_;
    NamedModel model_;
    LabelScheme labels_;
    std::stop_source stopLoading_;
    std::future<std::shared_ptr<LoadedCase>> loading_;
    std::shared_ptr<LoadedCase> loaded_;
    Proposal proposing_, proposed_;
    bool announced_ = false;
    std::shared_ptr<std::atomic<bool>> suspended_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace limn
