#pragma once

#include <filesystem>
#include <string>

#include "engine/core/study/CaseSummary.h"

// SQLite's locks cannot be trusted on a network folder, so no two readers write one store. The first reader has the
// study's own, and each further one has a folder below that.
namespace limn::io {

struct ReaderFolder {
    std::string name, firstReader;
    std::string account;
    std::filesystem::path shared;  ///< The folder of the study's own store.
    std::filesystem::path own;

    [[nodiscard]] bool isFirst() const { return own == shared; }
};

/// Whoever comes first to a study without a store becomes its first reader. Throws Error for an unusable name.
[[nodiscard]] ReaderFolder enrolReader(const std::filesystem::path& study, const Reader& reader);
/// Empty unless the study has further readers. `shared` is the folder of its own store.
[[nodiscard]] std::string firstOfSeveralReaders(const std::filesystem::path& shared);
/// Throws Error unless it is empty, or a line of at most 64 bytes that shows something.
void requireReaderName(const std::string& name);

}  // namespace limn::io
