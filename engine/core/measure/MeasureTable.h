#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/study/Study.h"

namespace limn {

struct MeasureTable {
    std::string csv;                    ///< As docs/clinicians/measuring.md describes it.
    std::vector<std::string> problems;  ///< Of the cases that could not be measured. Each has a row that says so.
};

/// `progress` is told how many cases are done before each, and may throw to stop the work.
[[nodiscard]] MeasureTable measureAll(const SubmittedWork& work, int channel, bool fused,
                                      const std::function<void(std::size_t)>& progress);

/// Throws Error unless the name ends in .csv, so that a table never takes a volume's place.
void requireCsvName(const std::filesystem::path& file);
/// Atomically, and with the byte-order mark by which spreadsheets know UTF-8. Throws Error.
void writeCsv(const std::filesystem::path& file, const std::string& csv);

}  // namespace limn
