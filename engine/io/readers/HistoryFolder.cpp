#include "engine/io/readers/HistoryFolder.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <random>
#include <ranges>
#include <tuple>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/json/Json.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/platform/FileWatch.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Limits.h"
#include "engine/io/store/Encoding.h"

// A file is a line of JSON for the event, one for the grid and the segments, their voxels, and a checksum of it all.
namespace limn::io {
namespace {

namespace fs = std::filesystem;

constexpr int eventFormat = 1;
constexpr std::size_t checksumLength = 16;

[[noreturn]] void failOnEvent(const fs::path& file) {
    throw Error(file, "is damaged, so a case's history lacks that event.");
}

Json headOf(const StoredEvent& stored) {
    const CaseEvent& event = stored.event;
    return {{"format", eventFormat},
            {"case", packText(stored.caseId)},
            {"image", {stored.image.mark, stored.image.exact, stored.image.scan}},
            {"label", stored.label},
            {"order", stored.order},
            {"action", event.action},
            {"reader", event.reader},
            {"account", event.account},
            {"time", event.unixSeconds},
            {"model", event.model},
            {"detail", event.detail},
            {"to", event.to},
            {"absent", event.absent}};
}

StoredEvent readHead(const fs::path& file) try {
    std::string line;
    std::getline(std::ifstream(file, std::ios::binary), line);
    const Json head = Json::parse(line);
    if (head.at("format") > eventFormat) throw Error(file, "was written by a newer Limn.");
    if (head.at("action").get<unsigned>() > static_cast<unsigned>(CaseEvent::Action::Restored)) failOnEvent(file);
    return {{head.at("action"), head.at("reader"), head.at("account"), head.at("time"), head.at("model"),
             head.at("detail"), head.at("to"), file.stem(), head.at("absent")},
            unpackText(head.at("case")),
            {"", head.at("image").at(0), head.at("image").at(1), head.at("image").at(2)},
            head.at("label"),
            head.at("order")};
} catch (const Json::exception&) {
    failOnEvent(file);
}

std::string bodyOf(const Segmentation& labels) {
    const Grid& grid = labels.grid;
    Json segments = Json::array();
    std::string voxels;
    for (const Segment& segment : labels.segments) {
        const Blob bytes = encodeSpans(segment.voxels);
        segments.push_back(
            {segment.name, segment.value, segment.colour, segment.terminology, segment.roiType, bytes.size()});
        voxels.append(bytes.begin(), bytes.end());
    }
    const auto [x, y, z] = grid.origin;
    return dumpJson({grid.size, grid.spacingMm, {x, y, z}, grid.direction, segments}) + '\n' + voxels;
}

Segmentation readBody(const fs::path& file) try {
    std::ifstream stream(file, std::ios::binary);
    const std::string all(std::istreambuf_iterator<char>(stream), {});
    std::string_view rest = std::string_view(all).substr(0, all.size() - std::min(all.size(), checksumLength));
    if (!all.ends_with(fingerprintOfText(rest))) failOnEvent(file);
    const auto take = [&rest](std::size_t count) {
        const std::string_view taken = rest.substr(0, count);
        rest.remove_prefix(taken.size());
        return taken;
    };
    take(rest.find('\n') + 1);
    const Json body = Json::parse(take(rest.find('\n') + 1));
    const std::array<double, 3> origin = body.at(2);
    Segmentation labels{{body.at(0), body.at(1), {origin[0], origin[1], origin[2]}, body.at(3)}};
    checkVolumeSize(file, labels.grid.size, 1);
    for (const Json& segment : body.at(4)) {
        const std::string_view bytes = take(segment.at(5));
        std::optional<Spans> voxels = decodeSpans({bytes.begin(), bytes.end()}, labels.grid);
        if (!voxels) failOnEvent(file);
        labels.segments.push_back(
            {segment.at(0), segment.at(1), segment.at(2), std::move(*voxels), segment.at(3), segment.at(4)});
    }
    return labels;
} catch (const Json::exception&) {
    failOnEvent(file);
}

}  // namespace

const StoredEvent* lastAgreedIn(const std::vector<StoredEvent>& events) {
    for (const StoredEvent& one : std::views::reverse(events))
        if (one.event.action == CaseEvent::Action::Agreed) return &one;
    return nullptr;
}

void HistoryFolder::refresh() {
    const std::scoped_lock lock(mutex_);
    std::error_code none;
    std::set<std::string> present;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, none)) try {
            if (entry.path().extension() != ".event" ||
                !known_.insert(*present.insert(entry.path().stem()).first).second)
                continue;
            keep(readHead(entry.path()));
            hasNews_ = true;
        } catch (const Error& fault) {
            if (fs::exists(entry.path(), none)) faults_.emplace_back(fault.what());
        }
    for (auto& [caseId, events] : byCase_)
        std::erase_if(events, [&](const StoredEvent& one) {
            const bool hasGone =
                !present.contains(one.event.id) && !fs::exists(folder_ / (one.event.id + ".event"), none);
            return hasGone && known_.erase(one.event.id) > 0;
        });
}

