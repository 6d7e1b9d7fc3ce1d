#pragma once

#include <filesystem>

#include "engine/core/study/Series.h"

namespace limn::io {

/// A DicomScan for the series picker. It adds series only to a study whose listing will show them.
[[nodiscard]] SeriesSource scanSeries(const std::filesystem::path& path, const ScanProgress& progress);

}  // namespace limn::io
