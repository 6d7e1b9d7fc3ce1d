#include "engine/learn/training/Validation.h"

#include "engine/core/platform/Pages.h"
#include "engine/core/score/Scores.h"
#include "engine/learn/runtime/inference/Proposal.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

struct OutOfTime : std::exception {};

DeviceArray<std::int16_t> boxOnDevice(const CachedCase& cached, const Box& points, const Device& device) {
    const VolumeView& held = cached.view();
    const Size3 size{points.extent(0), points.extent(1), points.extent(2)};
    // A GPU cannot read a mapped file.
    const bool viaHost = cached.tier() == Tier::Disk && device.isCuda();
    const Device copier = viaHost ? Device{.threads = device.threads} : device;
    DeviceArray<std::int16_t> image(copier, held.channels * points.voxelCount());
    const DeviceArray<std::uint8_t> parts(copier, points.voxelCount());
    launch(copier, CopyBox{held, {points.begin.i, points.begin.j, points.begin.k}, size, image.data(), parts.data()});
    if (cached.tier() == Tier::Disk) releasePages(held.image, held.bytes());
    return viaHost ? DeviceArray<std::int16_t>(device, image.download()) : std::move(image);
}

/// A model's regions, or else each class by itself.
std::vector<ClassRegion> scoredRegionsOf(const Plan& plan) {
    std::vector<ClassRegion> regions = plan.regions;
    for (int target = 1; plan.regions.empty() && target < plan.architecture.classes; ++target)
        regions.push_back({{}, {target}, target});
    return regions;
}

Spans unionOf(const std::map<int, Spans>& byClass, const std::vector<int>& classes) {
    Spans all;
    for (const int target : classes)
        if (byClass.contains(target)) all = united(all, byClass.at(target));
    return all;
}

}  // namespace

void addScores(EpochReport& report, const Scorecard& scores) {
    report.validated = true;
    if (const auto mean = meanOf(scores)) report.dice = mean->alone;
    for (const CaseScore& item : scores)
        if (const auto mean = meanOf({item})) report.worst.push_back({item.id, mean->alone});
    std::ranges::stable_sort(report.worst, {}, &CaseDice::dice);
    report.worst.resize(std::min<std::size_t>(report.worst.size(), 8));
}

Validation::Validation(const Model& model, const Device& device, const WindowSettings& windows)
    : labels_(model.info.labels), predictor_(model, device, windows) {}

void Validation::add(const std::string& id, CachedScales cached, const ClassSet& unannotated) {
    cases_.insert_or_assign(id, HeldOut{std::move(cached), unannotated});
}

Validation::Score Validation::score(const float* weights, StageClock& clock, Clock::time_point until) {
    if (cases_.empty()) return {};
    predictor_.setWeights(weights);
    const auto voxelsOf = [](const HeldOut& item) {
        return static_cast<double>(item.cached.whole.view().size.voxels());
    };
    double allVoxels = 0;
    for (const auto& [id, item] : cases_) allVoxels += voxelsOf(item);

    Score score{.share = 0};
    const auto late = [&] { return Clock::now() > until; };
    for (const auto& [id, item] : cases_) {
        // The first case always gets its first windows, which is all that a small one needs.
        if (!score.cases.empty() && late()) break;
        const double before = score.share, weight = voxelsOf(item) / allVoxels;
        const auto progress = [&](double done) {
            score.share = before + done * weight;
            if (done < 1 && late()) throw OutOfTime();
        };
        clock.enter(Stage::Validate, {}, id);
        try {
            score.cases.push_back(scoreCase(id, item, progress));
        } catch (const OutOfTime&) {
            break;
        }
        score.share = before + weight;
    }
    return score;
}

CaseScore Validation::scoreCase(const std::string& id, const HeldOut& item, const Progress& progress) {
    const auto& [whole, closer, truth] = item.cached;
    const auto read = [&](int scale, const Box& points) {
        return boxOnDevice(scale == 0 ? whole : closer.at(scale), points, predictor_.device());
    };
    std::map<int, Spans> found = propose(predictor_, truth.grid, read, progress).classes;
    std::erase_if(found, [&](const auto& entry) { return item.unannotated.has(entry.first); });
    const Spans unjudged = unionOf(truth.classes, {outsideScan});

    CaseScore scores{id};
    for (const ClassRegion& region : scoredRegionsOf(predictor_.plan())) {
        const Spans wanted = unionOf(truth.classes, region.classes);
        const Spans held = without(unionOf(found, region.classes), unjudged);
        const LabelScore counts{voxelCount(wanted), voxelCount(held), voxelCount(intersected(wanted, held))};
        if (const auto dice = counts.dice()) scores.labels[labels_[region.paints - 1].value] = {*dice, *dice};
    }
    return scores;
}

}  // namespace limn::learn
