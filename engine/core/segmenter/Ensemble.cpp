#include "engine/core/segmenter/Ensemble.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/volume/Pieces.h"

namespace limn {
namespace {

using Members = std::vector<std::unique_ptr<Segmenter>>;

/// `mean` is that of the `count` - 1 before. What does not change is not written, so empty pages stay so.
void addToMean(Probabilities& mean, const Probabilities& next, std::size_t count) {
    for (Probabilities::Output& output : mean.outputs) {
        const auto same = std::ranges::find_if(
            next.outputs, [&](const Probabilities::Output& other) { return sameName(other.name, output.name); });
        if (same == next.outputs.end() || mean.ofRegions != next.ofRegions)
            throw Error(std::format("The models of an ensemble must have the same outputs, and not all have \"{}\".",
                                    output.name));
        std::vector<LabelValue>& levels = output.levels.voxels;
        for (std::size_t at = 0; at < levels.size(); ++at)
            if (const int difference = same->levels.voxels[at] - levels[at]; difference != 0)
                levels[at] += static_cast<int>(std::lround(difference / static_cast<double>(count)));
    }
}

class EnsembleSession final : public InferenceSession {
public:
    EnsembleSession(const Members& members, const ModelInfo& info, const Image& scan, const std::stop_token& stop)
        : info_(info) {
        for (const auto& member : members) sessions_.push_back(member->prepare(scan, stop));
    }

    [[nodiscard]] LabelMap propose(const Progress& progress) override { return proposeSoftly(progress).mask; }

    [[nodiscard]] SoftProposal proposeSoftly(const Progress& progress) override {
        Probabilities mean;
        for (std::size_t index = 0; index < sessions_.size(); ++index) {
            SoftProposal next = sessions_[index]->proposeSoftly(progressOfPart(progress, index, sessions_.size()));
            if (index == 0)
                mean = std::move(next.probabilities);
            else
                addToMean(mean, next.probabilities, index + 1);
        }
        LabelMap mask = likeliestLabels(mean);
        postprocess(mask, info_);
        return {std::move(mask), std::move(mean)};
    }

private:
    const ModelInfo& info_;
    std::vector<std::unique_ptr<InferenceSession>> sessions_;
};

class Ensemble final : public Segmenter {
public:
    Ensemble(Members members, ModelInfo info) : members_(std::move(members)), info_(std::move(info)) {}

    [[nodiscard]] const ModelInfo& info() const override { return info_; }
    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan, const std::stop_token& stop) override {
        return std::make_unique<EnsembleSession>(members_, info_, scan, stop);
    }

private:
    Members members_;
    ModelInfo info_;
};

}  // namespace

std::unique_ptr<Segmenter> makeEnsemble(Members members, ModelInfo info) {
    for (const auto& member : members)
        for (const auto& other : members)
            for (const Label& label : other->info().labels)
                if (findLabel(member->info().labels, label.name) == nullptr)
                    throw Error(std::format(
                        "The models of an ensemble must know the same labels, and not all know \"{}\".", label.name));
    return std::make_unique<Ensemble>(std::move(members), std::move(info));
}

ModelInfo infoOfEnsemble(const std::vector<ModelInfo>& members) {
    const ModelInfo& first = members.front();
    ModelInfo all{.recipe = first.recipe, .labels = first.labels, .imageChannels = first.imageChannels};
    all.takesPrompts = false;
    all.inputs = first.inputs;
    for (const ModelInfo& member : members) {
        all.id += member.id;
        all.steps += member.steps;
        all.trainedOn.insert(member.trainedOn.begin(), member.trainedOn.end());
        if (all.licence.find(member.licence) == std::string::npos)
            all.licence += (all.licence.empty() ? "" : " and ") + member.licence;
    }
    if (std::ranges::all_of(members,
                            [&](const ModelInfo& member) { return member.keepsLargest == first.keepsLargest; }))
        all.keepsLargest = first.keepsLargest;
    all.id = digestOf(all.id).substr(0, 16);
    return all;
}

void postprocess(LabelMap& mask, const ModelInfo& model) {
    for (const std::vector<LabelValue>& values : model.keepsLargest) keepLargestPiece(mask, values);
}

}  // namespace limn
