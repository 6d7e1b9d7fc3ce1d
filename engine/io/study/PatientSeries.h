#pragma once

#include "engine/core/study/Series.h"
#include "engine/io/dataset/Dataset.h"

namespace limn::io {

/// See Study::seriesOf.
[[nodiscard]] std::vector<PatientSeries> seriesOfPatient(const Dataset& dataset, const DatasetCase& of);

}  // namespace limn::io
