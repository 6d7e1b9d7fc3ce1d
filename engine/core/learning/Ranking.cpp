#include "engine/core/learning/Ranking.h"

#include <algorithm>
#include <map>
#include <utility>

namespace limn {
namespace {

constexpr std::size_t rankedAgainAtOnce = 50;
constexpr int casesBetweenUpdates = 25;

}  // namespace

Ranking::Ranking(Study& study, const TrainerLinks& links, std::function<void()> changed)
    : study_(study), links_(links), changed_(std::move(changed)) {}

void Ranking::refresh(const ModelVersion& version) {
    if (ranker_) return;
    std::map<std::string, int> rankedBy;
    for (const CaseSummary& item : study_.cases()) rankedBy[item.id] = item.uncertainty ? item.uncertainty->version : 0;
    const auto versionOf = [&](const TrainingCase& item) { return rankedBy[item.id]; };

    RankCases order{version.file, study_.unsubmitted()};
    std::erase_if(order.cases, [&](const TrainingCase& item) { return versionOf(item) == version.id; });
    std::ranges::stable_sort(order.cases, {}, versionOf);
    order.cases.resize(std::min(order.cases.size(), std::ranges::count(order.cases, 0, versionOf) + rankedAgainAtOnce));
    if (order.cases.empty()) return;
    try {
        ranker_.emplace(links_, [this, id = version.id](const TrainerNews& news) { hear(news, id); }).send(order);
    } catch (const std::exception& error) {
        hear(TrainerFailure{error.what()}, version.id);
    }
}

void Ranking::setSuspended(bool suspended) {
    if (ranker_) ranker_->setSuspended(suspended);
}

void Ranking::hear(const TrainerNews& news, int version) {
    if (const auto* ranked = std::get_if<CaseRanked>(&news)) {
        study_.setUncertainty(ranked->id, {ranked->uncertainty, version});
        if (++ranked_ % casesBetweenUpdates == 0) changed_();
        return;
    }
    if (const auto* beat = std::get_if<Heartbeat>(&news)) {
        if (std::chrono::duration<double>(beat->stalledSeconds) < links_.settings.patience) return;
        study_.setUncertainty(beat->caseId, {0, version});  // Or it would come first again.
        links_.publish(
            Notice{"The ranking of the cases " + beat->describeStall() + ". It goes on after the next submit."});
    } else if (const auto* failure = std::get_if<TrainerFailure>(&news)) {
        links_.publish(Notice{"The cases could not all be ranked. " + failure->message});
    } else if (!std::holds_alternative<TrainerDone>(news)) {
        return;
    }
    ranker_.reset();
    changed_();
}

}  // namespace limn
