#include "engine/core/engine/StudySession.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/StandardNames.h"

namespace limn {

StudySession::StudySession(std::shared_ptr<Study> study, const Services& services, Models& models, LabelEditor& labels,
                           CaseEditor& editor, StudyThreads& threads, const Publish& publish, const Defer& defer)
    : study_(std::move(study)),
      services_(services),
      models_(models),
      labels_(labels),
      editor_(editor),
      publish_(publish),
      worklist_(*study_, publish),
      learning_(*study_, models, services.trainer, publish, defer, [this] { worklist_.refreshAll(); }),
      thumbnailer_(*study_, worklist_, publish, {threads.thumbnails, defer}),
      preloader_(study_, worklist_, services.loadModel, publish, {threads.preloading, defer}),
      submitter_({threads.labelWriting, defer}, std::bind_front(&StudySession::takeIn, this)),
      reviewer_(*study_, services, labels, editor, publish, std::bind_front(&StudySession::takeIn, this)) {}

void StudySession::takeIn(const TrainingCase& submitted) {
    worklist_.refresh(submitted.id);
    if (!submitted.label.empty()) learning_.offer(submitted);
}

void StudySession::start(const OpenStudy& command, const std::function<void()>& leaveOther) {
    LabelScheme scheme = withLabels(study_->labels(), command.labels);
    Preloader::Preloaded first = readFirst(worklist_.toStartWith(command));
    scheme = withValuesOf(scheme, first.loaded->draft().layers());
    if (scheme != study_->labels()) study_->setLabels(scheme);

    leaveOther();
    labels_.open(study_, worklist_.folder(), scheme);
    worklist_.announce();
    learning_.rank();
    show(std::move(first), scheme, services_.preloadsNextCase);
}

void StudySession::reopen(const OpenStudy& command) {
    editor_.prepareToLeave(command.discardsHeldEdits);
    const LabelScheme scheme = withLabels(labels_.scheme(), command.labels);
    const bool withProposal = scheme == labels_.scheme() && takesPreloadedProposals();
    show(readFirst(worklist_.toStartWith(command), withProposal), scheme, services_.preloadsNextCase);
}

void StudySession::finish() {
    submitter_.finish();
    if (!submitter_.problem().empty())
        publish_(Notice{submitter_.problem() + " It is written when its study is next opened."});
}

void StudySession::handle(const OpenNextCase& /*command*/) {
    const std::vector<std::string> caseIds = worklist_.toDoAfter(editor_.open().id());
    editor_.prepareToLeave();
    show(readFirst(caseIds, takesPreloadedProposals()), labels_.scheme(), true);
}

RequestDone StudySession::proposeIfDue(const std::stop_token& movedOn) try {
    Preloader::Preloaded due = std::exchange(due_, {});
    if (!due.loaded || movedOn.stop_requested() || !due.loaded->isUntouched() ||
        worklist_.at(due.loaded->id()).state != CaseState::New || !models_.canPropose(labels_.scheme()))
        return {};
    if (!due.proposal.valid()) {
        preloader_.setSuspended(true);
        return editor_.propose([&](double /*share*/) {
            if (movedOn.stop_requested()) throw Error("The case is being left.");
        });
    }
    FirstProposal preloaded = due.proposal.get();
    models_.adoptEvidence(due.proposer.file, std::move(preloaded.evidence));
    RequestDone done = editor_.commit(std::move(preloaded.plan), EditSource::Proposal);
    if (due.proposer.name != learning_.liveModelName()) noteProposer(due.proposer.name);
    return done;
} catch (const std::exception& error) {
    if (!movedOn.stop_requested()) publish_(Notice{std::string("This case has no proposal. ") + error.what()});
    return {};
}

Preloader::Preloaded StudySession::readFirst(const std::vector<std::string>& caseIds, bool withProposal) {
    const auto read = [&](const std::string& caseId) -> Preloader::Preloaded {
        const std::shared_ptr<LoadedCase>& open = editor_.current();
        if (open && open->study() == study_.get() && open->id() == caseId && open->isWorthKeeping()) return {open};
        Preloader::Preloaded ready = preloader_.take(caseId, withProposal ? &labels_.scheme() : nullptr);
        if (!ready.loaded) ready.loaded = std::make_shared<LoadedCase>(caseId, study_->load(caseId), study_);
        return ready;
    };
    std::string firstFailure;
    for (const std::string& caseId : caseIds) {
        if (submitter_.isWriting(caseId)) submitter_.finish();
        if (submitter_.isWriting(caseId)) throw Error(submitter_.problem());
        try {
            Preloader::Preloaded ready = read(caseId);
            worklist_.setFailure(caseId, "");
            return ready;
        } catch (const Error& error) {
            if (firstFailure.empty()) firstFailure = error.what();
            if (caseIds.size() > 1 && worklist_.at(caseId).failure.empty())
                publish_(Notice{"The case \"" + caseId + "\" was skipped. " + error.what()});
            worklist_.setFailure(caseId, error.what());
        }
    }
    throw Error(firstFailure);
}

// On an empty mask, no other rule keeps anything.
bool StudySession::takesPreloadedProposals() const { return labels_.rule().mode != Overwrite::OneLabel; }

void StudySession::show(Preloader::Preloaded next, const LabelScheme& scheme, bool proposes) {
    editor_.show(next.loaded, scheme);
    due_ = proposes ? std::move(next) : Preloader::Preloaded{};
    learning_.caseOpened();
    worklist_.setOpenCase(editor_.open().id());
    const CaseSummary& shown = worklist_.at(editor_.open().id());
    if (!shown.standing.sentBack.empty()) publish_(Notice{"This case was sent back by " + shown.standing.sentBack});
    if (shown.state == CaseState::New && editor_.open().isUntouched()) importOutlines();
}

void StudySession::importOutlines() {
    const LabelScheme before = labels_.scheme();
    const std::vector<std::filesystem::path> files = study_->outlinesOf(editor_.open().id());
    for (const std::filesystem::path& file : files) try {
            editor_.handle(ImportSegmentation{file, Overlap::Keep, OtherLabels::Overlap});
            for (const Label& label : LabelScheme(labels_.scheme()))
                if (findLabel(before, label.value) == nullptr && isTarget(label))
                    labels_.handle(DescribeLabel{.label = label.name, .overlaps = true});
            editor_.followLabels();
        } catch (const Error& error) {
            publish_(Notice{std::string("Outlines that came with this series are not shown. ") + error.what()});
        }
    if (editor_.open().isUntouched()) return;
    worklist_.refresh(editor_.open().id());
    publish_(Notice{
        std::string("These outlines came with this series. Check them before you submit.") +
        (files.size() > 1 ? " Where its files have the same label, the newest is shown, and undo goes back." : "")});
}

RequestDone StudySession::handle(const Submit& command) {
    const std::shared_ptr<const LoadedCase> submitted = editor_.current();
    editor_.noteEffort(false);
    editor_.watch();
    watch();
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    const Submission submission{services_.annotator, now.time_since_epoch().count(), proposerOfOpenCase(),
                                correctionsOf(submitted->draft())};
    submitter_.promise(*submitted, submission);
    editor_.warnOfOutOfDate();
    noteNesting(submitted->draft().layers());
    RequestDone done{.changedShare = changedShareOf(submission.corrections)};
    editor_.storeEffort();
    const bool behind = command.openNext && services_.preloadsNextCase && folderProblem_.empty();
    if (!behind) writeLabel(*submitted);
    if (study_->summary(submitted->id()).standing.isShared && study_->info().isFirstReader)
        publish_(Notice{"Others have labelled \"" + submitted->id() + "\" too, so your label awaits a review."});
    if (!command.openNext) return done;

    std::string stayed;
    try {
        worklist_.refresh(submitted->id());
        handle(OpenNextCase{});
    } catch (const std::exception& error) {
        stayed = error.what();
    }
    if (behind && editor_.current() == submitted)
        writeLabel(*submitted);
    else if (behind)
        submitter_.writeBehind(submitted);
    if (!stayed.empty()) publish_(Notice{"The case is submitted. " + stayed});
    return done;
}

std::string StudySession::proposerOfOpenCase() const {
    const LoadedCase& open = editor_.open();
    const bool isProposed = std::ranges::count(open.draft().applied(), Edit::Origin::Proposal, &Edit::origin) > 0;
    const std::string proposer = isProposed ? study_->proposerOf(open.id()) : "";
    return proposer.empty() ? learning_.liveModelName() : proposer;
}

void StudySession::noteNesting(const LayeredMask& submitted) try {
    if (submitted.isAllShared()) return;
    const LabelScheme& scheme = labels_.scheme();
    LabelScheme nested =
        withNestingOf(scheme, segmentsOf(submitted.shared(), scheme, submitted.overlapping()).segments);
    if (nested != scheme) labels_.set(std::move(nested));
} catch (const Error&) {
    return;  // The next case will show it again.
}

void StudySession::noteProposer(const std::string& model) try {
    study_->setProposer(editor_.open().id(), model);
} catch (const Error&) {
    return;  // It is only a record, and must not cost the user the proposal.
}

void StudySession::writeLabel(const LoadedCase& promised) try {
    submitter_.write(promised);
} catch (const std::exception&) {
    worklist_.refresh(promised.id());
    throw;
}

SubmittedWork StudySession::submittedWork() {
    submitter_.finish();
    if (!submitter_.problem().empty()) throw Error(submitter_.problem());
    SubmittedWork work = study_->submittedWork();
    for (SubmittedCase& item : work.cases)
        if (item.summary.id == editor_.open().id() && !editor_.open().storageProblem().empty())
            item.summary.editedSinceSubmit = true;  // The study has not heard of edits that are held in memory.
    return work;
}

void StudySession::handle(const MarkAbsent& command) {
    const LabelValue value = labels_.valueOf(command.label);
    const std::string& caseId = editor_.open().id();
    if (command.absent) editor_.requireEmpty(command.label, "Erase it before you mark it absent.");
    storeNote("absent mark", caseId, [&] { editor_.markAbsent(value, command.absent); });
    if (const std::optional<TrainingCase> submitted = study_->trainingCase(caseId)) takeIn(*submitted);
}

void StudySession::handle(const RescanStudy& /*command*/) {
    submitter_.finish();
    study_->rescan();
    takeInNewCases();
}

void StudySession::handle(const AddVolumes& command) {
    submitter_.finish();
    const std::vector<std::string> refusals = study_->addVolumes(command.files);
    if (refusals.size() == 1 && command.files.size() == 1) throw Error(refusals.front());
    for (const std::string& refusal : refusals) publish_(Notice{refusal});
    takeInNewCases();
}

void StudySession::takeInNewCases() {
    worklist_.refreshAll();
    review();
    learning_.rank();
}

void StudySession::handle(const SetCaseOrder& command) {
    worklist_.setLeastSureFirst(command.leastSureFirst);
    learning_.rank();
}

void StudySession::handle(const SetLearning& command) {
    if (command.on && !study_->info().isFirstReader)
        throw Error("A study learns only where its first reader works, and from the agreed labels.");
    if (command.on) actOnReview(true);
    learning_.turn(command.on);
}

void StudySession::handle(const UseVersion& command) {
    learning_.useVersion(command.id);
    preloader_.forgetProposal();
    review();
}

void StudySession::handle(const ImportModel& command) {
    std::vector<std::string> notes;
    learning_.importModel(
        command,
        [&](const std::filesystem::path& out) { notes = services_.importModel(command.source, command.labels, out); },
        [&](LabelScheme scheme) { labels_.set(std::move(scheme)); });
    preloader_.forgetProposal();
    for (const std::string& note : notes) publish_(Notice{note});
    review();
}

void StudySession::noteEdit(EditSource source) {
    if (source != EditSource::User) learning_.keepLiveVersion();
    if (source == EditSource::Proposal) noteProposer(learning_.liveModelName());
    if (editor_.open().storageProblem().empty()) worklist_.refresh(editor_.open().id());
}

void StudySession::noteRedefinedLabels() {
    preloader_.drop();  // Its values were given under the old names.
    learning_.restart();
}

void StudySession::setSuspended(bool learning, bool preloader) {
    learning_.setSuspended(learning);
    preloader_.setSuspended(preloader);
}

void StudySession::preloadNextCase() {
    if (services_.preloadsNextCase) preloader_.follow(editor_.open(), learning_.nextModel(), labels_.scheme());
}

const std::string& StudySession::storageProblem() const {
    return submitter_.problem().empty() ? folderProblem_ : submitter_.problem();
}

void StudySession::watch() {
    try {
        study_->requireWritable();
        folderProblem_.clear();
    } catch (const Error& error) {
        folderProblem_ = error.what();
    }
    submitter_.retry();
    review();
}

void StudySession::review() {
    try {
        actOnReview(false);
    } catch (const Error&) {
        return;
    }
}

void StudySession::actOnReview(bool aboutToLearn) {
    StudyNews news = study_->review(learning_.trainedOn(aboutToLearn));
    for (std::string& notice : news.notices) publish_(Notice{std::move(notice)});
    if (news.changesLabels) labels_.set(study_->labels());
    if (!news.renamed.empty()) {
        preloader_.drop();
        if (const std::string caseId = editor_.open().id(); news.renamed.contains(caseId))
            handle(OpenCase{news.renamed[caseId]});
        study_->rescan();  // A former name is listed for as long as its case is loaded.
    }
    if (news.changesCases || news.changesTraining) worklist_.refreshAll();
    if (news.changesTraining) learning_.restart();
}

}  // namespace limn
