#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/volume/Label.h"

namespace limn {

struct DicePair {
    double alone = 0, clicked = 0;  ///< Of the proposal, and after a few simulated clicks.
};

/// A model's Dice on one held-out case.
struct CaseScore {
    std::string id{};
    std::string truth{};                      ///< A digest. Two scores can be compared only if it is the same.
    std::map<LabelValue, DicePair> labels{};  ///< For each label that the case holds, unless it is `accepted`.
    std::map<LabelValue, bool> absent{};  ///< For each label that the case is known to lack: whether it was proposed.
    std::map<LabelValue, double> accepted{};  ///< The proposal's Dice for each of TrainingCase::accepted.
};
using Scorecard = std::vector<CaseScore>;

/// Each label's mean over the cases that hold it.
[[nodiscard]] std::map<LabelValue, DicePair> meansByLabel(const Scorecard& scores);
/// The mean of those; nothing if there are none.
[[nodiscard]] std::optional<DicePair> meanOf(const Scorecard& scores);
[[nodiscard]] std::optional<double> proposalDiceOf(const Scorecard& scores);
[[nodiscard]] int falseAlarmsIn(const Scorecard& scores);
/// The cases of `scores` that `other` also has, with the same truth: what two versions can be compared on.
[[nodiscard]] Scorecard sharedWith(const Scorecard& scores, const Scorecard& other);
[[nodiscard]] bool haveSameCases(const Scorecard& a, const Scorecard& b);

/// An immutable model file that a study's trainer has published.
struct ModelVersion {
    int id = 0;  ///< From 1, rising within a study.
    std::filesystem::path file{};
    std::int64_t steps = 0;
    std::optional<double> dice{};  ///< Without clicks, of its latest scores.
    bool promoted = false;         ///< The newest version that is promoted is the one that should be live.
    bool provisional = false;      ///< Promoted with too few held-out cases to tell whether it is better.
    std::string reason{};          ///< A sentence on why it was promoted, or was not.
    int trainingCases = 0;
    Scorecard scores{};  ///< As it was judged. It defends these against later versions, whatever is held out since.
    std::uint64_t bytes = 0;     ///< Of its file.
    LabelValue fallenLabel = 0;  ///< The one whose bad fall it was refused for; 0 if none.
    bool recovered = false;      ///< Its file was found without its scores, so nothing says that it can be spared.
    Scorecard rescored{};        ///< On the held-out cases that there were when it was last live, if those were others.

    [[nodiscard]] const Scorecard& latestScores() const { return rescored.empty() ? scores : rescored; }
};

/// As a Submission records it.
[[nodiscard]] inline std::string nameOfVersion(int id) { return "version " + std::to_string(id); }
/// Whether its figures are from other held-out cases than those of the newest version that was scored.
[[nodiscard]] bool isStale(const ModelVersion& version, std::span<const ModelVersion> oldestFirst);

/// The versions to delete, so that the rest are few and fit the budget. It spares `inUse`, the newest promoted one
/// and those that were recovered.
[[nodiscard]] std::vector<int> surplusVersions(std::span<const ModelVersion> oldestFirst, std::optional<int> inUse,
                                               std::uint64_t budgetBytes);

}  // namespace limn
