#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn::io {

/// Reads text as editors save it: in the encoding of its byte-order mark, or else in UTF-8 or Windows-1252.
/// Gives UTF-8 with no mark. Throws Error.
[[nodiscard]] std::string readTextFile(const std::filesystem::path& file);

/// Atomically. Throws Error.
void writeTextFile(const std::filesystem::path& file, const std::string& text);

/// Reads a table as spreadsheets save it, with commas, semicolons or tabs. Cells are trimmed, and empty rows dropped.
[[nodiscard]] std::vector<std::vector<std::string>> readCsvFile(const std::filesystem::path& file);

}  // namespace limn::io
