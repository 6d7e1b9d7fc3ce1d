#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/archive/ArchiveServices.h"

// Finding, pulling and sending, by DIMSE or DICOMweb as the address says. Any thread may call these. They contact only
// that address, and throw Error, which names the archive and the cause but never a patient or a credential.
namespace limn::io {

/// Throws Error if an address, a title or a date cannot be right, without contacting anything.
void checkArchiveRequest(const ArchiveAccess& access, const ArchiveQuery& query = {});

/// C-ECHO, or the smallest search.
void echoArchive(const ArchiveAccess& access, const TransferMonitor& monitor);

/// By patient, and then newest first. A list that is cut short comes with a warning.
[[nodiscard]] std::vector<ArchivedExamination> findExaminations(const ArchiveAccess& access, const ArchiveQuery& query,
                                                                const TransferMonitor& monitor);
/// In the order of their numbers.
[[nodiscard]] std::vector<ArchivedSeries> findSeries(const ArchiveAccess& access, const std::string& examinationUid,
                                                     const TransferMonitor& monitor);

/// The most specific of these counts, and the others may be empty.
struct PullRequest {
    std::string patientId{}, examinationUid{};
    std::vector<std::string> seriesUids{};
};
/// Throws Error if the archive lacks what is named.
[[nodiscard]] std::vector<ArchivedSeries> seriesToPull(const ArchiveAccess& access, const PullRequest& request,
                                                       const TransferMonitor& monitor);
/// Adds to the study those series that arrive whole. What has arrived of any other is kept for the next pull.
[[nodiscard]] PullResult pullSeries(const ArchiveAccess& access, const std::vector<ArchivedSeries>& series,
                                    const std::filesystem::path& study, const CaseNames& names,
                                    const TransferMonitor& monitor);

[[nodiscard]] OutgoingFile readOutgoing(const std::filesystem::path& file);
/// In order. It stops at the first that the archive does not store.
void sendFiles(const ArchiveAccess& access, const std::vector<OutgoingFile>& files, const TransferMonitor& monitor);

[[nodiscard]] inline ArchiveServices archiveServices() {
    return {findExaminations, findSeries, pullSeries, readOutgoing, sendFiles};
}

}  // namespace limn::io
