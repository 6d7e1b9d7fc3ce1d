#include "engine/core/output/OutputPaths.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <string_view>

#include "engine/core/Text.h"
#include "engine/core/platform/UserFolders.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 7> labelMapEndings{".nii.gz", ".nii", ".seg.nrrd", ".nrrd",
                                                          ".nhdr",   ".mha", ".mhd"};

std::string foldedName(const fs::path& path) { return lowerCase(path.filename()); }

/// Without its ending. Empty if that is no label map's.
std::string volumeStemOf(const fs::path& file) {
    const std::string name = foldedName(file);
    for (const std::string_view ending : labelMapEndings)
        if (name.ends_with(ending)) return file.filename().string().substr(0, name.size() - ending.size());
    return {};
}

/// Padded with zeros.
std::string firstBytesOf(const fs::path& file) {
    std::string start(256, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start;
}

}  // namespace

fs::path realPath(const fs::path& path) {
    if (path.empty()) return {};
    fs::path real;
    for (const fs::path& part : fs::absolute(path)) {
        if (part.empty() || part == ".") continue;
        real = part == ".." ? real.parent_path() : real / part;
        std::error_code missing;
        if (fs::path target = fs::canonical(real, missing); !missing) real = std::move(target);
    }
    return real;
}

fs::path detachedDataOf(const fs::path& header) {
    const std::string ending = foldedName(header.extension());
    if (ending != ".mhd" && ending != ".nhdr") return {};
    std::string name = header.stem().string() + (ending == ".mhd" ? ".zraw" : ".raw.gz");
    // Both formats read a name with % as a pattern.
    std::ranges::replace_if(name, [](char letter) { return letter == '%' || letter == '\n' || letter == '\r'; }, '_');
    return header.parent_path() / name;
}

bool isInStudyStore(const fs::path& path) {
    const fs::path data = userDataFolder(), standIns = data.empty() ? data : realPath(data / "studies");
    std::error_code unreadable;
    for (fs::path folder = path; folder.has_relative_path(); folder = folder.parent_path())
        if (folder == standIns || (folder.filename() == ".limn" && fs::exists(folder / "study.sqlite", unreadable)))
            return true;
    return false;
}

bool isInTruthFolder(const fs::path& file) {
    const std::string folder = foldedName(file.parent_path());
    return folder == "labelstr" || (folder == "final" && foldedName(file.parent_path().parent_path()) == "labels");
}

std::vector<fs::path> labelsOfDatasetIn(const fs::path& folder) {
    const std::string name = foldedName(folder);
    std::error_code missing;
    const auto liesBeside = [&](const char* images) {
        return fs::is_directory(folder.parent_path() / images, missing);
    };
    std::vector<fs::path> labels;
    if ((name == "labels" || name == "masks" || name == "segmentations") &&
        std::ranges::any_of(std::array{"images", "img", "volumes"}, liesBeside))
        for (const auto& entry : fs::directory_iterator(folder, missing))
            if (!volumeStemOf(entry.path()).empty()) labels.push_back(entry.path());
    return labels;
}

fs::path namesakeOf(const fs::path& file) {
    const std::string stem = volumeStemOf(file);
    std::error_code unreadable;
    for (const std::string_view ending : labelMapEndings)
        if (fs::path other = file.parent_path() / (stem + std::string(ending));
            !stem.empty() && other != file && fs::exists(other, unreadable))
            return other;
    return {};
}

bool holdsModel(const fs::path& file) {
    const std::string start = firstBytesOf(file), ending = foldedName(file.extension());
    const bool safetensors = start.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
    return safetensors || (start.starts_with("PK\3\4") && (ending == ".pt" || ending == ".pth" || ending == ".ts"));
}

bool holdsTrainingLog(const fs::path& file) {
    const std::string start = firstBytesOf(file);
    return start.starts_with(R"({"event":"epoch",)") ||
           start.find(R"("args":{"name":"limn train"})") != std::string::npos;
}

std::string describeContent(const fs::path& file) {
    if (firstBytesOf(file).substr(128, 4) == "DICM") return "DICOM data";
    if (holdsModel(file)) return "a model";
    if (volumeStemOf(file).empty()) return "other work";
    return isInTruthFolder(file) ? "someone's labels" : "a scan or someone's labels";
}

}  // namespace limn
