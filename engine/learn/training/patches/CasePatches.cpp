#include "engine/learn/training/patches/CasePatches.h"

#include <format>
#include <ranges>
#include <utility>

#include "engine/core/Digest.h"

namespace limn::learn {

CasePatches::CasePatches(const Model& model, const Device& device, Settings settings)
    : plan_(model.plan),
      seed_(settings.seed),
      augmentation_(settings.augmentation.value_or(augmentationFor(model.plan))),
      mirrorChances_(augmentation_.mirrored),
      ahead_(device, plan_.patch, std::move(settings.read)) {}

void CasePatches::add(const std::string& id, CachedCase cached, const ClassSet& unannotated) {
    seek(serial_);
    ahead_.makeRoomFor(cached);
    if (const auto earlier = cases_.find(id); earlier != cases_.end()) sides_.remove(earlier->second.cached);
    sides_.add(cached);
    // Any mirror swaps left and right, as the anatomy shows them.
    const bool handed = sides_.matterAlong(0);
    for (int axis = 0; axis < 3; ++axis)
        augmentation_.mirrored[axis] = handed || sides_.matterAlong(axis) ? 0 : mirrorChances_[axis];
    for (const Landmarks& part : cached.landmarks()) taught_.add(part.part);
    cases_.insert_or_assign(id, Case{std::move(cached), unannotated});
    firstRoundStart_ = serial_;
    roundStart_ = -1;
}

std::vector<std::string> CasePatches::ids() const {
    const auto all = std::views::keys(cases_);
    return {all.begin(), all.end()};
}

void CasePatches::addFromOtherRank(const ClassSet& taught, bool mirrors) {
    for (std::size_t word = 0; word < taught.bits.size(); ++word) taught_.bits[word] |= taught.bits[word];
    if (!mirrors) mirrorChances_ = augmentation_.mirrored = {};
}

std::size_t CasePatches::partlyLabelled() const {
    return std::ranges::count_if(
        cases_, [&](const auto& item) { return item.second.unannotated.within(taught_).bits != ClassSet{}.bits; });
}

std::uint64_t CasePatches::digest() const {
    std::string text = std::format("{} {} {} {}", firstRoundStart_, plan_.patch.x, plan_.patch.y, plan_.patch.z);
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
    Framing framing = drawFraming(item.cached, plan_, augmentation_, random);
    framing.caseId = id;
    framing.serial = serial;
    // A label that no case holds counts as absent, or nothing would keep it from taking the background's place.
    framing.unannotated = item.unannotated.within(taught_);
    return framing;
}

}  // namespace limn::learn
