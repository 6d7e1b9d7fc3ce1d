#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "engine/core/Error.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/file/Limits.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Finds listed files, also where the list was written on Windows or the files were inflated since.
class FileFinder {
public:
    explicit FileFinder(fs::path root) : root_(std::move(root)) {}

    /// Empty if it is missing.
    fs::path find(std::string listed) {
        std::ranges::replace(listed, '\\', '/');
        fs::path file = (root_ / listed).lexically_normal();
        if (std::error_code absent; fs::is_regular_file(file, absent)) return file;
        const auto [folder, isNew] = folders_.try_emplace(file.parent_path());
        if (isNew)
            for (const fs::path& volume : volumesIn(file.parent_path()))
                folder->second.emplace(caseIdOf(volume), volume);
        const auto found = folder->second.find(caseIdOf(file));
        return found == folder->second.end() ? fs::path() : found->second;
    }

private:
    fs::path root_;
    std::map<fs::path, std::map<std::string, fs::path>> folders_;
};

struct Entry {
    std::vector<std::string> images;  ///< One, or one for each channel.
    std::string label;
};

Entry entryOf(const Json& json) {
    const Json& images = member(json, "images").is_null() ? member(json, "image") : member(json, "images");
    Entry entry{{}, textOf(member(json, "label"))};
    for (const Json& image : json.is_object() ? images : json) entry.images.push_back(textOf(image));
    return entry;
}

/// nnU-Net's second version may list its cases by id under "dataset".
void addSection(Dataset& dataset, const DatasetSource& source, const std::string& section, FileFinder& finder,
                std::set<fs::path>& seen) {
    const Json& entries = member(source.description, section.c_str());
    const bool byId = section == "dataset", hasOwnSplit = !member(source.description, "validation").empty();
    if (byId && !entries.is_object()) return;
    if (!byId && !entries.is_null() && !entries.is_array())
        throw Error(source.json, "its \"" + section + "\" is not a list.");
    checkFileCount(source.json, entries.size());
    int position = 0;
    for (const auto& listed : entries.items()) {
        const auto fault = [&, at = ++position](const std::string& what) {
            dataset.faults.emplace_back(source.json, std::format("entry {} of \"{}\" {}.", at, section, what));
        };
        const Entry entry = entryOf(listed.value());
        std::vector<fs::path> files;
        files.reserve(entry.images.size());
        for (const std::string& image : entry.images) files.push_back(image.empty() ? "" : finder.find(image));
        const auto missing = std::ranges::find_if(files, &fs::path::empty);
        if (files.empty() || std::ranges::any_of(entry.images, &std::string::empty)) {
            fault("names no image");
        } else if (missing != files.end()) {
            fault("names the image " + entry.images[missing - files.begin()] + ", which does not exist");
        } else if (!seen.insert(files[0]).second) {
            fault("names " + entry.images[0] + " again");
        } else {
            const bool usableId =
                byId && listed.key().find_first_of("/\\") == std::string::npos && !listed.key().starts_with('.');
            DatasetCase item{.id = usableId ? listed.key() : "",
                             .image = files[0],
                             .moreChannels = {files.begin() + 1, files.end()},
                             .listedAsTest = section == "test"};
            if (!item.listedAsTest) {
                if (!entry.label.empty()) item.label = finder.find(entry.label);
                if (item.label.empty())
                    fault(entry.label.empty() ? "names no label"
                                              : "names the label " + entry.label + ", which does not exist");
                if (hasOwnSplit) item.validation = section == "validation";
            }
            dataset.cases.push_back(std::move(item));
        }
    }
}

}  // namespace

bool listDecathlon(Dataset& dataset, const DatasetSource& source) {
    const Json& root = source.description;
    if (member(root, "training").is_null() && member(root, "test").is_null() && !member(root, "dataset").is_object())
        return false;
    dataset.layout = "Decathlon";
    FileFinder finder(source.folder);
    std::set<fs::path> seen;
    for (const char* section : {"training", "validation", "dataset", "test"})
        addSection(dataset, source, section, finder, seen);
    return true;
}

}  // namespace limn::io
