#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "engine/core/archive/ArchiveServices.h"

namespace limn::io::pacs {

/// The files of one series as they arrive. It keeps only whole files of that series, and names them itself: nothing
/// that an archive says becomes part of a path.
class Inbox {
public:
    /// Takes over what an earlier pull left in the folder. `grew` hears how many instances it holds.
    Inbox(std::filesystem::path folder, ArchivedSeries series, std::function<void(std::size_t)> grew);

    /// Where to write the next file.
    [[nodiscard]] std::filesystem::path arrival() const { return folder_ / "arriving"; }
    /// Keeps that file and returns true, or deletes it.
    bool admit();
    /// Forgets the instances that are not among these.
    void keepOnly(const std::set<std::string>& instances);
    [[noreturn]] void failToWrite() const;

    [[nodiscard]] const std::set<std::string>& held() const { return held_; }
    [[nodiscard]] std::size_t turnedAway() const { return turnedAway_; }

private:
    /// Nothing if the file is damaged, or of another series.
    [[nodiscard]] std::optional<std::string> instanceIn(const std::filesystem::path& file) const;
    [[nodiscard]] std::filesystem::path fileOf(const std::string& instance) const;

    std::filesystem::path folder_;
    ArchivedSeries series_;
    std::function<void(std::size_t)> grew_;
    std::set<std::string> held_;
    std::size_t turnedAway_ = 0;
};

}  // namespace limn::io::pacs
