#include "engine/core/learning/HeldOutCases.h"

#include <algorithm>
#include <format>
#include <utility>

#include "engine/core/Digest.h"
#include "engine/core/OutOfMemory.h"
#include "engine/core/learning/VersionPublisher.h"
#include "engine/core/score/Evaluation.h"
#include "engine/core/score/SimulatedUser.h"

namespace limn {
namespace {

// A speck that one version has and the next has not must not decide between them.
constexpr std::size_t smallestFalseAlarm = 20;  // Voxels.

constexpr std::size_t mostKeptVoxels = 100'000'000;  // 400 MB. Further images are read again for each version.

Spans judgedSpans(const Draft& draft, LabelValue label, const Spans& unjudged) {
    return without(draft.layers().voxelsOf(label), unjudged);
}

double diceBetween(const Spans& truth, const Spans& mask) {
    return LabelScore{voxelCount(truth), voxelCount(mask), voxelCount(intersected(truth, mask))}.dice().value_or(0);
}

std::string digestOfSpans(const Spans& spans) {
    return digestOf({reinterpret_cast<const char*>(spans.data()), spans.size() * sizeof(Span)});
}

}  // namespace

HeldOutCases::HeldOutCases(LabelScheme labels, Sources sources)
    : labels_(std::move(labels)), sources_(std::move(sources)), models_(sources_.loadModel, sources_.starter, {}) {
    for (Label& label : labels_) label.locked = false;
}

void HeldOutCases::add(const TrainingCase& files) {
    cases_.erase(files.id);
    Case item{files};
    std::shared_ptr<const Image> image;
    if (!tryOn(files.id, [&] { image = read(item); })) return;
    if (item.truth.drawn.empty() && item.truth.accepted.empty() && item.truth.absent.empty()) return;
    std::size_t voxels = image->voxels.size();
    for (const auto& [id, other] : cases_) voxels += other.kept ? other.kept->voxels.size() : 0;
    if (voxels <= mostKeptVoxels) item.kept = std::move(image);
    cases_.emplace(files.id, std::move(item));
}

Scorecard HeldOutCases::score(const std::filesystem::path& model, const Scorecard& known) {
    try {
        models_.setLive(model);
    } catch (const OutOfMemory&) {
        throw;
    } catch (const Error& fault) {
        throw Error(model, fault.file() == model ? fault.cause() : fault.what());
    }
    Scorecard scores;
    for (auto entry = cases_.begin(); entry != cases_.end();) {
        Case& item = entry->second;
        const Scorecard earlier = sharedWith(known, {{item.files.id, item.truth.digest}});
        const bool scored =
            tryOn(item.files.id, [&] { scores.push_back(earlier.empty() ? measure(item) : earlier.front()); });
        models_.open(nullptr);
        entry = scored ? std::next(entry) : cases_.erase(entry);
    }
    models_.setLive({});
    return scores;
}

std::shared_ptr<const Image> HeldOutCases::read(Case& item) {
    LabelledImage loaded = sources_.readCase(item.files);
    if (loaded.truth.grid.size != loaded.image.grid.size) throw Error("Its label is not on its image's grid.");
    item.truth = truthOf(item.files, loaded);
    return std::make_shared<const Image>(std::move(loaded.image));
}

HeldOutCases::Truth HeldOutCases::truthOf(const TrainingCase& files, const LabelledImage& loaded) const {
    Truth truth{.unjudged = unjudgedVoxels(loaded.image, loaded.truth, files.ignored)};
    Outlines outlines = outlinesOf(loaded.truth);
    std::string all = digestOfSpans(truth.unjudged);
    for (const Label& label : labels_) {
        Spans spans = without(outlines[label.value], truth.unjudged);
        if (!spans.empty()) {
            const bool accepted = std::ranges::count(files.accepted, label.value) > 0;
            all += std::format(" {} {} {}", label.value, accepted, digestOfSpans(spans));
            (accepted ? truth.accepted : truth.drawn)[label.value] = std::move(spans);
        } else if (std::ranges::count(files.absentIfEmpty, label.value) > 0) {
            all += std::format(" {} absent", label.value);
            truth.absent.insert(label.value);
        }
    }
    truth.digest = digestOf(all).substr(0, 16);
    return truth;
}

CaseScore HeldOutCases::measure(Case& item) {
    const std::shared_ptr<const Image> image = item.kept ? item.kept : read(item);
    const Truth& truth = item.truth;
    models_.open(image);
    Draft draft{LabelMap(image->grid)};
    // A model that knows none of the labels finds nothing. One that objects to the scan throws its reason.
    if (models_.canPropose(labels_) || !models_.objection().empty())
        draft.push(models_.planProposal(draft, labels_).edit);
    // One that only answers prompts is measured by its first click on each label.
    if (models_.own()->info().classAgnostic())
        for (const auto& [label, spans] : truth.drawn)
            if (const std::optional<Seed> click = nextClick(Outlines{{label, spans}}, Outlines{}, draft.grid()))
                draft.push(models_.planPrompt(draft, labels_, {.label = label, .points = {click->voxel}}).edit);

    const auto found = [&](LabelValue label) { return judgedSpans(draft, label, truth.unjudged); };
    CaseScore result{item.files.id, truth.digest};
    for (const LabelValue label : truth.absent) result.absent[label] = voxelCount(found(label)) >= smallestFalseAlarm;
    for (const auto& [label, spans] : truth.accepted) result.accepted[label] = diceBetween(spans, found(label));
    for (const auto& [label, spans] : truth.drawn) result.labels[label].alone = diceBetween(spans, found(label));
    if (!truth.drawn.empty()) correctWithClicks(draft, truth);
    for (const auto& [label, spans] : truth.drawn) result.labels[label].clicked = diceBetween(spans, found(label));
    return result;
}

void HeldOutCases::correctWithClicks(Draft& draft, const Truth& truth) {
    for (int count = 0; count < BackgroundRules::validationClicks; ++count) {
        Outlines mask;
        for (const LabelValue label : draft.extents().values())
            if (truth.drawn.contains(label) || truth.absent.contains(label))
                mask[label] = judgedSpans(draft, label, truth.unjudged);
        const std::optional<Seed> click = nextClick(truth.drawn, mask, draft.grid());
        if (!click) return;
        const Prompt prompt{.label = click->label, .include = click->include, .points = {click->voxel}};
        try {
            draft.push(models_.planPrompt(draft, labels_, prompt).edit);
        } catch (const OutOfMemory&) {
            throw;
        } catch (const Error&) {
            return;  // No model answers clicks, so they would gain the user nothing either.
        }
    }
}

bool HeldOutCases::tryOn(const std::string& id, const std::function<void()>& work) const {
    if (sources_.scoring) sources_.scoring(id);
    try {
        work();
        return true;
    } catch (const OutOfMemory&) {
        throw;
    } catch (const Error& fault) {
        if (sources_.warn) sources_.warn(std::format("{} is left out. {}", id, fault.what()));
        return false;
    }
}

}  // namespace limn
