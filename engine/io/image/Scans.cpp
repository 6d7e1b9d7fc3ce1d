#include "engine/io/image/Scans.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <fstream>
#include <map>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/FileWatch.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> channelFilesOf(const TrainingCase& item) {
    std::vector<fs::path> files{item.image};
    files.insert(files.end(), item.moreChannels.begin(), item.moreChannels.end());
    return files;
}

/// Spares a long listing the headers of single files.
std::vector<fs::path> partsOfVolume(const fs::path& volume) {
    const std::string ending = lowerCase(volume.extension());
    if (ending != ".mhd" && ending != ".nhdr" && ending != ".hdr") return {volume};
    std::vector<fs::path> parts = filesOf(volume);
    return parts.empty() ? std::vector{volume} : parts;
}

// A gzip file ends with the checksum of all that it holds.
bool markCoversAll(const TrainingCase& item) {
    return std::ranges::all_of(channelFilesOf(item),
                               [](const fs::path& file) { return lowerCase(file.extension()) == ".gz"; });
}

/// Empty if the user has no cache.
fs::path cacheFileOfScan(const TrainingCase& item) {
    const fs::path cases = caseCacheFolder();
    if (cases.empty()) return {};
    return cases.parent_path() / "scans" / fingerprintOfText(fs::absolute(item.image).string() + stampOfCase(item));
}

// One that is not kept, or is cut short, is only worked out again.
void cacheScan(const fs::path& file, const std::string& scan) {
    std::error_code unwritable;
    fs::create_directories(file.parent_path(), unwritable);
    std::ofstream(file) << scan << '\n';
}

std::string cachedScan(const fs::path& file) {
    std::ifstream in(file);
    std::string scan;
    return std::getline(in, scan) && !in.eof() ? scan : "";
}

/// The same for every copy of a scan, in any axis order.
std::string shapeOfScan(const TrainingCase& item) try {
    constexpr double stepsPerMm = 997;  // A prime, so that no usual spacing lies where the rounding turns.
    const Grid grid = readGeometry(item.image).grid;
    std::array<std::string, 3> axes;
    for (int axis = 0; axis < 3; ++axis)
        axes[axis] = std::format("{}x{} ", grid.size[axis], std::llround(grid.spacingMm[axis] * stepsPerMm));
    std::ranges::sort(axes);
    return axes[0] + axes[1] + axes[2];
} catch (const Error&) {
    return {};
}

}  // namespace

// From the ends and the middle of each file.
std::string markOfImage(const fs::path& image) {
    constexpr std::uintmax_t sample = 1 << 16;
    std::string samples;
    for (const fs::path& file : filesOf(image)) {
        std::error_code unreadable;
        const std::uintmax_t size = fs::file_size(file, unreadable), length = std::min(size, sample);
        if (unreadable) return {};
        std::ifstream in(file, std::ios::binary);
        for (const std::uintmax_t start : {std::uintmax_t{0}, (size - length) / 2, size - length}) {
            std::string part(length, '\0');
            in.seekg(static_cast<std::streamoff>(start)).read(part.data(), std::ssize(part));
            samples += part;
        }
    }
    return samples.empty() ? "" : fingerprintOfText(samples);
}

std::string stampOfCase(const TrainingCase& item) {
    std::string stamp;
    for (const fs::path& volume : channelFilesOf(item))
        for (const fs::path& file : partsOfVolume(volume)) stamp += changeStampOf(file);
    return stamp;
}

std::string markOfCase(const TrainingCase& item) {
    std::string marks;
    for (const fs::path& volume : channelFilesOf(item)) marks += markOfImage(volume);
    return marks;
}

ImageIdentity readIdentity(const TrainingCase& item) {
    const std::string stamp = stampOfCase(item);
    try {
        const Image image = readChannels(item.image, item.moreChannels);
        return {stamp, markOfCase(item), fingerprintOf(image), fingerprintOfScan(image)};
    } catch (const Error&) {
        return {stamp};
    }
}

ImageIdentity identifyAgain(const TrainingCase& item, const ImageIdentity& before) {
    ImageIdentity now{stampOfCase(item)};
    if (now.stamp == before.stamp && (before.wasRead() || !before.mark.empty())) return before;
    now.mark = markOfCase(item);
    if (now.mark == before.mark && markCoversAll(item)) return {now.stamp, now.mark, before.exact, before.scan};
    if (!before.wasRead()) return now.mark.empty() ? before : now;
    now = readIdentity(item);
    return now.wasRead() ? now : before;
}

std::string scanOf(const TrainingCase& item) try {
    const fs::path file = cacheFileOfScan(item);
    std::string scan = cachedScan(file);
    if (scan.empty()) {
        scan = fingerprintOfScan(readChannels(item.image, item.moreChannels));
        cacheScan(file, scan);
    }
    return scan;
} catch (const Error&) {
    return {};
}

void rememberScan(const TrainingCase& item, const Image& image) {
    if (const fs::path file = cacheFileOfScan(item); cachedScan(file).empty())
        cacheScan(file, fingerprintOfScan(image));
}

std::vector<std::string> scansOfPossibleCopies(const std::vector<TrainingCase>& cases) {
    std::vector<std::string> shapes(cases.size()), scans(cases.size());
    inParallel(cases.size(), [&](std::size_t n) { shapes[n] = shapeOfScan(cases[n]); });
    std::map<std::string, int> counts;
    for (const std::string& shape : shapes) ++counts[shape];
    const auto identify = [&](std::size_t n) {
        if (!shapes[n].empty() && counts.at(shapes[n]) > 1) scans[n] = scanOf(cases[n]);
    };
    inParallel(cases.size(), identify, imageReadingThreads());
    return scans;
}

bool isAmong(const TrainingCase& item, const std::set<std::string>& trainedOn) {
    return !trainedOn.empty() && (trainedOn.contains(markOfImage(item.image)) || trainedOn.contains(scanOf(item)));
}

}  // namespace limn::io
