#include "ui/state/Session.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "engine/core/Overloaded.h"
#include "ui/state/EngineBridge.h"

namespace limn::ui {
namespace {

constexpr const char* proposing = "Proposing";

bool opens(const Command& command) { return isOneOf<OpenStudy, OpenCase, OpenImage, OpenNextCase>(command); }

bool changesCase(const Command& command) {
    const auto* submit = std::get_if<Submit>(&command);
    return opens(command) || (submit != nullptr && submit->openNext);
}

bool needsOpenCase(const Command& command) {
    return !isOneOf<OpenStudy, OpenCase, OpenImage, RescanStudy, AddVolumes, SetFlag, SetComment, RequestThumbnails,
                    StoreView, AddLabel, RenameLabel, RecolourLabel, RemoveLabel, ImportLabels, ExportLabels, SetLock,
                    SetOverwrite, ExportMeasures, SetLearning, UseVersion, ImportModel, SetCaseOrder, QueryStatus>(
        command);
}

bool editsMask(const Command& command) {
    return needsOpenCase(command) &&
           !isOneOf<OpenNextCase, LoadFusion, Measure, Save, ExportSegmentation, Submit, MarkAbsent>(command);
}

const char* activityOf(const Command& command) {
    if (opens(command) || isOneOf<LoadFusion>(command)) return "Opening";
    if (isOneOf<Submit>(command)) return "Submitting";
    if (isOneOf<Propose>(command)) return proposing;
    if (isOneOf<AddPrompt, Grow>(command)) return "Outlining";
    if (isOneOf<FillBetweenSlices, Threshold, EditIsland, FillHoles, Smooth, Margin, Scissors>(command))
        return "Working";
    if (isOneOf<AddVolumes>(command)) return "Copying";
    if (isOneOf<ImportModel, ImportSegmentation>(command)) return "Importing";
    return isOneOf<Save, ExportSegmentation>(command) ? "Saving" : "";
}

}  // namespace

Session::Session(Services services)
    : bridge_(std::make_unique<EngineBridge>(
          std::move(services), [this](const Event& event, const auto& shown) { receive(event, shown); })) {}

Session::~Session() = default;

bool Session::send(Command command, Finished finished, Refused refused) {
    if (needsOpenCase(command) && !acceptsEdits()) return false;
    // It would queue behind the proposal, and make a final label of a mask that nobody has seen.
    const auto proposes = [](const Request& waiting) { return std::string_view(waiting.activity) == proposing; };
    if (isOneOf<Submit>(command) && std::ranges::any_of(pending_, proposes)) {
        noticed("The proposal is still on its way. Look at it before you submit.");
        return false;
    }
    Request request{.sent = Clock::now(),
                    .activity = activityOf(command),
                    .changesCase = changesCase(command),
                    .editsMask = editsMask(command),
                    .prompt = {},
                    .finished = std::move(finished),
                    .refused = std::move(refused)};
    if (request.changesCase) leavingCase();
    if (const auto* added = std::get_if<AddPrompt>(&command)) {
        if (const Label* label = findLabel(labels_, added->label))
            request.prompt = Prompt{added->kind, label->value, added->include, added->points};
    }
    bridge_->post(std::move(command));
    pending_.push_back(std::move(request));
    if (pending_.back().prompt) promptsChanged();
    progressed();
    return true;
}

void Session::markSeen() {
    if (!std::exchange(seen_, true)) progressed();
}

const CaseSummary* Session::summary() const {
    const auto found = std::ranges::find(study_.cases, caseId_, &CaseSummary::id);
    return found != study_.cases.end() ? &*found : nullptr;
}

const ModelVersion* Session::version(int id) const {
    const auto found = std::ranges::find(*learning_.versions, id, &ModelVersion::id);
    return found != learning_.versions->end() ? &*found : nullptr;
}

std::vector<Prompt> Session::prompts() const {
    std::vector<Prompt> all = draft_.prompts;
    for (const Request& request : pending_)
        if (request.prompt) all.push_back(*request.prompt);
    return all;
}

bool Session::changingCase() const { return std::ranges::any_of(pending_, &Request::changesCase); }

bool Session::stored() const { return draft_.stored && std::ranges::none_of(pending_, &Request::editsMask); }

std::string Session::activity() const {
    if (pending_.empty() || *pending_.front().activity == '\0') return {};
    const auto waiting = std::count_if(pending_.begin() + 1, pending_.end(),
                                       [](const Request& next) { return next.prompt.has_value(); });
    return pending_.front().activity + std::string("…") +
           (waiting > 0 ? " " + std::to_string(waiting) + " waiting" : "");
}

void Session::receive(const Event& event, const std::shared_ptr<render::ShownCase>& shown) {
    std::visit(Overloaded{[&](const StudyChanged& study) {
                              study_ = study;
                              studyChanged();
                          },
                          [&](const CaseChanged& changed) {
                              study_.cases.at(changed.index) = changed.summary;
                              studyChanged();
                          },
                          [&](const LabelsChanged& labels) {
                              labels_ = labels.labels;
                              labelsChanged();
                          },
                          [&](const CaseOpened& opened) { open(opened, shown); },
                          [&](const MaskChanged& mask) { maskChanged(mask.box, shown_->apply(*mask.runs)); },
                          [&](const DraftChanged& draft) {
                              if (std::exchange(draft_, draft).prompts != draft.prompts) promptsChanged();
                              progressed();
                          },
                          [&](const LearningChanged& learning) {
                              learning_ = learning;
                              learningChanged();
                          },
                          [&](const ThumbnailReady& ready) { thumbnailReady(ready); },
                          [&](const NextCaseReady& ready) { readyCase.set(ready.caseId); },
                          [&](const StorageChanged& storage) { storageProblem.set(storage.problem); },
                          [&](const SourceChanged& source) { sourceProblem.set(source.message); },
                          [&](const FusionLoaded& fusion) { fusionLoaded(fusion); },
                          [&](const Measured& measures) { measured(measures); },
                          [&](const ExportProgressed& progress) { exportProgressed(progress); },
                          [&](const EpochFinished& epoch) { epochFinished(epoch.report); },
                          [&](const Notice& notice) { noticed(notice.message); },
                          [&](const RequestFailed& failure) {
                              const Refused refused = pending_.front().refused;
                              if (failure.overridable && refused)
                                  refused(failure.message);
                              else
                                  failed(failure.message);
                              finish(false);
                          },
                          [&](const RequestDone& done) {
                              lastReply_ = done;
                              finish(true);
                          }},
               event);
}

void Session::open(const CaseOpened& opened, std::shared_ptr<render::ShownCase> shown) {
    // Its proposal may take a while yet. What the user does meanwhile is meant for this case, and is queued.
    if (!pending_.empty()) {
        pending_.front().changesCase = false;
        pending_.front().activity = proposing;
    }
    caseId_ = opened.caseId;
    shown_ = std::move(shown);
    seen_ = false;
    draft_ = {};
    sourceProblem.set({});
    readyCase.set({});
    caseOpened();
    promptsChanged();
    progressed();
}

void Session::finish(bool succeeded) {
    const Request request = std::move(pending_.front());
    pending_.pop_front();
    if (request.prompt) promptsChanged();
    if (request.prompt && succeeded) promptAnswered(request.sent);
    if (request.finished) request.finished(succeeded);
    progressed();
}

}  // namespace limn::ui
