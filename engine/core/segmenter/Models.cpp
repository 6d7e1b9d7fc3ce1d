#include "engine/core/segmenter/Models.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

double measuredDice(const ModelInfo& info, const Label& label) {
    const auto found = info.dice.find(label.name);
    return found == info.dice.end() ? 0 : found->second;
}

}  // namespace

Models::Models(Loader load, Path starter, Path chosen)
    : load_(std::move(load)), starterFile_(std::move(starter)), chosenFile_(std::move(chosen)) {}

void Models::setLive(const Path& file) { live_ = file.empty() ? nullptr : load_(file); }

Segmenter* Models::own() {
    if (!hasChosen()) return live_.get();
    if (!chosen_) chosen_ = load_(chosenFile_);
    return chosen_.get();
}

Segmenter& Models::starter() {
    if (!starter_ && starterFile_.empty()) throw Error("There is no starter model.");
    if (!starter_) starter_ = load_(starterFile_);
    return *starter_;
}

std::string Models::objectionTo(const Image& image) try {
    const Segmenter* model = own();
    const std::string objection = model == nullptr ? "" : objectionOf(model->info(), image);
    return objection.empty() ? "" : objection + " It makes no proposal here, and the starter model answers clicks.";
} catch (const Error&) {
    return {};  // Whoever needs the model hears why it does not load.
}

Segmenter& Models::forPrompt(const Image& image, const LabelScheme& labels, LabelValue label) {
    Segmenter* able = nullptr;
    if (Segmenter* model = own()) {
        const ModelInfo& info = model->info();
        if (info.classAgnostic()) return *model;
        const LabelScheme named = namedAsIn(labels, info.labels);
        const Label* known = findLabel(info.labels, findLabel(named, label)->name);
        if (known != nullptr && info.takesPrompts && objectionOf(info, image).empty()) {
            if (hasChosen() || info.recipe == "import" || measuredDice(info, *known) >= trustedDice) return *model;
            able = model;
        }
    }
    try {
        return starter();
    } catch (const Error& error) {
        if (able != nullptr) return *able;
        throw Error("No model can answer prompts for \"" + findLabel(labels, label)->name +
                    "\", but the brush still works. " + error.what());
    }
}

Segmenter& Models::forProposal(const Image& image, const LabelScheme& labels) {
    Segmenter* model = own();
    if (model == nullptr || model->info().classAgnostic())
        throw Error("No model can propose yet. Click on a structure, or submit a few cases and start learning.");
    const ModelInfo& info = model->info();
    if (const std::string objection = objectionOf(info, image); !objection.empty()) throw ForeignScan(objection);
    const LabelScheme named = namedAsIn(labels, info.labels);
    if (std::ranges::none_of(info.labels, [&](const Label& known) { return findLabel(named, known.name) != nullptr; }))
        throw Error("The model knows none of these labels by name. It has, for one, \"" + info.labels.front().name +
                    "\".");
    return *model;
}

bool Models::canPropose(const Image& image, const LabelScheme& labels) {
    try {
        static_cast<void>(forProposal(image, labels));
        return true;
    } catch (const Error&) {
        return false;
    }
}

void Models::warmUp() noexcept {
    try {
        Segmenter* model = own();
        if (model != nullptr) model->warmUp();
        if (model == nullptr || !model->info().classAgnostic()) starter().warmUp();
    } catch (const std::exception&) {
        return;
    }
}

}  // namespace limn
