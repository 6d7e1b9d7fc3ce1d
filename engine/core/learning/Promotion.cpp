#include "engine/core/learning/Promotion.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

namespace limn {
namespace {

constexpr int casesToTell = 2;
constexpr double noise = 0.005;

// A label that a model has barely learned swings from version to version, and has little to lose.
constexpr double learnedDice = 0.5;

double toleratedFall(std::ptrdiff_t cases) { return 0.04 + 0.04 / static_cast<double>(cases); }

bool hasCasesToTell(const Scorecard& scores) {
    return std::ranges::count_if(
               scores, [](const CaseScore& one) { return !one.labels.empty() || !one.absent.empty(); }) >= casesToTell;
}

/// What versions are ranked by: the mean Dice, in which a false alarm is one more case with a Dice of 0.
DicePair meritOf(Scorecard scores) {
    for (CaseScore& item : scores)
        for (const auto& [label, proposed] : item.absent)
            if (proposed) item.labels[label] = {};
    return meanOf(scores).value_or(DicePair{});
}

/// One that is being learned and that no held-out case has, so that its progress shows in no score.
const Label* unscoredLabel(const Scorecard& scores, const Baseline& baseline) {
    const std::map<LabelValue, DicePair> scored = meansByLabel(scores);
    const auto found = std::ranges::find_if(baseline.labels, [&](const Label& label) {
        return baseline.taught.contains(label.value) && !scored.contains(label.value);
    });
    return found != baseline.labels.end() ? &*found : nullptr;
}

/// Whether the scores are level with the best that the same cases have had.
bool isLevel(const Scorecard& scores, const Baseline& baseline) {
    if (falseAlarmsIn(scores) > falseAlarmsIn(baseline.live)) return false;
    const DicePair now = meritOf(scores);
    const auto beats = [&](const Scorecard& other) {
        const DicePair was = meritOf(sharedWith(other, scores));
        return sharedWith(scores, other).size() == scores.size() &&
               std::max(was.alone - now.alone, was.clicked - now.clicked) > noise;
    };
    return !beats(baseline.live) && std::ranges::none_of(baseline.promoted, beats, &ModelVersion::scores);
}

struct Fall {
    LabelValue label = 0;
    std::string sentence;
};

/// A label that has fallen badly since that version, on the cases that both were scored on.
std::optional<Fall> badFall(const Scorecard& now, const Scorecard& before, int version, const LabelScheme& labels) {
    const Scorecard shared = sharedWith(before, now);
    std::map<LabelValue, DicePair> means = meansByLabel(sharedWith(now, before));
    for (const auto& entry : meansByLabel(shared)) {
        const LabelValue value = entry.first;
        const DicePair was = entry.second;
        const Label* label = findLabel(labels, value);
        const auto cases =
            std::ranges::count_if(shared, [&](const CaseScore& one) { return one.labels.contains(value); });
        for (const auto kind : {&DicePair::alone, &DicePair::clicked})
            if (label != nullptr && was.*kind >= learnedDice && was.*kind - means[value].*kind > toleratedFall(cases))
                return Fall{
                    value,
                    std::format("\"{}\" fell from {:.2f} in version {} to {:.2f}{}. Check it in the newest cases.",
                                label->name, was.*kind, version, means[value].*kind,
                                kind == &DicePair::clicked ? " with clicks" : "")};
    }
    return {};
}

}  // namespace

void judge(ModelVersion& candidate, const Baseline& baseline) {
    const auto decide = [&](bool promoted, bool provisional, std::string reason) {
        candidate.promoted = promoted;
        candidate.provisional = provisional;
        candidate.reason = std::move(reason);
    };
    if (baseline.promoted.empty()) return decide(true, true, "It is the study's first model.");

    // Wrong labels reach the held-out cases too, where they reward the version that has learned them. So each earlier
    // version also defends the cases that it was scored on.
    const int live = baseline.promoted.back().id;
    std::optional<Fall> fall = badFall(candidate.scores, baseline.live, live, baseline.labels);
    for (const ModelVersion& earlier : std::views::reverse(baseline.promoted))
        if (!fall) fall = badFall(candidate.scores, earlier.scores, earlier.id, baseline.labels);
    if (fall) {
        candidate.fallenLabel = fall->label;
        return decide(false, false, fall->sentence);
    }
    if (!hasCasesToTell(candidate.scores))
        return decide(true, true, "Too few cases are held out to tell whether it is better.");

    const DicePair now = meritOf(candidate.scores), was = meritOf(baseline.live);
    const bool better = now.alone > was.alone && now.clicked >= was.clicked;
    if (const Label* label = unscoredLabel(candidate.scores, baseline);
        label != nullptr && !better && isLevel(candidate.scores, baseline))
        return decide(true, true,
                      std::format("It is level with version {}, and no held-out case has \"{}\" yet to tell more.",
                                  live, label->name));
    const int alarms = falseAlarmsIn(candidate.scores), liveAlarms = falseAlarmsIn(baseline.live);
    const std::string ofAlarms =
        alarms + liveAlarms == 0
            ? ""
            : std::format(" That counts each false alarm as 0: {} against {}.", alarms, liveAlarms);
    decide(
        better, false,
        std::format("It {} version {}: Dice {:.3f} against {:.3f}, and with clicks {:.3f} against {:.3f}.{}",
                    better ? "beat" : "did not beat", live, now.alone, was.alone, now.clicked, was.clicked, ofAlarms));
}

void promoteByHand(std::span<ModelVersion> oldestFirst, std::size_t index, const LabelScheme& labels) {
    ModelVersion& chosen = oldestFirst[index];
    if (!std::exchange(chosen.promoted, true)) chosen.reason = "It was chosen by hand.";
    chosen.fallenLabel = 0;
    // The user has overruled the scores that spoke against it, or they would refuse every version that follows it.
    for (ModelVersion& earlier : oldestFirst.first(index))
        if (badFall(chosen.scores, earlier.scores, earlier.id, labels)) earlier.scores.clear();
    for (ModelVersion& later : oldestFirst.subspan(index + 1))
        if (std::exchange(later.promoted, false)) {
            later.provisional = false;
            later.reason = std::format("It was rolled back to version {}.", chosen.id);
        }
}

}  // namespace limn
