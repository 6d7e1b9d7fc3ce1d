#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/learn/training/TrainingJob.h"
#include "engine/learn/training/Validation.h"
#include "engine/learn/training/patches/CasePatches.h"

// What the ranks of a training share out, and what they tell each other between steps.
namespace limn::learn {

/// Every n-th case of each kind. A validation case goes to one rank only. With more ranks than training cases, those
/// are given out again, so that each rank has something to learn from.
[[nodiscard]] std::vector<TrainingCase> partOf(const std::vector<TrainingCase>& cases, int rank, int ranks);

/// Throws Error unless all ranks start from the same model, with the same cases and the same end.
void requireSameJob(ProcessGroup& group, const TrainingJob& job);
void requireSameModel(ProcessGroup& group, const Model& model);

struct CaseCounts {
    std::int64_t training = 0;
    std::size_t validation = 0;
};

/// Once the cases are read: adds what the other ranks' have shown, and returns how many those are.
[[nodiscard]] CaseCounts pool(ProcessGroup& group, CasePatches& cases, std::size_t validationCases,
                              std::set<std::string>& trainedOn);

[[nodiscard]] Validation::Score pooled(ProcessGroup& group, const Validation::Score& own);

[[nodiscard]] std::optional<std::chrono::steady_clock::time_point> asFirstRankSays(
    ProcessGroup& group, std::optional<std::chrono::steady_clock::time_point> moment);

}  // namespace limn::learn
