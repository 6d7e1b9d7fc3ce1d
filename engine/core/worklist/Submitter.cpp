#include "engine/core/worklist/Submitter.h"

#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

TrainingCase writeLabel(const LoadedCase& promised) {
    return promised.study()->submit(promised.id(), promised.draft().layers(), *promised.image());
}

// One that cannot be withdrawn is kept when the study next opens.
void withdrawIfPossible(Study& study, const std::string& caseId) {
    try {
        study.withdrawPromise(caseId);
    } catch (const Error&) {
        return;
    }
}

}  // namespace

void Submitter::promise(const LoadedCase& done, const Submission& submission) {
    if (done.imageWatch().changed())
        throw Error("The image of \"" + done.id() +
                    "\" has changed on disk, so this label may not fit it. Open the case again before you submit.");
    finish();
    for (const std::string& why : {done.storageProblem(), problem_})
        if (!why.empty()) throw Error("The case cannot be submitted yet. " + why);
    done.study()->promiseSubmit(done.id(), submission);
}

void Submitter::write(const LoadedCase& promised) {
    TrainingCase submitted;
    try {
        submitted = writeLabel(promised);
    } catch (const std::exception&) {
        withdrawIfPossible(*promised.study(), promised.id());
        throw;
    }
    written_(submitted);
}

void Submitter::writeBehind(std::shared_ptr<const LoadedCase> promised) {
    behind_ = std::move(promised);
    retry();
}

void Submitter::retry() {
    if (!behind_ || writing_.valid()) return;

    writing_ = jobs_.run([promised = behind_] { return writeLabel(*promised); },
                         [this] {
                             if (isReady(writing_)) collect();
                         });
}

void Submitter::finish() {
    retry();
    if (writing_.valid()) collect();
}

void Submitter::collect() {
    TrainingCase submitted;
    try {
        submitted = writing_.get();
    } catch (const std::exception& error) {
        problem_ = "The label of \"" + behind_->id() + "\" is not written yet, but its edits are safe. " + error.what();
        return;
    }
    problem_.clear();
    jobs_.discard(std::exchange(behind_, {}));
    written_(submitted);
}

void keepPromises(Study& study, const Publish& publish) {
    for (const std::string& caseId : study.promised()) try {
            StoredCase stored = study.load(caseId);
            if (!stored.promised) throw Error("Its image has changed since, or its stored edits are damaged.");
            const Draft draft(LayeredMask(std::move(stored.base), stored.overlapping), std::move(stored.edits),
                              stored.applied);
            study.submit(caseId, draft.layers(), stored.image);
        } catch (const Error& error) {
            withdrawIfPossible(study, caseId);
            publish(Notice{"The submit of \"" + caseId + "\" was cut short, and cannot be finished. Open it, " +
                           "and submit it again. " + error.what()});
        }
}

}  // namespace limn
