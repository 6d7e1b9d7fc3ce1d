#include <algorithm>
#include <format>
#include <set>
#include <tuple>

#include "engine/io/pacs/Pacs.h"
#include "engine/io/pacs/Queries.h"

namespace limn::io {
namespace pacs {
namespace {

constexpr std::size_t mostMatches = 2000;

std::vector<Attributes> search(const Endpoint& endpoint, Level level, const Attributes& query) {
    Matches matches = archiveAt(endpoint)->find(level, query, mostMatches);
    if (matches.cutShort)
        endpoint.warn(std::format("The archive has more than these {} matches. Narrow the search to see the others.",
                                  matches.found.size()));
    return std::move(matches.found);
}

template <class Entry>
void dropUnusable(const Endpoint& endpoint, std::vector<Entry>& entries) {
    if (const auto count = std::erase_if(entries, [](const Entry& entry) { return !isPlainUid(entry.uid); }); count > 0)
        endpoint.warn(std::format("{} match(es) have no valid UID, and are left out.", count));
}

/// An archive may ignore a key, so the UIDs of its answers are checked.
std::vector<ArchivedSeries> matchingSeries(const Endpoint& endpoint, const std::string& examination,
                                           const std::string& uid) {
    for (const std::string& given : {examination, uid})
        if (!given.empty() && !isPlainUid(given)) throw Error(std::format("'{}' is not a UID.", given));
    std::vector<ArchivedSeries> all;
    for (const Attributes& match : search(endpoint, Level::Series, seriesQuery(examination, uid))) {
        ArchivedSeries series = seriesOf(match);
        if (series.examinationUid.empty()) series.examinationUid = examination;
        if ((uid.empty() || series.uid == uid) && isPlainUid(series.examinationUid) &&
            (examination.empty() || series.examinationUid == examination))
            all.push_back(std::move(series));
    }
    dropUnusable(endpoint, all);
    std::ranges::stable_sort(all, {}, &ArchivedSeries::number);
    return all;
}

ArchivedSeries namedSeries(const Endpoint& endpoint, const std::string& examination, const std::string& uid) {
    // The standard lets an archive insist on the examination's UID.
    const std::string advice = examination.empty() ? " Some archives need its examination to be named too." : "";
    std::vector<ArchivedSeries> found;
    try {
        found = matchingSeries(endpoint, examination, uid);
    } catch (const Refusal& refusal) {
        endpoint.refuse(refusal.cause() + advice);
    }
    if (found.empty()) endpoint.refuse(std::format("has no series {}.{}", uid, advice));
    return found.front();
}

/// The ID must be the same to the letter, whatever the archive takes for a match.
std::vector<std::string> examinationsOfPatient(const Endpoint& endpoint, const std::string& id) {
    std::vector<std::string> uids;
    std::set<std::string> issuers, births;
    for (const ArchivedExamination& one : findExaminations(endpoint.access, {.patientId = id}, endpoint.monitor)) {
        if (one.patientId != id) continue;
        uids.push_back(one.uid);
        if (!one.issuer.empty()) issuers.insert(one.issuer);
        if (!one.birthDate.empty()) births.insert(one.birthDate);
    }
    if (uids.empty()) endpoint.refuse("has no patient with that ID.");
    if (issuers.size() > 1 || births.size() > 1)
        endpoint.refuse("has several patients with that ID. Find the right one, and pull by examination.");
    return uids;
}

}  // namespace
}  // namespace pacs

void checkArchiveRequest(const ArchiveAccess& access, const ArchiveQuery& query) {
    std::ignore = pacs::Endpoint(access, {});
    std::ignore = pacs::examinationQuery(query);
}

void echoArchive(const ArchiveAccess& access, const TransferMonitor& monitor) {
    const pacs::Endpoint endpoint(access, monitor);
    pacs::archiveAt(endpoint)->echo();
}

std::vector<ArchivedExamination> findExaminations(const ArchiveAccess& access, const ArchiveQuery& query,
                                                  const TransferMonitor& monitor) {
    const pacs::Endpoint endpoint(access, monitor);
    std::vector<ArchivedExamination> all;
    for (const pacs::Attributes& match :
         pacs::search(endpoint, pacs::Level::Examination, pacs::examinationQuery(query)))
        all.push_back(pacs::examinationOf(match));
    pacs::dropUnusable(endpoint, all);
    std::ranges::stable_sort(all, [](const ArchivedExamination& a, const ArchivedExamination& b) {
        return std::tie(a.patientName, a.patientId, a.issuer, a.birthDate, b.date) <
               std::tie(b.patientName, b.patientId, b.issuer, b.birthDate, a.date);
    });
    return all;
}

std::vector<ArchivedSeries> findSeries(const ArchiveAccess& access, const std::string& examinationUid,
                                       const TransferMonitor& monitor) {
    return pacs::matchingSeries({access, monitor}, examinationUid, "");
}

std::vector<ArchivedSeries> seriesToPull(const ArchiveAccess& access, const PullRequest& request,
                                         const TransferMonitor& monitor) {
    const pacs::Endpoint endpoint(access, monitor);
    std::vector<ArchivedSeries> all;
    all.reserve(request.seriesUids.size());
    for (const std::string& uid : request.seriesUids)
        all.push_back(pacs::namedSeries(endpoint, request.examinationUid, uid));
    if (!all.empty()) return all;

    for (const std::string& examination : request.examinationUid.empty()
                                              ? pacs::examinationsOfPatient(endpoint, request.patientId)
                                              : std::vector{request.examinationUid})
        for (const ArchivedSeries& series : pacs::matchingSeries(endpoint, examination, ""))
            if (series.isOfUse()) all.push_back(series);
    if (all.empty()) endpoint.refuse("has no images or outlines of that examination or patient.");
    return all;
}

}  // namespace limn::io
