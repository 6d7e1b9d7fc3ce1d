#include "engine/learn/training/patches/CasePatches.h"

#include <format>
#include <numeric>
#include <ranges>
#include <utility>

#include "engine/core/Digest.h"

namespace limn::learn {

CasePatches::CasePatches(const Model& model, const Device& device, Settings settings)
    : anyLabel_(model.learnsAnyLabel()),
      seed_(settings.seed),
      augmentation_(settings.augmentation.value_or(augmentationFor(model.plan))),
      mirrorChances_(augmentation_.mirrored),
      ahead_(device, model.plan.patch, std::move(settings.read)) {
    for (int scale = 0; scale < model.plan.scales(); ++scale) plans_.push_back(model.plan.atScale(scale));
}

void CasePatches::add(const std::string& id, CachedCase cached, const ClassSet& unannotated,
                      std::map<int, CachedCase> closer) {
    seek(serial_);
    if (const auto earlier = cases_.find(id); earlier != cases_.end() && !anyLabel_)
        sides_.remove(earlier->second.cached);
    if (!anyLabel_) sides_.add(cached);
    // Any mirror swaps left and right, as the anatomy shows them.
    const bool handed = sides_.matterAlong(0);
    for (int axis = 0; axis < 3; ++axis)
        augmentation_.mirrored[axis] = handed || sides_.matterAlong(axis) ? 0 : mirrorChances_[axis];
    std::iota(mirrorImages_.begin(), mirrorImages_.end(), 0);
    if (const auto paired = handed ? sides_.mirrorImages() : std::nullopt) {
        mirrorImages_ = *paired;
        augmentation_.mirrored.x = augmentation_.mirroredInPairs;
    }
    const auto take = [this](const CachedCase& one) {
        ahead_.makeRoomFor(one);
        for (const Landmarks& part : one.landmarks()) taught_.add(part.part);
    };
    take(cached);
    for (const auto& [scale, one] : closer) take(one);
    cases_.insert_or_assign(id, Case{std::move(cached), unannotated, std::move(closer)});
    firstRoundStart_ = serial_;
    roundStart_ = -1;
}

std::vector<std::string> CasePatches::ids() const {
    const auto all = std::views::keys(cases_);
    return {all.begin(), all.end()};
}

void CasePatches::addFromOtherRank(const ClassSet& taught, bool mirrors) {
    for (std::size_t word = 0; word < taught.bits.size(); ++word) taught_.bits[word] |= taught.bits[word];
    if (mirrors) return;
    mirrorChances_ = augmentation_.mirrored = {};
    augmentation_.mirroredInPairs = 0;
}

Mirroring CasePatches::mirroring() const {
    Mirroring learned;
    for (int axis = 0; axis < 3; ++axis)
        if (augmentation_.mirrored[axis] > 0) learned.axes.push_back(axis);
    if (learned.axes.empty() || std::ranges::is_sorted(mirrorImages_)) return learned;
    if (!plans_.front().regions.empty()) return {};  // Their outputs have no twins.
    learned.twins.assign(mirrorImages_.begin(), mirrorImages_.begin() + plans_.front().architecture.classes);
    return learned;
}

std::size_t CasePatches::partlyLabelled() const {
    return std::ranges::count_if(
        cases_, [&](const auto& item) { return item.second.unannotated.within(taught_).bits != ClassSet{}.bits; });
}

std::uint64_t CasePatches::digest() const {
    const Size3 patch = plans_.front().patch;
    std::string text = std::format("{} {} {} {}", firstRoundStart_, patch.x, patch.y, patch.z);
    for (const auto& [id, item] : cases_) {
        text += '/' + id;
        for (const std::uint32_t word : item.unannotated.bits) text += std::format(" {}", word);
        for (const Landmarks& part : item.cached.landmarks()) text += std::format(" {} {}", part.part, part.voxels);
    }
    return checksumOf({}, text);
}

Framing CasePatches::next(StageClock& clock) {
    clock.enter(Stage::Augment, "choose patches");
    while (!ahead_.full()) ahead_.request(draw(serial_ + static_cast<std::int64_t>(ahead_.size())));
    Framing framing = ahead_.take(clock);
    ++serial_;
    ++taken_;
    hits_ += framing.source->tier() == Tier::Device ? 1 : 0;
    return framing;
}

void CasePatches::seek(std::int64_t serial) {
    ahead_.clear();
    serial_ = serial;
}

std::optional<double> CasePatches::takeHitRate() {
    const double hits = std::exchange(hits_, 0), taken = std::exchange(taken_, 0);
    return taken > 0 ? std::optional(hits / taken) : std::nullopt;
}

Framing CasePatches::draw(std::int64_t serial) {
    const std::int64_t place = (serial - firstRoundStart_) % std::ssize(cases_);
    if (std::exchange(roundStart_, serial - place) != serial - place) {
        Random shuffling(~seed_, roundStart_);
        order_.clear();
        for (const auto& named : cases_) {
            order_.push_back(&named);
            std::swap(shuffling.pick(order_), order_.back());
        }
    }
    Random random(seed_, serial);
    const auto& [id, item] = *order_[place];
    const int scale = drawScale(item, random);
    Augmentation odds = augmentation_;
    // A closer look is only ever taken at something that was found.
    if (scale > 0 && odds.aimed > 0) odds.aimed = 0.9F;
    Framing framing = drawFraming(scale == 0 ? item.cached : item.closer.at(scale), plans_[scale], odds, random);
    framing.caseId = id;
    framing.serial = serial;
    if (framing.axes.x.dot(framing.axes.y.cross(framing.axes.z)) < 0) framing.classOf = mirrorImages_;
    if (anyLabel_) {
        std::fill_n(framing.classOf.begin(), outsideScan, 0);
        if (framing.subject != nullptr) framing.classOf[framing.subject->part] = 1;
        return framing;
    }
    // A label that no case holds counts as absent, or nothing would keep it from taking the background's place.
    for (int target = 1; target < plans_.front().architecture.classes; ++target)
        if (item.unannotated.has(target) && taught_.has(target)) framing.unannotated.add(framing.classOf[target]);
    return framing;
}

// Finding gets a share of its own. The rest is divided evenly among the case's labels, each at its finest scale.
int CasePatches::drawScale(const Case& item, Random& random) const {
    if (item.closer.empty() || random.chance(0.2F)) return 0;
    std::vector<int> scales;
    for (const auto& [scale, one] : item.closer) scales.insert(scales.end(), one.landmarks().size(), scale);
    scales.resize(std::max({scales.size(), item.cached.landmarks().size(), std::size_t{1}}));
    return random.pick(scales);
}

}  // namespace limn::learn
