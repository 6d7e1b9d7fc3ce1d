#include "engine/core/segmenter/Models.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/edit/Replacement.h"
#include "engine/core/segmenter/ClickRules.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

/// The model's label that stands for one of the case's, or null.
const Label* counterpartOf(LabelValue label, const LabelScheme& labels, const LabelScheme& ofModel) {
    return findLabel(ofModel, findLabel(namedAsIn(labels, ofModel), label)->name);
}

bool canAnswer(const Capabilities& can, const LabelScheme& labels, const Prompt& prompt) {
    return can.prompts.contains(prompt.kind) &&
           (can.labels.empty() || counterpartOf(prompt.label, labels, can.labels) != nullptr);
}

/// Whether the model has learned the label well enough to improve on the starter. Nothing if it was never scored on it.
std::optional<bool> isTrusted(const ModelInfo& model, const LabelScheme& labels, LabelValue label) {
    if (model.classAgnostic() || model.recipe == "import") return true;
    const auto dice = model.dice.find(counterpartOf(label, labels, model.labels)->name);
    return dice != model.dice.end() ? std::optional(dice->second >= Models::trustedDice) : std::nullopt;
}

void requireProposer(const Segmenter* model, const std::string& objection, const LabelScheme& labels) {
    const Capabilities can = model != nullptr ? model->capabilities() : Capabilities{};
    if (!can.proposes)
        throw Error("No model can propose yet. Click on a structure, or submit a few cases and start learning.");
    if (!objection.empty()) throw ForeignScan(objection);
    const LabelScheme named = namedAsIn(labels, can.labels);
    if (std::ranges::none_of(can.labels, [&](const Label& known) { return findLabel(named, known.name) != nullptr; }))
        throw Error("The model knows none of these labels by name. It has, for one, \"" + can.labels.front().name +
                    "\".");
}

LabelMap proposalFor(const LabelScheme& labels, const ModelInfo& model, InferenceSession& session,
                     const Progress& progress) {
    const LabelScheme named = namedAsIn(labels, model.labels);
    std::vector<LabelValue> wanted;
    for (const Label& known : model.labels)
        if (findLabel(named, known.name) != nullptr) wanted.push_back(known.value);
    session.limitTo(wanted);
    return session.propose(progress);
}

bool succeeds(const std::function<void()>& work) try {
    work();
    return true;
} catch (const std::exception&) {
    return false;
}

}  // namespace

Models::Models(Loader load, Path starter, Path chosen)
    : load_(std::move(load)), starterFile_(std::move(starter)), chosenFile_(std::move(chosen)) {}

void Models::setLive(const Path& file) {
    if (hasChosen()) return;
    auto live = file.empty() ? nullptr : std::make_shared<Loaded>(Loaded{load_(file)});
    stop_.request_stop();
    objection_.reset();
    liveFile_ = file;
    thread_.discard(std::exchange(own_, std::move(live)));
}

const Segmenter* Models::own() {
    if (hasChosen() && !own_) own_ = std::make_shared<Loaded>(Loaded{load_(chosenFile_)});
    return own_ ? own_->segmenter.get() : nullptr;
}

void Models::open(std::shared_ptr<const Image> scan) {
    if (scan == scan_) return;
    stop_.request_stop();
    objection_.reset();
    // Jobs run in order, so no later one meets a session of the scan that is left, which lives until they are gone.
    thread_.post([this, model = own_, left = std::exchange(scan_, std::move(scan))] {
        starter_.leaveScan();
        if (model) model->leaveScan();
    });
}

void Models::prepare() {
    if (!scan_ || !succeeds([this] { std::ignore = own(); })) return;
    if (stop_.stop_requested()) stop_ = {};
    thread_.post([this, model = own_, scan = scan_, stop = stop_.get_token()] {
        const bool needsStarter = !model || !model->segmenter->info().classAgnostic();
        if (model) succeeds([&] { model->segmenter->warmUp(); });
        if (needsStarter) succeeds([&] { starter().segmenter->warmUp(); });
        const Capabilities can = model ? model->segmenter->capabilities() : Capabilities{};
        if (can.givesEvidence) succeeds([&] { model->gatherEvidence(*scan, stop); });
        if (!can.prompts.empty()) succeeds([&] { model->prepare(*scan, stop); });
        if (needsStarter) succeeds([&] { starter().prepare(*scan, stop); });
    });
}

