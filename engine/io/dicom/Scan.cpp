#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "engine/io/dicom/Dicom.h"
#include "engine/io/dicom/KeptOutlines.h"
#include "engine/io/dicom/PetCalibration.h"
#include "engine/io/dicom/Source.h"
#include "engine/io/dicom/Toolkit.h"
#include "engine/io/dicom/Volume.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Limits.h"
#include "engine/io/file/Parallel.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
using namespace dicom;

void reportOrGiveUp(const ScanProgress& progress, const fs::path& folder, std::size_t done, std::size_t total) {
    if (progress && !progress(done, total)) throw Error(folder, "was not scanned to its end.");
}

/// Follows links to folders, but enters each folder once. One that cannot be entered is listed like a file.
std::vector<fs::path> filesIn(const fs::path& top, bool deep, const ScanProgress& progress) {
    std::vector<fs::path> files, folders{top};
    std::set<fs::path> entered;
    while (!folders.empty()) {
        const fs::path folder = std::move(folders.back());
        folders.pop_back();
        if (!entered.insert(fs::canonical(folder)).second) continue;
        std::error_code failure;
        const fs::directory_iterator entries(folder, failure);
        if (failure && folder == top) throw fs::filesystem_error("", folder, failure);
        if (failure) files.push_back(folder);
        for (const fs::directory_entry& entry : entries) {
            if (entry.is_regular_file(failure)) files.push_back(entry.path());
            if (deep && entry.is_directory(failure) && !isStoreFolder(entry.path())) folders.push_back(entry.path());
            checkFileCount(top, files.size() + folders.size() + entered.size());
        }
        reportOrGiveUp(progress, top, 0, files.size());
    }
    std::ranges::sort(files, {}, [](const fs::path& file) -> const std::string& { return file.native(); });
    return files;
}

/// The time points of a dynamic scan are calibrated together, as they share one start.
void calibratePet(std::vector<Group>& groups) {
    std::map<int, std::vector<Group*>> families;
    for (Group& group : groups)
        if (group.setAside.empty() &&
            std::ranges::all_of(group.slices, [](const Slice& slice) { return slice.instance->pet.has_value(); }))
            families[group.family].push_back(&group);
    for (const auto& [family, members] : families) {
        std::vector<const PetHeader*> headers;
        for (const Group* group : members)
            for (const Slice& slice : group->slices) headers.push_back(&*slice.instance->pet);
        const PetCalibration calibration = calibrationOf(headers);
        auto factor = calibration.factors.begin();
        for (Group* group : members) {
            for (Slice& slice : group->slices) slice.petFactor = *factor++;
            group->units = calibration.units;
            group->injection = calibration.injection;
            std::ranges::copy(calibration.warnings, std::back_inserter(group->stack.warnings));
        }
    }
}

std::string listed(const std::vector<std::string>& lines) {
    constexpr std::size_t mostLines = 40;
    std::string all;
    for (std::size_t n = 0; n < std::min(lines.size(), mostLines); ++n) all += "\n  " + lines[n];
    return lines.size() > mostLines ? all + std::format("\n  and {} more", lines.size() - mostLines) : all;
}

}  // namespace

struct DicomScan::Found {
    fs::path path;
    std::vector<Group> groups;  ///< One for each of the list's series.
    SeriesList list;
    std::map<fs::path, std::vector<SkippedFile>> damagedIn;

    Found(fs::path given, const ScanProgress& progress) : path(std::move(given)) {
        if (!fs::exists(path)) throw Error(path, "does not exist.");
        startToolkit();  // Its failure is no file's.
        if (fs::is_directory(path)) {
            groups = sortIntoGroups(slicesIn(path, true, progress));
        } else {
            scanAround(progress);
        }
        std::ranges::stable_partition(groups, [](const Group& group) { return group.setAside.empty(); });
        calibratePet(groups);
        std::map<std::string, int> patients;
        for (const Group& group : groups) {
            const auto [patient, added] = patients.emplace(group.instance().patient, patients.size() + 1);
            if (added) list.patients.push_back(patient->first);
            list.series.push_back(infoOf(group, patient->second));
        }
    }