void HistoryFolder::refreshIfChanged() {
    const std::scoped_lock lock(mutex_);
    if (const std::string stamp = changeStampOf(folder_); std::exchange(stamp_, stamp) != stamp) refresh();
}

bool HistoryFolder::takeNews() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(hasNews_, false);
}

std::vector<std::string> HistoryFolder::takeFaults() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(faults_, {});
}

void HistoryFolder::keep(StoredEvent stored) {
    std::vector<StoredEvent>& all = byCase_[stored.caseId];
    all.push_back(std::move(stored));
    std::ranges::sort(all, {},
                      [](const StoredEvent& one) { return std::tie(one.order, one.event.unixSeconds, one.event.id); });
}

std::vector<std::string> HistoryFolder::caseIds() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> ids;
    ids.reserve(byCase_.size());
    for (const auto& [caseId, events] : byCase_) ids.push_back(caseId);
    return ids;
}

std::vector<StoredEvent> HistoryFolder::storedOf(const std::string& caseId, std::string scan) const {
    const std::scoped_lock lock(mutex_);
    std::vector<StoredEvent> all = byCase_.contains(caseId) ? byCase_.at(caseId) : std::vector<StoredEvent>();
    if (scan.empty() && !all.empty()) scan = all.back().image.scan;
    std::erase_if(all, [&](const StoredEvent& one) { return one.image.scan != scan; });
    return all;
}

History HistoryFolder::of(const std::string& caseId, const std::string& scan) const {
    History history;
    for (StoredEvent& stored : storedOf(caseId, scan)) history.push_back(std::move(stored.event));
    return history;
}

Reading HistoryFolder::readingOf(const CaseEvent& event) const {
    return {event, readBody(folder_ / (event.id + ".event"))};
}

std::string HistoryFolder::add(StoredEvent stored, const Segmentation& labels) {
    std::random_device random;
    std::string id = stored.event.id = std::format("{:08x}{:08x}", random(), random());
    {
        const std::scoped_lock lock(mutex_);
        known_.insert(id);
        if (const auto& earlier = byCase_[stored.caseId]; !earlier.empty()) stored.order = earlier.back().order + 1;
    }
    write(stored, labels);
    const std::scoped_lock lock(mutex_);
    keep(std::move(stored));
    return id;
}

void HistoryFolder::write(const StoredEvent& stored, const Segmentation& labels) const {
    const std::string content = dumpJson(headOf(stored)) + '\n' + (stored.event.hasLabel() ? bodyOf(labels) : "");
    writeAtomically(folder_ / (stored.event.id + ".event"), content + fingerprintOfText(content));
}

void HistoryFolder::remove(const std::string& caseId, const std::string& id) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(byCase_[caseId], [&](const StoredEvent& one) { return one.event.id == id; });
    std::error_code stays;
    fs::remove(folder_ / (id + ".event"), stays);
}

void HistoryFolder::rename(const std::string& from, const std::string& to, const std::string& scan) {
    const std::scoped_lock lock(mutex_);
    for (StoredEvent& stored : storedOf(from, scan)) {
        const Segmentation labels = stored.event.hasLabel() ? readingOf(stored.event).labels : Segmentation{};
        // Under a new name, so that other readers notice; and the same for any who do this at once.
        const std::string former = std::exchange(stored.event.id, fingerprintOfText(stored.event.id + to));
        stored.caseId = to;
        write(stored, labels);
        remove(from, former);
        if (!known_.insert(stored.event.id).second) continue;
        keep(std::move(stored));
    }
}

}  // namespace limn::io
