#include "engine/core/training/Versions.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace limn {

std::map<LabelValue, DicePair> meansByLabel(const Scorecard& scores) {
    std::map<LabelValue, DicePair> means;
    std::map<LabelValue, int> counts;
    for (const CaseScore& item : scores)
        for (const auto& [label, dice] : item.labels) {
            means[label].alone += dice.alone;
            means[label].clicked += dice.clicked;
            ++counts[label];
        }
    for (auto& [label, mean] : means) mean = {mean.alone / counts[label], mean.clicked / counts[label]};
    return means;
}

std::optional<DicePair> meanOf(const Scorecard& scores) {
    const std::map<LabelValue, DicePair> means = meansByLabel(scores);
    if (means.empty()) return std::nullopt;
    DicePair sum;
    for (const auto& [label, mean] : means) sum = {sum.alone + mean.alone, sum.clicked + mean.clicked};
    const auto count = static_cast<double>(means.size());
    return DicePair{sum.alone / count, sum.clicked / count};
}

std::optional<double> proposalDiceOf(const Scorecard& scores) {
    const std::optional<DicePair> mean = meanOf(scores);
    return mean ? std::optional(mean->alone) : std::nullopt;
}

int falseAlarmsIn(const Scorecard& scores) {
    int count = 0;
    for (const CaseScore& item : scores)
        for (const auto& [label, proposed] : item.absent) count += proposed ? 1 : 0;
    return count;
}

Scorecard sharedWith(const Scorecard& scores, const Scorecard& other) {
    std::set<std::pair<std::string, std::string>> known;
    for (const CaseScore& item : other) known.emplace(item.id, item.truth);
    Scorecard shared = scores;
    std::erase_if(shared, [&](const CaseScore& item) { return !known.contains({item.id, item.truth}); });
    return shared;
}

bool haveSameCases(const Scorecard& a, const Scorecard& b) {
    return a.size() == b.size() && sharedWith(a, b).size() == a.size();
}

bool isStale(const ModelVersion& version, std::span<const ModelVersion> oldestFirst) {
    if (!version.dice) return false;
    for (const ModelVersion& other : std::views::reverse(oldestFirst))
        if (!other.latestScores().empty()) return !haveSameCases(version.latestScores(), other.latestScores());
    return false;
}

std::vector<int> surplusVersions(std::span<const ModelVersion> oldestFirst, std::optional<int> inUse,
                                 std::uint64_t budgetBytes) {
    // The best version before each batch of new cases is the one to go back to if those were bad.
    std::map<int, const ModelVersion*> milestones;
    for (const ModelVersion& version : oldestFirst) {
        if (!version.promoted) continue;
        const ModelVersion*& best = milestones[version.trainingCases];
        if (best == nullptr || version.dice >= best->dice) best = &version;
    }

    constexpr int recentPromoted = 5, recentRefused = 3, most = 60;
    int promoted = 0, refused = 0, kept = 0;
    std::uint64_t bytes = 0;
    std::vector<const ModelVersion*> wanted, recent;
    std::vector<int> surplus;
    for (const ModelVersion& version : std::views::reverse(oldestFirst)) {
        if (version.recovered) continue;
        const bool isRecent = version.promoted ? ++promoted <= recentPromoted : ++refused <= recentRefused;
        if (version.id == inUse || (version.promoted && promoted == 1))
            bytes += version.bytes;
        else if (version.promoted && milestones[version.trainingCases] == &version)
            wanted.push_back(&version);
        else if (isRecent)
            recent.push_back(&version);
        else
            surplus.push_back(version.id);
    }
    wanted.insert(wanted.begin() + std::min<std::ptrdiff_t>(std::ssize(wanted), most - std::ssize(recent)),
                  recent.begin(), recent.end());
    for (const ModelVersion* version : wanted) {
        bytes += version->bytes;
        if (bytes > budgetBytes || ++kept > most) surplus.push_back(version->id);
    }
    return surplus;
}

}  // namespace limn
