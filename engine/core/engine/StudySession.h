#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/engine/CaseEditor.h"
#include "engine/core/engine/Reviewer.h"
#include "engine/core/learning/Learning.h"
#include "engine/core/worklist/Preloader.h"
#include "engine/core/worklist/Submitter.h"
#include "engine/core/worklist/Thumbnailer.h"

namespace limn {

/// An open study, and the way through it: open a case, submit it, offer it to learning, open the next.
/// Whatever works on the study is a member, and ends with it.
class StudySession {
public:
    /// Until `start`, this leaves the editors and the models alone, so another study may still be open.
    StudySession(std::shared_ptr<Study> study, const Services& services, Models& models, LabelEditor& labels,
                 CaseEditor& editor, StudyThreads& threads, const Publish& publish, const Defer& defer);

    /// Reads the first case and stores the command's labels, either of which may fail. Then it calls `leaveOther`,
    /// and shows that case.
    void start(const OpenStudy& command, const std::function<void()>& leaveOther);
    /// The same command for this study, which stays open with its trainer running.
    void reopen(const OpenStudy& command);
    /// Ends each command that opens a case: gives it its proposal if it is new, unless `movedOn` cuts that short.
    [[nodiscard]] RequestDone proposeIfDue(const std::stop_token& movedOn);
    /// Waits for a label that is being written.
    void finish();

    [[nodiscard]] Worklist& worklist() { return worklist_; }
    [[nodiscard]] Reviewer& reviewer() { return reviewer_; }
    [[nodiscard]] Thumbnailer& thumbnailer() { return thumbnailer_; }
    [[nodiscard]] const LearningChanged& learningStatus() const { return learning_.status(); }
    /// Why the study cannot be written; empty if it can.
    [[nodiscard]] const std::string& storageProblem() const;
    [[nodiscard]] SubmittedWork submittedWork();

    void noteEdit(EditSource source);
    void noteRedefinedLabels();
    /// Gives the cores to a command, or back. A case that opens may itself wait for the preloader, so that is a choice.
    void setSuspended(bool learning, bool preloader);
    void preloadNextCase();
    /// Looks whether the study can be written, tries again to write a label, and reviews.
    void watch();
    /// Acts on what the study has found out by itself. If that cannot be stored, the next review tries again.
    void review();

    void handle(const OpenCase& command) { reopen({.folder = worklist_.folder(), .caseId = command.caseId}); }
    void handle(const OpenNextCase& command);
    RequestDone handle(const Submit& command);
    void handle(const MarkAbsent& command);
    void handle(const RescanStudy& command);
    void handle(const AddVolumes& command);
    void handle(const SetCaseOrder& command);
    void handle(const SetLearning& command);
    void handle(const UseVersion& command);
    void handle(const ImportModel& command);

private:
    /// Throws the first failure if none of the cases opens.
    [[nodiscard]] Preloader::Preloaded readFirst(const std::vector<std::string>& caseIds, bool withProposal = false);
    [[nodiscard]] bool takesPreloadedProposals() const;
    void show(Preloader::Preloaded next, const LabelScheme& scheme, bool proposes);
    /// Or else the model that is at hand.
    [[nodiscard]] std::string proposerOfOpenCase() const;
    void noteNesting(const LayeredMask& submitted);
    void noteProposer(const std::string& model);
    void writeLabel(const LoadedCase& promised);
    void takeIn(const TrainingCase& submitted);
    void importOutlines();
    void takeInNewCases();
    void actOnReview(bool aboutToLearn);

    std::shared_ptr<Study> study_;
    const Services& services_;
    Models& models_;
    LabelEditor& labels_;
    CaseEditor& editor_;
    Publish publish_;

    Worklist worklist_;
    Learning learning_;
    Thumbnailer thumbnailer_;
    Preloader preloader_;
    Submitter submitter_;
    Reviewer reviewer_;
    Preloader::Preloaded due_;  ///< The case that has just been shown, if it may get a proposal.
    std::string folderProblem_;
};

}  // namespace limn
