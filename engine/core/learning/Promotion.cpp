#include "engine/core/learning/Promotion.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

namespace limn {
namespace {

constexpr int casesToTell = 2;
constexpr double noise = 0.005;
// Where three clicks land is chance, so they outweigh a better proposal only by a clear margin.
constexpr double clickNoise = 0.02;

// A label that a model has barely learned swings from version to version, and has little to lose.
constexpr double learnedDice = 0.5;

double toleratedFall(std::ptrdiff_t cases) { return 0.04 + 0.04 / static_cast<double>(cases); }

// An accepted proposal scores about 1 for the version that made it, and a better version may well draw it otherwise.
constexpr double toleratedShareOfAccepted = 1.0 / 3;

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

/// One that is being learned and that no held-out case has independent truth for, so its progress shows in no score.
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
               (was.alone - now.alone > noise || was.clicked - now.clicked > clickNoise);
    };
    return !beats(baseline.live) && std::ranges::none_of(baseline.promoted, beats, &ModelVersion::scores);
}

struct Fall {
    LabelValue label = 0;
    std::string sentence;
};

/// The accepted labels in place of the independent ones.
Scorecard acceptedIn(Scorecard scores) {
    for (CaseScore& item : scores) {
        item.labels.clear();
        for (const auto& [label, dice] : item.accepted) item.labels[label] = {dice, dice};
    }
    return scores;
}

/// A label whose proposals have fallen badly since that version, on the cases that both were scored on.
std::optional<Fall> badFall(const Scorecard& now, const Scorecard& before, int version, const LabelScheme& labels) {
    const Scorecard ours = sharedWith(now, before), theirs = sharedWith(before, now);
    for (const bool accepted : {false, true}) {
        std::map<LabelValue, DicePair> means = meansByLabel(accepted ? acceptedIn(ours) : ours);
        for (const auto& entry : meansByLabel(accepted ? acceptedIn(theirs) : theirs)) {
            const LabelValue value = entry.first;
            const double was = entry.second.alone, is = means[value].alone;
            const Label* label = findLabel(labels, value);
            const auto cases =
                std::ranges::count_if(theirs, [&](const CaseScore& one) { return one.labels.contains(value); });
            const double tolerated = accepted ? toleratedShareOfAccepted * was : toleratedFall(cases);
            if (label != nullptr && was >= learnedDice && was - is > tolerated)
                return Fall{
                    value,
                    std::format("\"{}\" fell from {:.2f} in version {} to {:.2f}{}. Check it in the newest cases.",
                                label->name, was, version, is, accepted ? " on accepted proposals" : "")};
        }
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
    if (!hasCasesToTell(candidate.scores) && baseline.liveIsEnsemble)
        return decide(
            false, false,
            std::format("Too few cases are held out to tell whether one network can replace all those of version {}.",
                        live));
    if (!hasCasesToTell(candidate.scores))
        return decide(
            true, true,
            std::ranges::all_of(candidate.scores, [](const CaseScore& one) { return one.accepted.empty(); })
                ? "Too few cases are held out to tell whether it is better."
                : "The held-out cases are mostly accepted proposals, which cannot tell whether it is better.");

    const DicePair now = meritOf(candidate.scores), was = meritOf(baseline.live);
    const bool better = now.alone > was.alone && now.clicked >= was.clicked - clickNoise;
    if (const Label* label = unscoredLabel(candidate.scores, baseline);
        label != nullptr && !better && isLevel(candidate.scores, baseline))
        return decide(
            true, true,
            std::format("It is level with version {}, and no held-out case can tell yet how it does on \"{}\".", live,
                        label->name));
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
