#include "engine/learn/training/Validation.h"

#include "engine/core/Digest.h"
#include "engine/core/platform/Pages.h"
#include "engine/learn/runtime/data/Pieces.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/training/prompts/ClickSimulator.h"

namespace limn::learn {
namespace {

struct OutOfTime : std::exception {};

// A speck that one version has and the next has not must not decide between them.
constexpr std::ptrdiff_t smallestFalseAlarm = 20;  // Voxels.

/// For each class that the truth holds.
std::map<std::uint8_t, double> diceOf(const std::vector<std::uint8_t>& found, const std::vector<std::uint8_t>& truth) {
    std::array<double, 256> inFound{}, inTruth{}, inBoth{};
    for (std::size_t voxel = 0; voxel < truth.size(); ++voxel) {
        if ((found[voxel] == 0 && truth[voxel] == 0) || truth[voxel] == outsideScan) continue;
        ++inFound[found[voxel]];
        ++inTruth[truth[voxel]];
        if (found[voxel] == truth[voxel]) ++inBoth[truth[voxel]];
    }
    std::map<std::uint8_t, double> dice;
    for (std::uint8_t target = 1; target < outsideScan; ++target)
        if (inTruth[target] > 0) dice[target] = 2 * inBoth[target] / (inFound[target] + inTruth[target]);
    return dice;
}

/// For each region that the truth holds, under the class that it paints.
std::map<std::uint8_t, double> diceOf(const std::vector<ClassRegion>& regions, const std::vector<std::uint8_t>& found,
                                      const std::vector<std::uint8_t>& truth) {
    if (regions.empty()) return diceOf(found, truth);
    std::map<std::uint8_t, double> dice;
    for (const ClassRegion& region : regions) {
        ClassTable merged{};
        merged[outsideScan] = outsideScan;
        for (const int target : region.classes) merged[target] = static_cast<std::uint8_t>(region.paints);
        const auto inRegion = [&](std::vector<std::uint8_t> classes) {
            for (std::uint8_t& target : classes) target = merged[target];
            return classes;
        };
        dice.merge(diceOf(inRegion(found), inRegion(truth)));
    }
    return dice;
}

/// Carries out the last of the clicks, in one window around it. `volume.parts` is the mask's copy on the device.
void applyLastClick(Predictor& predictor, const VolumeView& volume, std::vector<Click> clicks,
                    std::vector<std::uint8_t>& mask) {
    const Device& device = predictor.device();
    const Size3 at{clicks.back().x, clicks.back().y, clicks.back().z};
    Size3 size, corner;
    for (int axis = 0; axis < 3; ++axis) {
        size[axis] = std::min(volume.size[axis], predictor.windowFor(volume.size[axis], predictor.plan().patch[axis]));
        corner[axis] = std::clamp(at[axis] - size[axis] / 2, 0, volume.size[axis] - size[axis]);
    }
    const auto voxels = static_cast<std::size_t>(size.voxels());
    const DeviceArray<std::int16_t> image(device, volume.channels * voxels);
    const DeviceArray<std::uint8_t> parts(device, voxels);
    launch(device, CopyBox{volume, corner, size, image.data(), parts.data()});
    for (Click& click : clicks) click = {click.x - corner.x, click.y - corner.y, click.z - corner.z, click.target};

    const Click& last = clicks.back();
    const bool includes = last.target != 0;
    const int label = includes ? last.target : mask[volume.size.offset(at.x, at.y, at.z)];
    const std::vector<float> margin =
        predictor.marginOf(label, {image.data(), parts.data(), size, volume.channels}, clicks);
    std::vector<std::uint8_t> changes = parts.download();
    for (std::size_t voxel = 0; voxel < voxels; ++voxel)
        changes[voxel] = (changes[voxel] == label) != includes && (margin[voxel] > 0) == includes ? 1 : 0;
    changes[size.offset(last.x, last.y, last.z)] = 1;
    for (const Size3 voxel : takePiece(changes, size, {last.x, last.y, last.z}))
        mask[volume.size.offset(voxel.x + corner.x, voxel.y + corner.y, voxel.z + corner.z)] =
            static_cast<std::uint8_t>(last.target);
}

/// Improves a mask on the model's grid as a careful user would: each click goes deep into an error, and changes one
/// label in one piece around itself. `image` is on the device.
void correctWithClicks(Predictor& predictor, VolumeView image, const std::vector<std::uint8_t>& truth, int count,
                       std::vector<std::uint8_t>& mask) {
    const Device& device = predictor.device();
    const DeviceArray<std::uint8_t> truthThere(device, truth);
    DeviceArray<std::uint8_t> maskThere(device, mask.size());
    const DeviceArray<Click> drawn(device, 1);
    image.parts = maskThere.data();
    ClickSimulator user(device, image.size, predictor.plan().spacing());
    for (std::vector<Click> clicks; std::ssize(clicks) < count;) {
        maskThere.upload(mask);
        const ClickSimulator::Draw next{ClickSimulator::careful, static_cast<std::uint32_t>(clicks.size()),
                                        drawn.data()};
        const std::vector<ClickSimulator::Sample> alone{{truthThere.data(), maskThere.data(), {next}}};
        user.measure(alone);
        user.draw(alone);
        if (clicks.emplace_back(drawn.download()[0]).target == Click::none) return;
        applyLastClick(predictor, image, clicks, mask);
    }
}

}  // namespace

Validation::Validation(const Model& model, const Device& device, const WindowSettings& windows, int clicks)
    : labels_(model.info.labels),
      clicks_(model.plan.architecture.prompts->takesPrompts() ? clicks : 0),
      predictor_(model, device, windows) {}

void Validation::add(const std::string& id, const CachedCase& cached, const ClassSet& unannotated) {
    std::vector<std::uint8_t> truth = truthOf(cached), absent;
    for (int target = 1; target <= std::ssize(labels_); ++target)
        if (!unannotated.has(target) && std::ranges::count(cached.landmarks(), target, &Landmarks::part) == 0)
            absent.push_back(static_cast<std::uint8_t>(target));
    truth.insert(truth.end(), absent.begin(), absent.end());  // Marking a label absent changes the truth too.
    const std::string digest = digestOf({reinterpret_cast<const char*>(truth.data()), truth.size()}).substr(0, 16);
    cases_.insert_or_assign(id, HeldOut{cached, unannotated, digest, absent});
}

Validation::Score Validation::score(const float* weights, StageClock& clock, Clock::time_point until,
                                    const Scorecard& known) {
    if (cases_.empty()) return {};
    predictor_.setWeights(weights);
    const auto voxelsOf = [](const HeldOut& item) { return static_cast<double>(item.cached.view().size.voxels()); };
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
        const Scorecard earlier = sharedWith(known, {{id, item.digest}});
        try {
            score.cases.push_back(earlier.empty() ? scoreCase(id, item, progress) : earlier[0]);
        } catch (const OutOfTime&) {
            break;
        }
        score.share = before + weight;
    }
    return score;
}

