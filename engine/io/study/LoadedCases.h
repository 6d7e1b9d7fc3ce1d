#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/io/study/StudyListing.h"
#include "engine/io/study/Submissions.h"

namespace limn::io {

/// Loads and submits a study's cases, and remembers the very image and label that each was loaded from. Any thread may
/// call it. It holds the study's lock only between reading and writing volumes, so that other cases do not wait.
class LoadedCases {
public:
    LoadedCases(std::recursive_mutex& mutex, StudyStore& store, StudyListing& listing, Submissions& submissions)
        : mutex_(mutex), store_(store), listing_(listing), submissions_(submissions) {}

    /// See Study.
    [[nodiscard]] StoredCase load(const std::string& caseId);
    TrainingCase submit(const std::string& caseId, const LayeredMask& mask, const Image& image, CaseEvent event);
    /// What a first edit starts from. It may load the case, so the caller must not hold the lock.
    [[nodiscard]] std::shared_ptr<const StoredDraft> originOf(const std::string& caseId);
    [[nodiscard]] std::vector<std::string> ids() const;

private:
    struct Slot {
        std::mutex busy;  ///< While its volumes are read or written. Taken before the study's lock.
        std::weak_ptr<StoredDraft> origin;
    };

    [[nodiscard]] std::unique_lock<std::recursive_mutex> hold() const { return std::unique_lock(mutex_); }
    Slot& slotOf(const std::string& caseId);
    Flattened readLabel(const DatasetCase& item, Image& image);

    std::recursive_mutex& mutex_;
    StudyStore& store_;
    StudyListing& listing_;
    Submissions& submissions_;
    std::map<std::string, Slot> slots_;
};

}  // namespace limn::io
