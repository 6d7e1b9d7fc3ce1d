#include "engine/core/engine/Dispatcher.h"

#include <type_traits>
#include <utility>

#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

template <class Handler, class Kind>
concept Handles = requires(Handler& handler, const Kind& command) { handler.handle(command); };

/// A handler returns its reply only if it has something to say in it.
RequestDone replyOf(auto& handler, const auto& command) {
    if constexpr (std::is_void_v<decltype(handler.handle(command))>) {
        handler.handle(command);
        return {};
    } else {
        return handler.handle(command);
    }
}

bool sameFolder(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code missing;
    return a == b || std::filesystem::equivalent(a, b, missing);
}

}  // namespace

Dispatcher::Dispatcher(Services services, Publish publish, Defer defer)
    : services_(std::move(services)),
      publish_(std::move(publish)),
      defer_(std::move(defer)),
      models_(services_.loadModel, services_.starterModel, services_.chosenModel),
      labels_(services_, models_, publish_,
              [this] {
                  if (study_) study_->noteRedefinedLabels();
              }),
      editor_(services_, models_, labels_, publish_, defer_,
              [this](EditSource source) {
                  if (study_) study_->noteEdit(source);
              }),
      export_(publish_, defer_) {}

template <class Kind>
RequestDone Dispatcher::route(const Kind& command) {
    if constexpr (Handles<Dispatcher, Kind>)
        return replyOf(*this, command);
    else if constexpr (Handles<LabelEditor, Kind>)
        return replyOf(labels_, command);
    else if constexpr (Handles<CaseEditor, Kind>)
        return replyOf(editor_, command);
    else if constexpr (Handles<CaseMeasurer, Kind>)
        return replyOf(measurer_, command);
    else if constexpr (Handles<PatientCases, Kind>)
        return replyOf(patient_, command);
    else if constexpr (Handles<Aligner, Kind>)
        return replyOf(aligner_, command);
    else if constexpr (Handles<Worklist, Kind>)
        return replyOf(study().worklist(), command);
    else if constexpr (Handles<Reviewer, Kind>)
        return replyOf(study().reviewer(), command);
    else if constexpr (Handles<Thumbnailer, Kind>)
        return replyOf(study().thumbnailer(), command);
    else
        return replyOf(study(), command);
}

RequestDone Dispatcher::carryOut(const Command& command, const std::stop_token& movedOn) {
    const Traits traits = traitsOf(command);
    if (traits.role == Role::Hint && !study_) return {};
    const bool getsAllCores = traits.computes() || traits.opensCase();
    const auto finish = [&, labelCount = labels_.scheme().size()] {
        if (study_ && getsAllCores) study_->setSuspended(false, false);
        // An edit must be quick, and changes nothing else that `update` looks at, unless it brings labels.
        if (traits.edits() && labels_.scheme().size() == labelCount) return publishProblems();
        update();
    };
    if (study_ && getsAllCores) study_->setSuspended(true, traits.computes());
    if (traits.edits()) editor_.noteEffort(traits.role == Role::Prompt);
    RequestDone done;
    try {
        done = std::visit([this](const auto& kind) { return route(kind); }, command);
        if (study_ && traits.opensCase()) {
            const RequestDone proposed = study_->proposeIfDue(movedOn);
            done.changedVoxels = proposed.changedVoxels;
            done.blocked = proposed.blocked;
            study_->review();
        }
    } catch (...) {
        finish();
        throw;
    }
    finish();
    return done;
}

void Dispatcher::watch() {
    editor_.watch();
    if (study_) study_->watch();
}

void Dispatcher::update() {
    editor_.followLabels();
    aligner_.update();
    publishProblems();
    static const LearningChanged withoutStudy;
    LearningChanged learning = study_ ? study_->learningStatus() : withoutStudy;
    learning.canPropose = models_.canPropose(labels_.scheme());
    if (learning.liveVersion != learning_.liveVersion) editor_.prepareModels();
    if (std::exchange(learning_, learning) != learning) publish_(std::move(learning));
    if (study_) study_->preloadNextCase();
}

void Dispatcher::publishProblems() {
    std::string problem = study_ ? study_->storageProblem() : "";
    if (const auto& open = editor_.current(); open && !open->storageProblem().empty())
        problem = "Your latest edits are in memory only, and will be stored as soon as they can be. " +
                  open->storageProblem();
    if (std::exchange(storageProblem_, problem) != problem) publish_(StorageChanged{std::move(problem)});
    if (!services_.takeNotices) return;
    for (std::string& notice : services_.takeNotices()) publish_(Notice{std::move(notice)});
}

void Dispatcher::handle(const OpenStudy& command) {
    const std::string reader = command.reader.value_or(services_.reader);
    if (study_ && reader == services_.reader && sameFolder(study_->worklist().folder(), command.folder))
        return study_->reopen(command);
    editor_.prepareToLeave(command.discardsHeldEdits);
    const std::shared_ptr<Study> store = services_.openStudy(command.folder, {reader, services_.annotator});
    keepPromises(*store, publish_);
    auto next = std::make_unique<StudySession>(store, services_, models_, labels_, editor_, threads_, publish_, defer_);
    next->start(command, [&] { close(); });
    study_ = std::move(next);
    services_.reader = reader;
}

void Dispatcher::handle(const OpenImage& command) {
    editor_.prepareToLeave(command.discardsHeldEdits);
    const bool modelNamesLabels = command.labels.empty() && models_.hasChosen();
    const LabelScheme given =
        withLabels({}, modelNamesLabels ? nestedOverlapping(models_.own()->info().labels) : command.labels);
    StoredCase stored{
        .image = {}, .base = {}, .edits = {}, .imageFile = command.image, .imageWatch = FileWatch({command.image})};
    const LoadedCase* open = editor_.current().get();
    const bool isOpen = open != nullptr && !study_ && open->imageFile() == command.image && open->isWorthKeeping();
    const auto image = isOpen ? open->image() : std::make_shared<const Image>(services_.readImage(command.image));
    Flattened start = command.mask.empty() ? Flattened{LabelMap(image->grid), given}
                                           : services_.readLabels(command.mask, given, *image);
    stored.base = std::move(start.mask);
    stored.overlapping = std::move(start.overlapping);
    auto loaded = std::make_shared<LoadedCase>(command.image.filename().string(), std::move(stored), nullptr, image);
    const LabelScheme scheme = withValuesOf(start.labels, loaded->draft().layers());

    close();
    labels_.open(nullptr, command.image, scheme);
    publish_(StudyChanged{});
    editor_.show(std::move(loaded), scheme);
    for (const std::string& note : start.notes) publish_(Notice{command.mask.string() + ": " + note});
}

// An export goes on when its study is closed.
void Dispatcher::handle(const ExportMeasures& command) {
    export_.start(command, study().submittedWork(), study().worklist().folder());
}

void Dispatcher::handle(const SetLearning& command) {
    if (study_ || command.on) study().handle(command);
}

StudySession& Dispatcher::study() const {
    if (!study_) throw Error("This needs a study. Open a folder first.");
    return *study_;
}

void Dispatcher::close() {
    if (study_) study_->finish();
    study_.reset();
    editor_.close();
    models_.setLive({});
}

}  // namespace limn
