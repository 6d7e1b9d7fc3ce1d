#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/io/dataset/Dataset.h"

namespace limn::io {

/// What a `patients.csv` says, for each of the dataset's cases in turn: its patient, or nothing if it is not listed.
/// Faults go to the dataset, and to the `patientProblem` of the cases whose patient they leave in doubt.
[[nodiscard]] std::vector<std::string> readPatientTable(Dataset& dataset, const std::filesystem::path& file);

}  // namespace limn::io
