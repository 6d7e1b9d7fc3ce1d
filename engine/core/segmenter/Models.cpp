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

/// Whether a live model that can answer for the label is likely to do it better than the starter.
bool isTrusted(const ModelInfo& model, const LabelScheme& labels, LabelValue label) {
    if (model.classAgnostic() || model.recipe == "import") return true;
    const auto dice = model.dice.find(counterpartOf(label, labels, model.labels)->name);
    return dice != model.dice.end() && dice->second >= Models::trustedDice;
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
        starter_.session.reset();
        if (model) model->session.reset();
    });
}

void Models::prepare() {
    if (!scan_ || !succeeds([this] { std::ignore = own(); })) return;
    if (stop_.stop_requested()) stop_ = {};
    thread_.post([this, model = own_, scan = scan_, stop = stop_.get_token()] {
        const bool needsStarter = !model || !model->segmenter->info().classAgnostic();
        if (model) succeeds([&] { model->segmenter->warmUp(); });
        if (needsStarter) succeeds([&] { starter().segmenter->warmUp(); });
        // A model that only proposes does so once, and would gain nothing.
        if (model && !model->segmenter->capabilities().prompts.empty()) succeeds([&] { model->prepare(*scan, stop); });
        if (needsStarter) succeeds([&] { starter().prepare(*scan, stop); });
    });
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
    withAnswerer(labels, prompt, [&](Loaded& first) {
        const int ofFirst = first.segmenter->capabilities().answers;
        Loaded& model = choice < ofFirst ? first : starter();
        model.prepare(*scan_);
        plan =
            limn::planPrompt(draft, labels, prompt, *model.session, rule, choice < ofFirst ? choice : choice - ofFirst);
    });
    return plan;
}

int Models::answerCount(const LabelScheme& labels, const Prompt& prompt) {
    int count = 0;
    withAnswerer(labels, prompt, [&](Loaded& first) {
        count = first.segmenter->capabilities().answers;
        if (&first == &starter_ || first.segmenter->info().classAgnostic() || !succeeds([this] { starter(); })) return;
        if (const Capabilities can = starter_.segmenter->capabilities(); canAnswer(can, labels, prompt))
            count += can.answers;
    });
    return count;
}

void Models::withAnswerer(const LabelScheme& labels, const Prompt& prompt, const std::function<void(Loaded&)>& work) {
    const bool ownCan =
        own() != nullptr && objectionOfOwn().empty() && canAnswer(own()->capabilities(), labels, prompt);
    const bool asksOwn = ownCan && (hasChosen() || isTrusted(own()->info(), labels, prompt.label));
    if (own_ && !asksOwn) stop_.request_stop();  // The starter must not wait for the other model's session.
    const auto choose = [&]() -> Loaded& {
        if (asksOwn) return *own_;
        std::string why = "The starter model cannot take this prompt.";
        try {
            if (canAnswer(starter().segmenter->capabilities(), labels, prompt)) return starter_;
        } catch (const Error& error) {
            why = error.what();
        }
        if (ownCan) return *own_;
        throw Error("No model can answer prompts for \"" + findLabel(labels, prompt.label)->name +
                    "\", but the brush still works. " + why);
    };
    compute([&] { work(choose()); });
}

Plan Models::planProposal(const Draft& draft, const LabelScheme& labels, const OverwriteRule& rule) {
    requireProposer(own(), objectionOfOwn(), labels);
    Plan plan;
    compute([&] {
        own_->prepare(*scan_);
        plan = limn::planProposal(draft, labels, own_->session->propose({}), own_->segmenter->info().labels, rule);
    });
    return plan;
}

void Models::Loaded::prepare(const Image& scan, const std::stop_token& stop) {
    if (session || stop.stop_requested()) return;
    session = segmenter->prepare(scan, stop);
    if (stop.stop_requested()) session.reset();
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

Plan planFirstProposal(Segmenter& model, const Image& scan, const LabelScheme& labels, const Progress& progress) {
    requireProposer(&model, objectionOf(model.capabilities(), scan), labels);
    const LabelMap proposal = model.prepare(scan, {})->propose(progress);
    return planProposal(Draft(LabelMap(scan.grid)), labels, proposal, model.info().labels);
}

}  // namespace limn
