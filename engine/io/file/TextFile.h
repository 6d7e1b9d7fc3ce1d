#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/Error.h"

namespace limn::io {

/// Text is in the encoding of its byte-order mark, or else in UTF-8. Any other cannot be told from its bytes.
struct TextFile {
    std::filesystem::path path;
    bool isLatin1;  ///< In place of UTF-8, where that is known.

    TextFile(std::convertible_to<std::filesystem::path> auto file, bool latin1 = false)
        : path(std::move(file)), isLatin1(latin1) {}
};

class WrongEncoding : public Error {
public:
    using Error::Error;
};

/// In UTF-8, with no mark. Throws WrongEncoding, which names the line, or another Error.
[[nodiscard]] std::string readTextFile(const TextFile& file);

/// Reads a table as spreadsheets save it, with commas, semicolons or tabs. Cells are trimmed, and empty rows dropped.
[[nodiscard]] std::vector<std::vector<std::string>> readCsvFile(const TextFile& file);

}  // namespace limn::io
