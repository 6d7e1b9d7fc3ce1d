#pragma once

#include <map>
#include <string>

#include "engine/learn/training/augmentation/Augmentation.h"
#include "engine/learn/training/patches/LabelSides.h"
#include "engine/learn/training/patches/Prefetcher.h"

namespace limn::learn {

/// Augmented patches of the labelled cases. They are drawn some way ahead in every tier, so that the boxes of spilled
/// cases can be fetched in time. With the same cases, a patch follows from the seed and its serial number alone.
class CasePatches final : public PatchSource {
public:
    struct Settings {
        std::uint64_t seed = 0;
        std::optional<Augmentation> augmentation{};  ///< By default, what suits the model.
        std::function<void(const CopyBox&)> read = readMappedBox;
    };

    CasePatches(const Model& model, const Device& device, Settings settings);
    explicit CasePatches(const Model& model, const Device& device = {}) : CasePatches(model, device, Settings{}) {}

    /// Replaces an earlier case of the same id. Each case is drawn once before any is drawn again.
    /// For `closer`, see CachedScales.
    void add(const std::string& id, CachedCase cached, const ClassSet& unannotated = {},
             std::map<int, CachedCase> closer = {});
    [[nodiscard]] std::size_t size() const { return cases_.size(); }
    [[nodiscard]] std::vector<std::string> ids() const;
    /// The classes that some case holds.
    [[nodiscard]] const ClassSet& taught() const { return taught_; }
    [[nodiscard]] bool mirrors() const { return augmentation_.mirrored.length() > 0; }
    [[nodiscard]] Mirroring mirroring() const;
    /// What the cases of another rank have shown.
    void addFromOtherRank(const ClassSet& taught, bool mirrors);
    /// How many cases leave one of those unannotated.
    [[nodiscard]] std::size_t partlyLabelled() const;
    /// Differs if the same serial numbers would give other patches.
    [[nodiscard]] std::uint64_t digest() const;

    [[nodiscard]] Framing next(StageClock& clock) override;
    /// Of the next patch.
    [[nodiscard]] std::int64_t serial() const { return serial_; }
    void seek(std::int64_t serial);
    /// The share of the patches since the last call whose case was on the device.
    [[nodiscard]] std::optional<double> takeHitRate();

private:
    struct Case {
        CachedCase cached;
        ClassSet unannotated;
        std::map<int, CachedCase> closer;
    };

    [[nodiscard]] Framing draw(std::int64_t serial);
    [[nodiscard]] int drawScale(const Case& item, Random& random) const;

    std::vector<Plan> plans_;  ///< At each scale.
    bool anyLabel_;            ///< Each patch then has one class, which is the label that it is aimed at.
    std::uint64_t seed_;
    Augmentation augmentation_;
    Vec3 mirrorChances_;  ///< Where no label has a side.
    LabelSides sides_;
    ClassTable mirrorImages_{};
    std::map<std::string, Case> cases_;
    ClassSet taught_{};
    std::vector<const std::pair<const std::string, Case>*> order_;  ///< Of the round that began at `roundStart_`.
    std::int64_t serial_ = 0, roundStart_ = -1, firstRoundStart_ = 0;
    int hits_ = 0, taken_ = 0;
    Prefetcher ahead_;  ///< After the cases, which it reads until it is destroyed.
};

}  // namespace limn::learn