    std::vector<Slice> slicesIn(const fs::path& folder, bool deep, const ScanProgress& progress) {
        const std::vector<fs::path> files = filesIn(folder, deep, progress);
        std::vector<Header> headers(files.size());
        std::mutex mutex;
        std::size_t done = 0, frames = 0;
        inParallel(files.size(), [&](std::size_t n) {
            headers[n] = readHeader(files[n]);
            const std::scoped_lock lock(mutex);
            frames += headers[n].slices.size();
            if (frames > mostFiles)
                throw Error(folder, std::format("holds more than {} slices, which is the limit. Open a part of it.",
                                                mostFiles));
            reportOrGiveUp(progress, folder, ++done, files.size());
        });
        std::vector<Slice> slices;
        slices.reserve(frames);
        for (std::size_t n = 0; n < files.size(); ++n) {
            if (headers[n].slices.empty()) list.skipped.push_back({files[n], headers[n].fault});
            if (headers[n].damaged) damagedIn[files[n].parent_path()].push_back(list.skipped.back());
            std::ranges::move(std::exchange(headers[n].slices, {}), std::back_inserter(slices));
        }
        return slices;
    }

    void scanAround(const ScanProgress& progress) {
        const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
        Header own = readHeader(folder / path.filename());
        if (own.isIndex) {
            groups = sortIntoGroups(slicesIn(folder, true, progress));
            return;
        }
        if (own.slices.empty()) throw Error(path, own.fault);
        const Instance instance = *own.slices.front().instance;
        if (!instance.setAside.empty() || (instance.frames > 1 && !instance.concatenated)) {
            groups = sortIntoGroups(std::move(own.slices));
            return;
        }
        const Plane& plane = own.slices.front().plane;
        const SeriesKey key = seriesKeyOf(instance);
        std::vector<Slice> slices = slicesIn(folder, false, progress);
        std::erase_if(slices, [&](const Slice& slice) {
            return seriesKeyOf(*slice.instance) != key || slice.plane.size != plane.size ||
                   !slice.plane.sameAxes(plane);
        });
        groups = sortIntoGroups(std::move(slices));
    }

    [[nodiscard]] SeriesInfo infoOf(const Group& group, int patient) const {
        const Instance& first = group.instance();
        SeriesInfo info{.number = static_cast<int>(list.series.size()) + 1,
                        .patient = patient,
                        .modality = first.modality,
                        .description = first.description,
                        .date = first.date,
                        .part = group.part,
                        .seriesUid = first.seriesUid,
                        .firstFile = first.file,
                        .images = static_cast<int>(group.slices.size()),
                        .setAside = group.setAside,
                        .isOutlines = !group.setAside.empty() && dicomKindOf(first.file) == DicomKind::Segmentation};
        if (!group.setAside.empty()) return info;
        info.grid = group.stack.grid;
        info.warnings = group.stack.warnings;
        std::set<fs::path> folders;
        for (const Slice& slice : group.slices) {
            addNew(info.warnings, slice.instance->warnings);
            folders.insert(slice.instance->file.parent_path());
        }
        // No gap shows where the first or the last slice is lost.
        for (const fs::path& folder : folders)
            if (const auto damaged = damagedIn.find(folder); damaged != damagedIn.end())
                info.warnings.push_back(
                    std::format("{} file(s) beside its slices could not be read, so slices may be missing. {} {}",
                                damaged->second.size(), damaged->second.front().file.filename().string(),
                                damaged->second.front().reason));
        return info;
    }

    static void addNew(std::vector<std::string>& all, const std::vector<std::string>& more) {
        for (const std::string& one : more)
            if (std::ranges::find(all, one) == all.end()) all.push_back(one);
    }

    [[nodiscard]] std::vector<std::string> linesOf(bool volumes) const {
        std::vector<std::string> lines;
        for (const SeriesInfo& series : list.series)
            if (series.setAside.empty() == volumes)
                lines.push_back(describe(series) + (volumes ? "" : ". " + series.setAside));
        return lines;
    }

    [[nodiscard]] std::size_t indexOf(int number) const {
        if (number < 1 || number > std::ssize(groups))
            throw Error(path, std::format("has no series {}. Its volumes are:{}", number, listed(linesOf(true))));
        return number - 1;
    }

    /// Neighbours in the list, as channels.
    [[nodiscard]] Image read(std::size_t first, std::size_t count) const {
        std::vector<const Group*> channels;
        std::set<fs::path> files{path};
        for (std::size_t n = first; n < first + count; ++n) {
            channels.push_back(&groups[n]);
            for (const Slice& slice : groups[n].slices)
                files.insert({slice.instance->file, slice.instance->file.parent_path()});
        }
        const FileWatch sources({files.begin(), files.end()});
        return explainingFailures(path, [&] {
            Image image = readVolume(channels);
            for (std::size_t n = first; n < first + count; ++n) addNew(image.warnings, list.series[n].warnings);
            image.file = path;
            image.sources = sources;
            keepSource(image, groups[first]);
            return image;
        });
    }

