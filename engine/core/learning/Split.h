#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/training/Training.h"

// Which cases are held out from training. The cases of one patient stay together, and where they have come apart,
// training takes them all: a model cannot unlearn a patient.
namespace limn {

struct SplitCase {
    std::string id, patient;
    std::vector<std::string> digests;  ///< Of its image, one of each kind. Cases that share one are one patient's.
    bool labelled = false;
    std::optional<bool> heldOut{};  ///< If its dataset says.
    bool accepted = false;          ///< All its labels are accepted proposals, which cannot score a model.
};
/// Whether a model has learned from the image of the case at that index. It is asked of as few as may be.
using WasLearned = std::function<bool(std::size_t)>;

struct Split {
    std::vector<std::pair<std::string, bool>> heldOut{};  ///< For each case that gets a place, in order.
    std::vector<std::string> released{};                  ///< They were to be held out, and are trained on.
};

/// A patient's place in any random choice, from 0 to 1. It is the same on every machine.
[[nodiscard]] double lotOf(const std::string& patient);

/// For each case its fold of a cross-validation, from 0, or -1 if it has no label. Throws Error if patients are too
/// few.
[[nodiscard]] std::vector<int> dealIntoFolds(const std::vector<SplitCase>& cases, int folds);

/// Places every labelled case. With no `share`, a dataset keeps its own split, and one that has none holds out a tenth.
/// A patient's place then follows from the name alone, so new cases move nobody from training to validation.
[[nodiscard]] Split splitDataset(const std::vector<SplitCase>& cases, std::optional<double> share,
                                 const WasLearned& wasLearned);

/// What must change in a study's split, which has been `given` so many places in all. A new case takes the dataset's
/// own place, or else its patient's, and a new patient is held out whenever that keeps the share near a fifth.
/// That place waits up to three cases for one that is not `accepted`.
[[nodiscard]] Split extendSplit(const std::vector<SplitCase>& cases, const std::map<std::string, bool>& places,
                                std::int64_t given, const WasLearned& wasLearned);

/// Less the held-out cases that have the digest of a training case. An empty one matches none.
[[nodiscard]] std::vector<TrainingCase> withoutHeldOutCopies(const std::vector<TrainingCase>& cases,
                                                             const std::vector<std::string>& digests);

/// Gives one name to the cases that share a key of the same kind, and so moves none of them out of training.
void joinPatients(std::vector<std::string>& patients, const std::vector<std::vector<std::string>>& keysOfCases);

[[nodiscard]] std::string noticeOfRelease(const std::vector<std::string>& caseIds);

}  // namespace limn
