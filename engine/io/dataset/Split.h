#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/core/learning/Split.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/image/Scans.h"

// What the split between training and validation needs to know of a dataset. engine/core/learning decides it.
namespace limn::io {

/// What a `patients.csv` says, for each of the dataset's cases in turn: its patient, or nothing if it is not listed.
/// Faults go to the dataset, and to the `patientProblem` of the cases whose patient they leave in doubt.
[[nodiscard]] std::vector<std::string> readPatientTable(Dataset& dataset, const std::filesystem::path& file);

/// The part of a name such as sub-07_ses-2 that stands for the patient, or else the whole name.
[[nodiscard]] std::string patientInName(const std::string& id);
/// The dataset's `patients.csv`, or an empty path.
[[nodiscard]] std::filesystem::path patientTableIn(const std::filesystem::path& folder);
/// Sets each case's patient from that table, or else from its DICOM series and its name.
void findPatients(Dataset& dataset);

[[nodiscard]] SplitCase forSplit(const DatasetCase& item);
/// Throws Error if a fault in the table hides the patient of a labelled case.
void requireKnownPatients(const Dataset& dataset);

/// The labelled cases, as splitDataset places them. Throws Error as requireKnownPatients does, unless the share is 0.
[[nodiscard]] std::vector<TrainingCase> splitForTraining(const Dataset& dataset, std::optional<double> share,
                                                         const std::set<std::string>& trainedOn = {},
                                                         const std::function<void(const std::string&)>& warn = {});
/// The patients that a teacher must leave alone: those of the held-out cases, and a share of the others.
[[nodiscard]] std::set<std::string> untaughtPatients(const Dataset& dataset, const std::map<std::string, bool>& places,
                                                     double reservedShare);
/// Without the dataset's test set. `validation` is set for those patients' cases.
[[nodiscard]] std::vector<TrainingCase> unlabelledCases(const Dataset& dataset, const std::set<std::string>& untaught);
/// Of every case, with the digests that tell copies among the labelled ones. Throws as requireKnownPatients does.
[[nodiscard]] std::vector<SplitCase> splitCasesOf(const Dataset& dataset);
/// Less the held-out cases that are the same scan as a training case. A study knows only the copies that it has opened
/// or that are equal byte for byte.
[[nodiscard]] std::vector<TrainingCase> withoutHeldOutCopies(const std::vector<TrainingCase>& cases);

}  // namespace limn::io