    [[noreturn]] void explainThatThereIsNoVolume() const {
        std::vector<std::string> reasons = linesOf(false);
        for (const auto& [folder, files] : damagedIn)
            for (const SkippedFile& damaged : files) reasons.push_back(damaged.file.string() + ": " + damaged.reason);
        if (reasons.empty()) throw Error(path, "is a folder with no DICOM image in it.");
        if (reasons.size() == 1 && groups.size() == 1) throw Error(path, "holds no volume. " + groups.front().setAside);
        throw Error(path, "holds no volume:" + listed(reasons));
    }
};

DicomScan::DicomScan(const fs::path& path, const ScanProgress& progress)
    : found_(explainingFailures(path, [&] { return std::make_shared<const Found>(path, progress); })) {}

const SeriesList& DicomScan::list() const { return found_->list; }

Image DicomScan::read(int number) const {
    const std::size_t index = found_->indexOf(number);
    if (const SeriesInfo& series = list().series[index]; !series.setAside.empty())
        throw Error(found_->path, std::format("series {} is no volume. {}", number, series.setAside));
    return found_->read(index, 1);
}

Image DicomScan::read() const {
    const std::vector<std::string> volumes = found_->linesOf(true), setAside = found_->linesOf(false);
    if (volumes.empty()) found_->explainThatThereIsNoVolume();
    const auto groups = std::span(found_->groups).first(volumes.size());
    const auto isChannel = [&](const Group& group) {
        return group.family == groups.front().family && group.stack.grid.matches(groups.front().stack.grid);
    };
    if (!std::ranges::all_of(groups, isChannel))
        throw Error(found_->path, std::format("holds {} volumes. Choose one (--series names it).{}", volumes.size(),
                                              listed(volumes)));

    Image image = found_->read(0, groups.size());
    if (groups.size() > 1) {
        for (const Group& group : groups) image.channelNames.push_back(group.part);
        image.warnings.push_back(
            std::format("The series has {} volumes at the same positions ({}; {}{}), which are read as "
                        "channels. Import the DICOM to choose one alone (--series names it).",
                        groups.size(), groups[0].part, groups[1].part, groups.size() > 2 ? "; and more" : ""));
    }
    if (!setAside.empty())
        image.warnings.push_back(std::format("{} other series or part(s) were set aside, {}as series {}",
                                             setAside.size(), setAside.size() > 1 ? "the first " : "",
                                             setAside.front()));
    return image;
}

SeriesPreview DicomScan::preview(int number, int longestSide) const {
    const std::vector<Slice>& slices = found_->groups[found_->indexOf(number)].slices;
    try {
        return explainingFailures(found_->path, [&] { return previewOf(slices[slices.size() / 2], longestSide); });
    } catch (const Error&) {
        return {};
    }
}

std::string DicomScan::addToStudy(int number, const fs::path& study, CaseNames names) const {
    const SeriesInfo& chosen = list().series[found_->indexOf(number)];
    std::vector<std::string> atHand;
    for (const SeriesInfo& series : list().series) atHand.push_back(series.seriesUid);
    return explainingFailures(study, [&] {
        std::string id =
            chosen.isOutlines
                ? ""
                : addCase(read(number), chosen.description + (chosen.part.empty() ? "" : " " + chosen.part), study,
                          names);
        for (const SeriesInfo& other : list().series) {
            if (!other.isOutlines || (chosen.isOutlines ? other.number != number : other.patient != chosen.patient))
                continue;
            for (const Slice& file : found_->groups[other.number - 1].slices)
                for (const std::string& caseId : keepOutlines(file.instance->file, study, atHand))
                    if (id.empty()) id = caseId;
        }
        if (id.empty())
            throw Error(chosen.firstFile, "outlines a series that the study does not have. Add that series too.");
        return id;
    });
}

bool holdsDicom(const fs::path& folder) {
    int looksLeft = 300;
    std::error_code unreadable;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, unreadable);
         !unreadable && entry != fs::end(entry) && looksLeft-- > 0; entry.increment(unreadable)) {
        if (isStoreFolder(entry->path())) entry.disable_recursion_pending();
        if (dicomKindOf(entry->path()) != DicomKind::None) return true;
    }
    return false;
}

Image readDicomImage(const fs::path& path, std::optional<int> number) {
    const DicomScan scan(path);
    return number ? scan.read(*number) : scan.read();
}

std::string describe(const SeriesInfo& series) {
    const auto& size = series.grid.size;
    std::string line = std::format("{}:", series.number);
    for (const std::string& detail : {series.modality, series.description, series.part})
        if (!detail.empty()) line += " " + detail + ",";
    line += series.setAside.empty() ? std::format(" {}x{}x{}", size[0], size[1], size[2])
                                    : std::format(" {} image(s)", series.images);
    return line + std::format(" (patient {})", series.patient);
}

}  // namespace limn::io
