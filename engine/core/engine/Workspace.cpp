#include "engine/core/engine/Workspace.h"

#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

bool isHandTool(const Command& command) {
    return std::visit([]<class Kind>(const Kind& /*kind*/) { return HandTool<Kind>; }, command);
}

}  // namespace

Workspace::Workspace(Services services, Publish publish, Defer defer)
    : services_(std::move(services)),
      publish_(std::move(publish)),
      defer_(std::move(defer)),
      models_(services_.loadModel, services_.starterModel, services_.chosenModel),
      thumbnailer_(publish_, defer_,
                   [this](const std::string& caseId, const std::string& why) {
                       if (worklist_) worklist_->setFailure(caseId, why);
                       aimPreloader();
                   }),
      preloader_(services_, publish_, defer_,
                 [this](const std::string& caseId, const std::string& why) {
                     worklist_->setFailure(caseId, why);
                     defer_([this] { aimPreloader(); });
                 }),
      labelWriter_(defer_,
                   [this](const TrainingCase* written) {
                       publishStorage();
                       if (written != nullptr) learnFrom(*written);
                   }),
      export_(publish_, defer_) {}

Workspace::~Workspace() {
    if (editor_) editor_->catchUp();
    storeEffort();
}

RequestDone Workspace::carryOut(const Command& command) {
    // The user waits for these, so they get all the cores. But a case that opens may itself wait for the preloader.
    const bool computes = isOneOf<AddPrompt, Propose, Grow>(command);
    std::shared_ptr<void> resuming;
    if (computes || isOneOf<OpenStudy, OpenCase, OpenNextCase, Submit>(command)) {
        resuming = {nullptr, [this](void* /*nothing*/) {
                        if (learning_) learning_->setSuspended(false);
                        preloader_.setSuspended(false);
                    }};
        if (learning_) learning_->setSuspended(true);
        preloader_.setSuspended(computes);
    }
    if (computes || isHandTool(command) || isOneOf<RemovePrompt, Undo, Redo, Submit>(command))
        effort_.note(EffortMeter::Clock::now(), isOneOf<AddPrompt, Grow>(command));
    reply_ = {};
    try {
        if (const auto* learn = std::get_if<SetLearning>(&command); learn != nullptr && learn->on) reviewStudy(true);
        std::visit([this](const auto& kind) { handle(kind); }, command);
    } catch (...) {
        publishNotices();
        throw;
    }
    if (isOneOf<OpenStudy, OpenCase, OpenNextCase, Submit, ImportModel, UseVersion>(command)) reviewStudyIfPossible();
    publishNotices();
    if (!computes && !isHandTool(command)) aimPreloader();
    return reply_;
}

void Workspace::watch() {
    folderProblem_.clear();
    try {
        if (study_) study_->requireWritable();
    } catch (const Error& error) {
        folderProblem_ = error.what();
    }
    labelWriter_.retry();
    catchUp();
    reviewStudyIfPossible();
    publishNotices();
    if (!editor_) return;
    const FileWatch& image = editor_->imageWatch();
    if (const std::string now = image.stampNow(); std::exchange(imageStamp_, now) != now && now != image.stamp())
        publish_(SourceChanged{editor_->caseId(), "The image of \"" + editor_->caseId() +
                                                      "\" has changed on disk since it was opened. Open it again to "
                                                      "see what the file holds now."});
}

void Workspace::requireOpenCase() const {
    if (!editor_) throw Error("Nothing is open. Open an image or a study first.");
}

Editor& Workspace::editor() {
    requireOpenCase();
    return *editor_;
}

Study& Workspace::study() {
    if (!study_) throw Error("This needs a study. Open a folder first.");
    return *study_;
}

Worklist& Workspace::worklist() {
    std::ignore = study();
    return *worklist_;
}

void Workspace::catchUp() {
    if (editor_ && !editor_->storageProblem().empty()) {
        editor_->catchUp();
        if (editor_->storageProblem().empty()) worklist_->refresh(editor_->caseId());
    }
    publishStorage();
}

void Workspace::publishStorage() {
    std::string problem = labelWriter_.problem().empty() ? folderProblem_ : labelWriter_.problem();
    if (editor_ && !editor_->storageProblem().empty())
        problem = "Your latest edits are in memory only, and will be stored as soon as they can be. " +
                  editor_->storageProblem();
    if (std::exchange(publishedProblem_, problem) != problem) publish_(StorageChanged{std::move(problem)});
}

void Workspace::publishNotices() {
    if (!services_.takeNotices) return;
    for (std::string& notice : services_.takeNotices()) publish_(Notice{std::move(notice)});
}

}  // namespace limn
