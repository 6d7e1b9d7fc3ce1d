#include <utility>

#include "engine/core/OutOfMemory.h"
#include "engine/core/engine/Workspace.h"
#include "engine/core/volume/Scheme.h"

namespace limn {

void Workspace::handle(const SetLearning& command) {
    if (learning_)
        learning_->turn(command.on);
    else if (command.on)
        throw Error("Learning needs a study. Open a folder first.");
    publishLearning();
}

void Workspace::handle(const UseVersion& command) {
    if (!learning_) throw Error("Only a study has versions. Open a folder first.");
    learning_->useVersion(command.id);
    preloader_.forgetProposal();
    publishLearning();
}

void Workspace::handle(const ImportModel& command) {
    if (!learning_) throw Error("A model is imported into a study. Open a folder first.");
    std::vector<std::string> notes;
    learning_->importModel(
        command.source, [&](const auto& out) { notes = services_.importModel(command.source, command.labels, out); },
        [&](LabelScheme labels) {
            changeLabels(std::move(labels));
            publishLabels();
        });
    preloader_.forgetProposal();
    publishLearning();
    for (const std::string& note : notes) publish_(Notice{note});
}

void Workspace::handle(const SetCaseOrder& command) {
    worklist().setLeastSureFirst(command.leastSureFirst);
    learning_->rank();
}

void Workspace::handle(const QueryStatus& /*command*/) {
    watch();
    publishLearning();
}

std::unique_ptr<Learning> Workspace::learningFor(Study& study) {
    const Defer andPublish = [this](const std::function<void()>& job) {
        defer_([this, job] {
            job();
            aimPreloader();
            publishLearning();
        });
    };
    return std::make_unique<Learning>(study, models_, services_.trainer, publish_, andPublish,
                                      [this] { worklist_->refreshAll(); });
}

void Workspace::learnFrom(const TrainingCase& submitted) {
    worklist_->refresh(submitted.id);
    learning_->offer(submitted);
    publishLearning();
}

void Workspace::publishLearning() {
    LearningChanged status = learning_ ? learning_->status() : LearningChanged{};
    status.canPropose = models_.canPropose(labels_);
    publish_(std::move(status));
}

}  // namespace limn
