#include "ui/state/Session.h"

#include <QThreadPool>
#include <algorithm>
#include <utility>

#include "engine/core/Overloaded.h"

namespace limn::ui {

namespace {

/// Giving a large scan's memory back takes several frames' time, so another thread does it.
template <class Large>
std::shared_ptr<Large> freedElsewhere(std::shared_ptr<Large> large) {
    Large* raw = large.get();
    return {raw, [held = std::move(large)](Large* /*raw*/) mutable {
                QThreadPool::globalInstance()->start([last = std::move(held)] {});
            }};
}

}  // namespace

Session::Session(Services services) : engine_(std::move(services), [this](Event event) { pass(std::move(event)); }) {}

void Session::pass(Event event) {
    std::shared_ptr<render::ShownCase> shown;
    if (const auto* opened = std::get_if<CaseOpened>(&event))
        shown = freedElsewhere(std::make_shared<render::ShownCase>(opened->image, opened->mask));
    if (auto* loaded = std::get_if<FusionLoaded>(&event); loaded != nullptr && loaded->fused)
        loaded->fused->resampled = freedElsewhere(std::move(loaded->fused->resampled));
    QMetaObject::invokeMethod(
        &windowThread_, [this, shown, queued = std::move(event)] { receive(queued, shown); }, Qt::QueuedConnection);
}

bool Session::send(Command command, Finished finished, Refused refused) {
    const Traits traits = traitsOf(command);
    if (traits.isForOpenCase() && !acceptsEdits()) return false;
    // It would queue behind the proposal, and make a final label of a mask that nobody has seen.
    const auto proposes = [](const Request& waiting) { return waiting.traits.role == Role::Proposal; };
    if (std::holds_alternative<Submit>(command) && std::ranges::any_of(pending_, proposes)) {
        noticed("The proposal is still on its way. Look at it before you submit.");
        return false;
    }
    Request request{.sent = Clock::now(),
                    .traits = traits,
                    .editsMask = traits.edits(),
                    .prompt = {},
                    .finished = std::move(finished),
                    .refused = std::move(refused)};
    if (traits.opensCase()) leavingCase();
    if (const auto* added = std::get_if<AddPrompt>(&command)) {
        if (const Label* label = findLabel(labels_, added->label))
            request.prompt = Prompt{added->kind, label->value, added->include, added->points};
    }
    engine_.post(std::move(command));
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

bool Session::changingCase() const { return std::ranges::any_of(pending_, &Traits::opensCase, &Request::traits); }

bool Session::stored() const { return draft_.stored && std::ranges::none_of(pending_, &Request::editsMask); }

std::string Session::activity() const {
    if (pending_.empty() || *pending_.front().traits.activity == '\0') return {};
    const auto waiting = std::count_if(pending_.begin() + 1, pending_.end(),
                                       [](const Request& next) { return next.prompt.has_value(); });
    return pending_.front().traits.activity + std::string("…") +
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
                          [&](const LabelSeparated& separated) {
                              shown_->separate(separated.label);
                              maskChanged(shown_->extents().box(separated.label), {});
                          },
                          [&](const MarkupsChanged& changed) { markups.set(changed.markups); },
                          [&](const UptakeFound& found) { uptakeFound(found); },
                          [&](const DraftChanged& draft) {
                              if (std::exchange(draft_, draft).prompts != draft.prompts) promptsChanged();
                              progressed();
                          },
                          [&](const LearningChanged& learning) {
                              learning_ = learning;
                              learningChanged();
                          },
                          [&](const UnsurePlacesChanged& unsure) { unsurePlaces.set(unsure.places); },
                          [&](const ThumbnailReady& ready) { thumbnailReady(ready); },
                          [&](const NextCaseReady& ready) { readyCase.set(ready.caseId); },
                          [&](const StorageChanged& storage) { storageProblem.set(storage.problem); },
                          [&](const SourceChanged& source) { sourceProblem.set(source.message); },
                          [&](const FusionLoaded& fusion) { fusionLoaded(fusion); },
                          [&](const SeriesListed& listed) { seriesListed(listed); },
                          [&](const RegistrationProgressed& progress) { registrationProgressed(progress); },
                          [&](const FollowedUp& followed) { followedUp(followed); },
                          [&](const HistoryListed& listed) { historyListed(listed); },
                          [&](const Reviewed& review) { reviewed(review); },
                          [&](const AgreementMeasured& agreement) { agreementMeasured(agreement); },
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
    if (!pending_.empty()) pending_.front().traits = Propose::traits;
    caseId_ = opened.caseId;
    shown_ = std::move(shown);
    seen_ = false;
    draft_ = {};
    markups.set({});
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
