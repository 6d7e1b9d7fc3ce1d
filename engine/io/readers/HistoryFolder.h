#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "engine/core/study/History.h"
#include "engine/io/image/ImageIdentity.h"

namespace limn::io {

struct StoredEvent {
    CaseEvent event{};
    std::string caseId{};
    ImageIdentity image{};   ///< Without a stamp.
    std::string label{};     ///< The fingerprint of its file, if that is or was a final label.
    std::int64_t order = 0;  ///< Above that of every event that its writer had seen, since machines' clocks differ.
};

/// Null if there is none.
[[nodiscard]] const StoredEvent* lastAgreedIn(const std::vector<StoredEvent>& events);

/// What all readers of a study share. Each event is a file that is written once, under a name of its own, so no lock is
/// needed. Any thread may call it.
class HistoryFolder {
public:
    explicit HistoryFolder(const std::filesystem::path& storeFolder) : folder_(storeFolder / "history") { refresh(); }

    /// Reads what others have added. A damaged file is left out, and is among the `faults`.
    void refresh();
    /// The same, but at almost no cost unless the folder shows a change.
    void refreshIfChanged();
    /// Whether a refresh has found anything since this was last called.
    [[nodiscard]] bool takeNews();
    [[nodiscard]] std::vector<std::string> takeFaults();

    [[nodiscard]] std::vector<std::string> caseIds() const;
    /// The oldest first. With no `scan`, those of the image that the latest is about.
    [[nodiscard]] std::vector<StoredEvent> storedOf(const std::string& caseId, std::string scan) const;
    [[nodiscard]] History of(const std::string& caseId, const std::string& scan) const;
    /// Throws Error if its file is damaged.
    [[nodiscard]] Reading readingOf(const CaseEvent& event) const;

    /// These throw Error. The first returns the event's id.
    std::string add(StoredEvent stored, const Segmentation& labels = {});
    void remove(const std::string& caseId, const std::string& id);
    /// For a case whose image has another name now.
    void rename(const std::string& from, const std::string& to, const std::string& scan);

private:
    void write(const StoredEvent& stored, const Segmentation& labels) const;
    void keep(StoredEvent stored);

    std::filesystem::path folder_;
    mutable std::recursive_mutex mutex_;
    std::set<std::string> known_;
    std::map<std::string, std::vector<StoredEvent>> byCase_;
    std::vector<std::string> faults_;
    std::string stamp_;
    bool hasNews_ = false;
};

}  // namespace limn::io
