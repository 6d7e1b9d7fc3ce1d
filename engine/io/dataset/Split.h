#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/core/training/Training.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/image/Scans.h"

// Which cases are held out from training. The cases of one patient stay together, and where they have come apart,
// training takes them all: a model cannot unlearn a patient.
namespace limn::io {

/// The part of a name such as sub-07_ses-2 that stands for the patient, or else the whole name.
[[nodiscard]] std::string patientInName(const std::string& id);
/// The dataset's `patients.csv`, or an empty path.
[[nodiscard]] std::filesystem::path patientTableIn(const std::filesystem::path& folder);
/// Sets each case's patient from that table, or else from its DICOM series and its name.
void findPatients(Dataset& dataset);

/// The cases of each patient, by their places in the list. Those whose `identity` shows one scan are one patient's.
[[nodiscard]] std::vector<std::vector<std::size_t>> casesByPatient(std::span<const DatasetCase* const> cases);
/// Throws Error if a fault in the table hides the patient of a labelled case.
void requireKnownPatients(const Dataset& dataset);
/// Tells the user of held-out cases that have gone to training.
[[nodiscard]] std::string noticeOfRelease(const std::vector<std::string>& caseIds);

/// The labelled cases. With no `share`, a study or a dataset keeps its own split, and any other holds out a tenth. A
/// patient's place then follows from the name alone, so new cases move nobody from training to validation. A patient
/// with an image in `trainedOn` is never held out. Throws Error as requireKnownPatients does, unless the share is 0.
[[nodiscard]] std::vector<TrainingCase> splitForTraining(const Dataset& dataset, std::optional<double> share,
                                                         const std::set<std::string>& trainedOn = {},
                                                         const std::function<void(const std::string&)>& warn = {});
/// Less the held-out cases that are the same scan as a training case. A study knows only the copies that it has opened
/// or that are equal byte for byte.
[[nodiscard]] std::vector<TrainingCase> withoutHeldOutCopies(const std::vector<TrainingCase>& cases);

}  // namespace limn::io
