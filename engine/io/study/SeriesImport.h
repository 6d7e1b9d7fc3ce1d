#pragma once

#include <filesystem>

#include "engine/core/study/Series.h"

namespace limn::io {

/// A DicomScan for the series picker. It adds series only to a study whose listing will show them.
[[nodiscard]] SeriesSource scanSeries(const std::filesystem::path& path, const ScanProgress& progress);

/// Adds these series, or with no `numbers` all. Examinations go in by their dates, and outlines after their images.
/// Returns the cases' ids. `warn` hears of what is left out, and of each volume's warnings.
std::vector<std::string> addSeries(const SeriesSource& source, const std::vector<int>& numbers,
                                   const std::filesystem::path& study, CaseNames names,
                                   const std::function<void(const std::string&)>& warn);

}  // namespace limn::io