std::vector<std::uint8_t> Validation::truthOf(const CachedCase& cached) const {
    const VolumeView& held = cached.view();
    std::vector<std::uint8_t> truth(held.size.voxels());
    downloadBytes(cached.tier() == Tier::Device ? predictor_.device() : Device{}, truth.data(), held.parts,
                  truth.size());
    if (cached.tier() == Tier::Disk) releasePages(held.image, held.bytes());
    return truth;
}

CaseScore Validation::scoreCase(const std::string& id, const HeldOut& item, const Progress& progress) {
    const VolumeView& held = item.cached.view();
    VolumeView image{held.image, nullptr, held.size, held.channels};
    DeviceArray<std::int16_t> visiting;
    if (const Device& device = predictor_.device(); device.isCuda() && item.cached.tier() != Tier::Device) {
        visiting = {device, static_cast<std::size_t>(held.channels * held.size.voxels())};
        uploadBytes(device, visiting.data(), held.image, visiting.size() * sizeof(std::int16_t));
        image.image = visiting.data();
    }
    const std::shared_ptr<const void> releasing(held.image, [&](const void* first) {
        if (item.cached.tier() == Tier::Disk) releasePages(first, held.bytes());
    });

    std::vector<std::uint8_t> found = predictor_.classify(image, progress);
    std::ranges::replace_if(found, [&](std::uint8_t target) { return item.unannotated.has(target); }, 0);
    const std::vector<std::uint8_t> truth = truthOf(item.cached);
    CaseScore scores{id, item.digest};
    for (const std::uint8_t target : item.absent)
        scores.absent[labels_[target - 1].value] = std::ranges::count(found, target) >= smallestFalseAlarm;
    for (const auto& [target, dice] : diceOf(predictor_.plan().regions, found, truth))
        scores.labels[labels_[target - 1].value] = {dice, dice};
    if (clicks_ == 0) return scores;
    correctWithClicks(predictor_, image, truth, clicks_, found);
    for (const auto& [target, dice] : diceOf(found, truth)) scores.labels[labels_[target - 1].value].clicked = dice;
    return scores;
}

}  // namespace limn::learn
