#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn::io {

/// Reads text as editors save it, in UTF-8, UTF-16 or Latin-1, and gives UTF-8 with no byte-order mark. Throws Error.
[[nodiscard]] std::string readTextFile(const std::filesystem::path& file);

/// Atomically. Throws Error.
void writeTextFile(const std::filesystem::path& file, const std::string& text);

/// Reads a table as spreadsheets save it, with commas, semicolons or tabs. Cells are trimmed, and empty rows dropped.
[[nodiscard]] std::vector<std::vector<std::string>> readCsvFile(const std::filesystem::path& file);

}  // namespace limn::io
