#pragma once

#include <QObject>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/engine/Engine.h"
#include "render/case/ShownCase.h"
#include "ui/state/Signal.h"

namespace limn::ui {

/// The window's only way to the engine: what the engine has told it, and what the engine has still to answer.
class Session {
public:
    using Clock = std::chrono::steady_clock;
    using Finished = std::function<void(bool succeeded)>;
    using Refused = std::function<void(const std::string& cause)>;

    explicit Session(Services services);

    /// Refuses a command for the open case unless `acceptsEdits`: it could land on a case that it was not meant for.
    /// If it fails only because it would destroy work, `refused` hears why in place of `failed`, and can ask the user.
    bool send(Command command, Finished finished = {}, Refused refused = {});
    [[nodiscard]] bool acceptsEdits() const { return shown_ && seen_ && !changingCase(); }
    /// The views call this once the user has had the open case before their eyes.
    void markSeen();

    [[nodiscard]] const std::optional<StudyInfo>& study() const { return study_.study; }
    [[nodiscard]] const std::vector<CaseSummary>& cases() const { return study_.cases; }
    /// The open one. Null outside a study.
    [[nodiscard]] const CaseSummary* summary() const;
    [[nodiscard]] const LabelScheme& labels() const { return labels_; }
    [[nodiscard]] const std::string& caseId() const { return caseId_; }
    /// Null while nothing is open.
    [[nodiscard]] std::shared_ptr<const render::ShownCase> shown() const { return shown_; }
    [[nodiscard]] const DraftChanged& draft() const { return draft_; }
    [[nodiscard]] const LearningChanged& learning() const { return learning_; }
    /// Null if it is not kept.
    [[nodiscard]] const ModelVersion* version(int id) const;
    /// The version that is live, or will be at the next case. Null if there is none.
    [[nodiscard]] const ModelVersion* newestPromoted() const { return learning_.newestPromoted(); }
    /// The case's prompts, then those that still wait for the engine, which have no id.
    [[nodiscard]] std::vector<Prompt> prompts() const;

    [[nodiscard]] bool changingCase() const;
    [[nodiscard]] bool idle() const { return pending_.empty(); }
    /// What the engine is doing, in a few words; empty if nothing worth saying.
    [[nodiscard]] std::string activity() const;
    /// Whether every edit that was made is on disk.
    [[nodiscard]] bool stored() const;
    /// Of the request that was last done.
    [[nodiscard]] const RequestDone& lastReply() const { return lastReply_; }

    Setting<std::string> storageProblem;  ///< Why the study cannot be written. Empty if it can.
    Setting<std::string> sourceProblem;   ///< How the open image has changed on disk. Empty if it has not.
    Setting<std::string> readyCase;       ///< The one that is preloaded.
    Setting<std::vector<UnsurePlace>> unsurePlaces;
    Setting<Markups> markups;

    Signal<> studyChanged, labelsChanged, learningChanged, promptsChanged;
    Signal<> leavingCase;  ///< The last chance to send something to the open case.
    Signal<> caseOpened;
    Signal<> progressed;  ///< A request was sent or answered, or what may be sent has changed.
    Signal<const Box&, const std::vector<LabelValue>&> maskChanged;
    Signal<const EpochReport&> epochFinished;
    Signal<const ThumbnailReady&> thumbnailReady;
    Signal<const FusionLoaded&> fusionLoaded;
    Signal<const SeriesListed&> seriesListed;
    Signal<const RegistrationProgressed&> registrationProgressed;
    Signal<const FollowedUp&> followedUp;
    Signal<const HistoryListed&> historyListed;
    Signal<const Reviewed&> reviewed;
    Signal<const AgreementMeasured&> agreementMeasured;
    Signal<const Measured&> measured;
    Signal<const UptakeFound&> uptakeFound;
    Signal<const ExportProgressed&> exportProgressed;
    Signal<Clock::time_point> promptAnswered;  ///< With the time at which it was made.
    Signal<const std::string&> noticed, failed;

private:
    struct Request {
        Clock::time_point sent;
        Traits traits;  ///< Those of a proposal, once it has opened a case.
        bool editsMask = false;
        std::optional<Prompt> prompt;
        Finished finished;
        Refused refused;
    };

    /// From the engine's thread to the window's, in order. A case that opens is first made ready to draw.
    void pass(Event event);
    void receive(const Event& event, const std::shared_ptr<render::ShownCase>& shown);
    void open(const CaseOpened& opened, std::shared_ptr<render::ShownCase> shown);
    void finish(bool succeeded);

    StudyChanged study_;
    LabelScheme labels_;
    std::string caseId_;
    std::shared_ptr<render::ShownCase> shown_;
    bool seen_ = false;
    DraftChanged draft_;
    LearningChanged learning_;
    RequestDone lastReply_;
    std::deque<Request> pending_;  ///< The engine answers in order, so events belong to the first.
    QObject windowThread_;
    Engine engine_;  ///< Last, so that its thread has ended before the rest goes.
};

}  // namespace limn::ui