void Models::adoptEvidence(const Path& model, std::shared_ptr<const Evidence> evidence) {
    if (!own_ || !evidence || model != (hasChosen() ? chosenFile_ : liveFile_)) return;
    thread_.post([loaded = own_, made = std::move(evidence)] { loaded->evidence = made; });
}

std::string Models::objection() {
    // Whoever needs a model that does not load hears of that.
    if (!scan_ || !succeeds([this] { objectionOfOwn(); }) || objection_->empty()) return {};
    return *objection_ + " It makes no proposal here, and the starter model answers clicks.";
}

bool Models::canPropose(const LabelScheme& labels) {
    return scan_ && succeeds([&] { requireProposer(own(), objectionOfOwn(), labels); });
}

Plan Models::planPrompt(const Draft& draft, const LabelScheme& labels, const Prompt& prompt, const OverwriteRule& rule,
                        int choice) {
    Plan plan;
    withAnswerers(labels, prompt, [&](const Answerers& answerers) {
        const int ofFirst = answerers.models.front()->segmenter->capabilities().answers;
        Loaded& model = choice < ofFirst ? *answerers.models.front() : *answerers.models.back();
        LogOdds logOdds;
        if (answerers.known != nullptr && succeeds([this] { own_->gatherEvidence(*scan_); }))
            logOdds = std::bind_front(&Evidence::logOdds, own_->evidence, answerers.known->value);
        model.prepare(*scan_);
        plan = limn::planPrompt(draft, labels, prompt, *model.session, rule,
                                choice < ofFirst ? choice : choice - ofFirst, logOdds);
    });
    return plan;
}

Plan Models::planPromptOn(const Image& other, const Draft& draft, const LabelScheme& labels, const Prompt& prompt,
                          const OverwriteRule& rule, int choice) {
    Plan plan;
    stop_.request_stop();
    compute([&] {
        plan = limn::planPrompt(draft, labels, prompt, *starter().segmenter->prepare(other, {}), rule, choice);
    });
    return plan;
}

int Models::starterAnswerCount() {
    int count = 0;
    compute([&] { count = starter().segmenter->capabilities().answers; });
    return count;
}

int Models::answerCount(const LabelScheme& labels, const Prompt& prompt) {
    int count = 0;
    withAnswerers(labels, prompt, [&](const Answerers& answerers) {
        for (const Loaded* model : answerers.models) count += model->segmenter->capabilities().answers;
    });
    return count;
}

void Models::withAnswerers(const LabelScheme& labels, const Prompt& prompt,
                           const std::function<void(const Answerers&)>& work) {
    const Capabilities can = own() != nullptr && objectionOfOwn().empty() ? own()->capabilities() : Capabilities{};
    const bool ownCan = canAnswer(can, labels, prompt);
    const bool ownFirst =
        ownCan && !can.givesEvidence && (hasChosen() || isTrusted(own()->info(), labels, prompt.label) == true);
    Answerers answerers{.known = can.givesEvidence ? counterpartOf(prompt.label, labels, can.labels) : nullptr};
    if (answerers.known != nullptr && !isTrusted(own()->info(), labels, prompt.label).value_or(hasChosen()))
        answerers.known = nullptr;
    // The starter must not wait for the other model's session.
    if (own_ && !ownFirst && answerers.known == nullptr) stop_.request_stop();
    compute([&] {
        std::string why = "The starter model cannot take this prompt.";
        if (ownFirst) answerers.models.push_back(own_.get());
        try {
            if (!(ownFirst && can.labels.empty()) && canAnswer(starter().segmenter->capabilities(), labels, prompt))
                answerers.models.push_back(&starter_);
        } catch (const Error& error) {
            why = error.what();
        }
        if (ownCan && !ownFirst && (can.givesEvidence || answerers.models.empty()))
            answerers.models.push_back(own_.get());
        if (answerers.models.empty())
            throw Error("No model can answer prompts for \"" + findLabel(labels, prompt.label)->name +
                        "\", but the brush still works. " + why);
        work(answerers);
    });
}

