#include <chrono>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/engine/Workspace.h"

namespace limn {
namespace {

// One that cannot be withdrawn is kept when the study next opens.
void withdrawIfPossible(Study& study, const std::string& caseId) {
    try {
        study.withdrawPromise(caseId);
    } catch (const Error&) {
        return;
    }
}

}  // namespace

void Workspace::handle(const Submit& command) {
    Study& into = study();
    std::shared_ptr<const Editor> submitted = editor_;
    watch();
    if (submitted->imageWatch().changed())
        throw Error("The image of \"" + submitted->caseId() +
                    "\" has changed on disk, so this label may not fit it. Open the case again before you submit.");
    labelWriter_.finish();
    for (const std::string& problem : {submitted->storageProblem(), labelWriter_.problem()})
        if (!problem.empty()) throw Error("The case cannot be submitted yet. " + problem);

    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    const std::string model = proposedBy_.empty() ? (learning_ ? learning_->liveModelName() : "") : proposedBy_;
    into.promiseSubmit(submitted->caseId(), {services_.annotator, now.time_since_epoch().count(), model});
    const bool behind = command.openNext && services_.preloadsNextCase && folderProblem_.empty();
    if (!behind) writeLabelNow();
    if (!command.openNext) return;

    std::string stayed;
    try {
        worklist_->refresh(submitted->caseId());
        handle(OpenNextCase{});
    } catch (const std::exception& error) {
        stayed = error.what();
    }
    if (behind && editor_ == submitted)
        writeLabelNow();
    else if (behind)
        labelWriter_.start(std::move(submitted));
    if (!stayed.empty()) publish_(Notice{"The case is submitted. " + stayed});
}

void Workspace::writeLabelNow() {
    TrainingCase written;
    try {
        written = editor_->writeLabel();
    } catch (const std::exception&) {
        withdrawIfPossible(*study_, editor_->caseId());
        worklist_->refresh(editor_->caseId());
        throw;
    }
    storeEffort();
    learnFrom(written);
}

void Workspace::keepPromises(Study& study) {
    for (const std::string& caseId : study.promised()) try {
            StoredCase stored = study.load(caseId);
            if (!stored.promised) throw Error("Its image has changed since, or its stored edits are damaged.");
            const Draft draft(std::move(stored.base), std::move(stored.edits), stored.applied);
            study.submit(caseId, draft.mask(), stored.image);
        } catch (const Error& error) {
            withdrawIfPossible(study, caseId);
            publish_(Notice{"The submit of \"" + caseId + "\" was cut short, and cannot be finished. Open it, " +
                            "and submit it again. " + error.what()});
        }
}

// It is only a statistic, so a store that refuses it must not keep the user from going on.
void Workspace::storeEffort() noexcept {
    const Effort more = effort_.take();
    try {
        if (study_ && editor_ && more != Effort{}) study_->addEffort(editor_->caseId(), more);
    } catch (const std::exception&) {
        return;
    }
}

}  // namespace limn
