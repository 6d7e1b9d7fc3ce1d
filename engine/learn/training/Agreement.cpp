#include "engine/learn/training/Agreement.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/training/TrainingJson.h"
#include "engine/learn/runtime/model/ModelFile.h"

namespace limn::learn {
namespace {

using nlohmann::json;
using std::chrono::steady_clock;

// As CBOR, which takes a name that is not UTF-8.
std::vector<json> gatherValues(ProcessGroup& group, const json& own) {
    std::string bytes;
    json::to_cbor(own, bytes);
    std::vector<json> all;
    for (const std::string& theirs : group.gather(bytes)) all.push_back(json::from_cbor(theirs));
    return all;
}

void requireSame(ProcessGroup& group, const json& own) {
    const std::vector<json> all = gatherValues(group, own);
    for (int rank = 1; rank < group.size(); ++rank)
        for (const auto& item : all[0].items())
            if (all[rank][item.key()] != item.value())
                throw Error(std::format(
                    "Rank {} has {} than rank 0. All must see the same files and be given the same options.", rank,
                    item.key()));
}

}  // namespace

std::vector<TrainingCase> partOf(const std::vector<TrainingCase>& cases, int rank, int ranks) {
    const auto training = static_cast<int>(std::ranges::count(cases, false, &TrainingCase::validation));
    const int parts = std::clamp(training, 1, ranks);
    std::vector<TrainingCase> part;
    int learned = 0, heldOut = 0;
    for (const TrainingCase& item : cases)
        if (item.validation ? heldOut++ % ranks == rank : learned++ % parts == rank % parts) part.push_back(item);
    return part;
}

void requireSameJob(ProcessGroup& group, const TrainingJob& job) {
    if (group.size() == 1) return;
    std::string cases;
    for (const TrainingCase& item : job.cases) cases += std::format("{}/{}/", item.id, item.validation);
    const Recipe& recipe = job.recipe;
    requireSame(group,
                {{"other cases", digestOf(cases)},
                 {"another model to start from", {job.startFrom.empty(), job.resumeFrom.empty()}},
                 {"other options",
                  {job.epochs.value_or(0), job.deadline.has_value(), recipe.name, recipe.batch, recipe.epochSteps,
                   recipe.rates.muon, recipe.rates.others, recipe.validationInterval, job.options}}});
}

void requireSameModel(ProcessGroup& group, const Model& model) {
    if (group.size() == 1) return;
    requireSame(group,
                {{"another model to start from", {idOf(model.weights), model.plan.spacingMm, model.info.steps}}});
}

CaseCounts pool(ProcessGroup& group, CasePatches& cases, std::size_t validationCases,
                std::set<std::string>& trainedOn) {
    if (group.size() == 1) return {};
    std::set<std::string> ids;
    std::size_t heldOut = 0;
    for (const json& rank :
         gatherValues(group, {cases.ids(), validationCases, cases.taught().bits, cases.mirrors(), trainedOn})) {
        ids.merge(rank[0].get<std::set<std::string>>());
        heldOut += rank[1].get<std::size_t>();
        cases.addFromOtherRank({rank[2].get<decltype(ClassSet::bits)>()}, rank[3]);
        trainedOn.merge(rank[4].get<std::set<std::string>>());
    }
    return {std::ssize(ids) - std::ssize(cases), heldOut - validationCases};
}

Validation::Score pooled(ProcessGroup& group, const Validation::Score& own) {
    if (group.size() == 1) return own;
    Validation::Score all;
    for (const json& rank : gatherValues(group, {own.share, encodeScores(own.cases)})) {
        all.share = std::min(all.share, rank[0].get<double>());
        std::ranges::move(decodeScores(rank[1]), std::back_inserter(all.cases));
    }
    std::ranges::sort(all.cases, {}, &CaseScore::id);
    return all;
}

std::optional<steady_clock::time_point> asFirstRankSays(ProcessGroup& group,
                                                        std::optional<steady_clock::time_point> moment) {
    if (group.size() == 1) return moment;
    using Seconds = std::chrono::duration<double>;
    constexpr double never = 1e9;
    std::vector<double> said(2);
    if (group.leads() && moment) said = {1, std::min(Seconds(*moment - steady_clock::now()).count(), never)};
    said = group.sum(said);
    if (said[0] == 0) return std::nullopt;
    return steady_clock::now() + std::chrono::duration_cast<steady_clock::duration>(Seconds(said[1]));
}

}  // namespace limn::learn