std::vector<UnsurePlace> Models::unsurePlaces(const LabelScheme& labels) {
    if (!canPropose(labels) || !own()->capabilities().givesEvidence) return {};
    std::vector<UnsurePlace> places;
    compute([&] {
        own_->gatherEvidence(*scan_);
        places = own_->unsurePlaces(labels);
    });
    return places;
}

void Models::whenUnsurePlacesAreKnown(const LabelScheme& labels, std::function<void(std::vector<UnsurePlace>)> found) {
    if (!canPropose(labels) || !own()->capabilities().givesEvidence) return;
    if (stop_.stop_requested()) stop_ = {};
    thread_.post([model = own_, labels, tell = std::move(found), stop = stop_.get_token()] {
        if (model->evidence && !stop.stop_requested()) succeeds([&] { tell(model->unsurePlaces(labels)); });
    });
}

Plan Models::planProposal(const Draft& draft, const LabelScheme& labels, const OverwriteRule& rule,
                          const Progress& progress) {
    requireProposer(own(), objectionOfOwn(), labels);
    Plan plan;
    compute([&] {
        own_->prepare(*scan_);
        const ModelInfo& info = own_->segmenter->info();
        plan =
            limn::planProposal(draft, labels, proposalFor(labels, info, *own_->session, progress), info.labels, rule);
    });
    return plan;
}

void Models::Loaded::prepare(const Image& scan, const std::stop_token& stop) {
    if (session || stop.stop_requested()) return;
    session = segmenter->prepare(scan, stop);
    if (stop.stop_requested()) session.reset();
}

void Models::Loaded::gatherEvidence(const Image& scan, const std::stop_token& stop) {
    if (evidence) return;
    prepare(scan, stop);
    if (!session) return;
    evidence = session->evidence([&](double /*share*/) {
        if (stop.stop_requested()) throw Error("The evidence is no longer needed.");
    });
}

std::vector<UnsurePlace> Models::Loaded::unsurePlaces(const LabelScheme& labels) const {
    const LabelScheme& ofModel = segmenter->info().labels;
    const LabelScheme named = namedAsIn(labels, ofModel);
    std::vector<UnsurePlace> places;
    for (const UnsurePlace& place : evidence->unsurePlaces())
        if (const Label* label = findLabel(named, findLabel(ofModel, place.label)->name))
            places.push_back({label->value, place.at, place.radiusMm});
    return places;
}

void Models::Loaded::leaveScan() {
    session.reset();
    evidence.reset();
}

const std::string& Models::objectionOfOwn() {
    if (!objection_) objection_ = own() != nullptr ? objectionOf(own()->capabilities(), *scan_) : "";
    return *objection_;
}

Models::Loaded& Models::starter() {
    if (starterFile_.empty()) throw Error("There is no starter model.");
    if (!starter_.segmenter) starter_.segmenter = load_(starterFile_);
    return starter_;
}

void Models::compute(std::function<void()> work) {
    std::future<void> done = thread_.run(std::move(work), [] {});
    thread_.run([] {}, [] {}).wait();  // Until that thread has let go of the result, which may be an exception.
    done.get();
}

FirstProposal planFirstProposal(Segmenter& model, const Image& scan, const LabelScheme& labels,
                                const Progress& progress) {
    requireProposer(&model, objectionOf(model.capabilities(), scan), labels);
    const std::unique_ptr<InferenceSession> session = model.prepare(scan, {});
    Plan plan = planProposal(Draft(LayeredMask(LabelMap(scan.grid), emptyLayersOf(labels))), labels,
                             proposalFor(labels, model.info(), *session, progress), model.info().labels);
    return {std::move(plan), session->evidence(progress)};
}

}  // namespace limn
