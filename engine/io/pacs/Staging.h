#pragma once

#include <filesystem>
#include <string>

#include "engine/core/platform/Descriptor.h"

namespace limn::io::pacs {

/// The private folder, outside the study, in which one archive's series gather for one study. What is not in the study
/// when a pull ends stays for the next, and is deleted by any pull a week later.
class Staging {
public:
    /// Throws Error if another pull is using it.
    Staging(const std::string& address, const std::filesystem::path& study);
    ~Staging();
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;

    [[nodiscard]] std::filesystem::path folderFor(const std::string& seriesUid) const;
    /// Moves that series to `complete`.
    void markComplete(const std::string& seriesUid) const;
    /// Holds whole series, and nothing else.
    [[nodiscard]] std::filesystem::path complete() const { return root_ / "complete"; }

private:
    [[nodiscard]] std::filesystem::path partial() const { return root_ / "partial"; }

    std::filesystem::path root_;
    Descriptor lock_;
};

}  // namespace limn::io::pacs
