#pragma once

#include <filesystem>

#include "engine/core/measure/CaseReport.h"

namespace limn::io {

/// A DICOM structured report of TID 1500. The image must be as for writeDicomSeg. Throws Error.
void writeMeasurementReport(const std::filesystem::path& file, const CaseReport& report);

}  // namespace limn::io
