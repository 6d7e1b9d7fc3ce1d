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
    if (!modelHasEdited_) adoptNewestVersion();
    rankCases();
    publishLearning();
}

void Workspace::handle(const ImportModel& command) {
    if (!learning_) throw Error("A model is imported into a study. Open a folder first.");
    if (models_.hasChosen())
        throw Error("The model that --model names is in use. Start Limn without it to import another.");
    std::filesystem::create_directories(study_->versionFolder());
    const std::filesystem::path file = study_->versionFolder() / "imported.safetensors";
    const std::vector<std::string> notes = services_.importModel(command.source, command.labels, file);

    const ModelInfo info = services_.loadModel(file)->info();
    if (info.classAgnostic()) throw Error(command.source, "is a starter model, which a study cannot learn on from.");
    LabelScheme labels = labels_;
    for (const Label& label : info.labels)
        if (findLabel(namedAsIn(labels, info.labels), label.name) == nullptr)
            labels = findLabel(labels, label.value) == nullptr ? withLabels(labels, {label})
                                                               : withNewLabel(labels, label.name);
    changeLabels(std::move(labels));
    publishLabels();

    learning_->adopt(file);
    modelHasEdited_ = false;  // Whoever imports a model means to use it now.
    preloader_.forgetProposal();
    adoptNewestVersion();
    publishLearning();
    for (const std::string& note : notes) publish_(Notice{note});
}

void Workspace::handle(const SetCaseOrder& command) {
    worklist().setLeastSureFirst(command.leastSureFirst);
    ranking_->stop();
    rankCases();
}

void Workspace::handle(const QueryStatus& /*command*/) {
    watch();
    publishLearning();
}

std::unique_ptr<Learning> Workspace::learningFor(Study& study) {
    return std::make_unique<Learning>(study, services_, publish_, defer_, [this, hadModel = false]() mutable {
        if (!modelHasEdited_) adoptNewestVersion();
        // Not at every version: ranking takes the trainer's cores.
        const bool hasModel = learning_->newestPromoted() != nullptr;
        if (std::exchange(hadModel, hasModel) != hasModel || learning_->status().state == LearningState::Resting)
            rankCases();
        aimPreloader();
        publishLearning();
    });
}

void Workspace::suspendBackground(bool suspended) {
    if (learning_) learning_->setSuspended(suspended);
    if (ranking_) ranking_->setSuspended(suspended);
}

void Workspace::rankCases() {
    const ModelVersion* version = learning_->newestPromoted();
    if (version != nullptr && worklist_->leastSureFirst()) ranking_->refresh(*version);
}

void Workspace::adoptNewestVersion() {
    if (!learning_ || models_.hasChosen()) return;
    while (const ModelVersion* newest = learning_->newestPromoted()) try {
            if (newest->id != learning_->status().liveVersion) {
                models_.setLive(newest->file);
                defer_([this] { models_.warmUp(); });
            }
            return learning_->setLive(newest->id);
        } catch (const OutOfMemory&) {
            // The version is sound, so it is tried again at the next chance.
            return publish_(Notice{"There is not enough free memory to load version " + std::to_string(newest->id) +
                                   " of the model, so the one before it stays in use."});
        } catch (const std::exception& error) {
            publish_(Notice{"Version " + std::to_string(newest->id) + " of the model cannot be used. " + error.what()});
            learning_->setAside(newest->id);
        }
}

void Workspace::learnFrom(const TrainingCase& submitted) {
    worklist_->refresh(submitted.id);
    learning_->offer(submitted);
    rankCases();
    publishLearning();
}

std::string Workspace::modelName(std::optional<int> version) const {
    if (models_.hasChosen()) return services_.chosenModel.filename();
    return version ? "version " + std::to_string(*version) : "starter";
}

std::string Workspace::modelAtHand() const {
    return modelName(learning_ ? learning_->status().liveVersion : std::nullopt);
}

void Workspace::publishLearning() {
    LearningChanged status = learning_ ? learning_->status() : LearningChanged{};
    status.canPropose = editor_ && models_.canPropose(editor_->image(), labels_);
    publish_(std::move(status));
}

}  // namespace limn
