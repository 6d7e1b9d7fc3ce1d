#include <algorithm>
#include <format>
#include <iterator>
#include <set>

#include "engine/core/Progress.h"
#include "engine/io/pacs/Archive.h"
#include "engine/io/pacs/Pacs.h"
#include "engine/io/pacs/Staging.h"
#include "engine/io/study/SeriesImport.h"

namespace limn::io {
namespace pacs {
namespace {

/// What the archive says that a series holds.
struct Contents {
    std::set<std::string> listed;
    std::size_t count = 0;
    /// Some archives cap a list without saying so. It is known to be whole only if it agrees with the series' count.
    bool listIsWhole = false;

    [[nodiscard]] std::vector<std::string> missingFrom(const Inbox& inbox) const {
        std::vector<std::string> missing;
        std::ranges::set_difference(listed, inbox.held(), std::back_inserter(missing));
        return missing;
    }
};

Contents contentsOf(Archive& archive, const ArchivedSeries& series) {
    constexpr std::size_t mostInstances = 200'000;
    const Attributes query{
        {DCM_StudyInstanceUID, series.examinationUid}, {DCM_SeriesInstanceUID, series.uid}, {DCM_SOPInstanceUID, ""}};
    Contents contents{.listed = {}, .count = static_cast<std::size_t>(series.instances)};
    try {
        const Matches matches = archive.find(Level::Instance, query, mostInstances);
        if (matches.cutShort && contents.count == 0)
            throw Refusal(series.uid, "neither counts its instances nor lists them all.");
        for (const Attributes& match : matches.found) contents.listed.insert(match.at(DCM_SOPInstanceUID));
        contents.listed.erase("");
        contents.listIsWhole = !matches.cutShort && contents.count > 0 && contents.listed.size() == contents.count;
        contents.count = std::max(contents.count, contents.listed.size());
    } catch (const Refusal&) {
        if (contents.count == 0) throw;  // Nothing would tell half of the series from all of it.
    }
    return contents;
}

/// Asks only for what an earlier pull did not bring. False if the whole series must be asked for.
bool resume(Archive& archive, const ArchivedSeries& series, const Contents& contents, Inbox& inbox) {
    inbox.keepOnly(contents.listed);
    const std::vector<std::string> missing = contents.missingFrom(inbox);
    if (!contents.listIsWhole || inbox.held().empty() || !std::ranges::all_of(missing, isPlainUid)) return false;
    try {
        if (!missing.empty()) archive.retrieve(series, missing, inbox);
    } catch (const Refusal&) {
        return false;  // Not every archive gives out single instances.
    }
    return contents.missingFrom(inbox).empty();
}

/// Fills the folder, and returns why the series is not whole, or nothing.
std::string gather(Archive& archive, const Endpoint& endpoint, const ArchivedSeries& series,
                   const std::filesystem::path& folder, const Progress& progress) {
    Contents contents;
    Inbox inbox(folder, series, [&](std::size_t held) {
        progress(static_cast<double>(held) / static_cast<double>(std::max(held, contents.count)));
    });
    std::string refusal;
    try {
        contents = contentsOf(archive, series);
        if (!resume(archive, series, contents, inbox)) archive.retrieve(series, {}, inbox);
    } catch (const Refusal& cause) {
        refusal = " The archive " + cause.cause();
    }
    if (inbox.turnedAway() > 0)
        endpoint.warn(
            std::format("{} file(s) were damaged or had not been asked for, and were discarded.", inbox.turnedAway()));
    const std::size_t held = inbox.held().size();
    const std::size_t wanted = std::max(contents.count, held + contents.missingFrom(inbox).size());
    if (refusal.empty() && held > 0 && held == wanted) return {};
    return std::format("{} is incomplete, and was not added: {} of its {} files arrived.{}", titleOf(series), held,
                       wanted, refusal);
}

PullResult pull(const Endpoint& endpoint, const std::vector<ArchivedSeries>& wanted, const std::filesystem::path& study,
                CaseNames names) {
    const std::unique_ptr<Archive> archive = archiveAt(endpoint);
    const Staging staging(endpoint.access.address, study);
    const auto weightOf = [](const ArchivedSeries& series) { return std::max(1.0, 1.0 * series.instances); };
    double total = 0, done = 0;
    for (const ArchivedSeries& series : wanted) total += weightOf(series);

    PullResult result;
    std::set<std::string> seen;
    for (const ArchivedSeries& series : wanted) {
        if (!seen.insert(series.uid).second) continue;
        const Progress progress = [&](double share) {
            endpoint.monitor.progress((done + share * weightOf(series)) / total, titleOf(series));
        };
        progress(0);
        if (std::string failure = gather(*archive, endpoint, series, staging.folderFor(series.uid), progress);
            failure.empty())
            staging.markComplete(series.uid);
        else
            result.failures.push_back(std::move(failure));
        done += weightOf(series);
    }
    endpoint.stopIfCancelled();
    if (result.failures.size() == seen.size()) return result;

    endpoint.monitor.progress(1, "Adding to the study");
    result.cases = addSeries(scanSeries(staging.complete(), {}), {}, study, names, endpoint.monitor.warn);
    std::filesystem::remove_all(staging.complete());
    if (result.cases.empty()) result.failures.emplace_back("What arrived holds no volume, so no case was added.");
    return result;
}

}  // namespace
}  // namespace pacs

PullResult pullSeries(const ArchiveAccess& access, const std::vector<ArchivedSeries>& series,
                      const std::filesystem::path& study, const CaseNames& names, const TransferMonitor& monitor) {
    try {
        if (std::filesystem::exists(study) && !std::filesystem::is_directory(study))
            throw Error(study, "is a file. Name a study's folder, or a new one.");
        return pacs::pull({access, monitor}, series, study, names);
    } catch (const pacs::ConnectionFailure& failure) {
        throw Error(std::string(failure.what()) +
                    " Nothing was added, and the same pull resumes with what has arrived.");
    } catch (const std::filesystem::filesystem_error& failure) {
        throw Error(failure.path1(), "cannot be written: " + failure.code().message() + ".");
    }
}

}  // namespace limn::io
