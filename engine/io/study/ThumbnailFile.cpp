#include "engine/io/study/ThumbnailFile.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <utility>

#include "engine/core/platform/FileWatch.h"
#include "engine/core/platform/Permissions.h"
#include "engine/core/study/Thumbnails.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/study/CaseFiles.h"

namespace limn::io {

ThumbnailFile::ThumbnailFile(const std::filesystem::path& storeFolder, DatasetCase item)
    : item_(std::move(item)), file_(storeFolder / "thumbnails" / (fingerprintOfText(item_.id) + ".pgm")) {}

std::string ThumbnailFile::heading() const { return "P5 # " + FileWatch({item_.image}).stamp(); }

std::optional<Thumbnail> ThumbnailFile::read() const {
    std::ifstream in(file_, std::ios::binary);
    Thumbnail picture;
    std::string first;
    int white = 0;
    if (!std::getline(in, first) || first != heading() || !(in >> picture.width >> picture.height >> white).ignore())
        return std::nullopt;
    picture.grey.assign(std::istreambuf_iterator<char>(in), {});
    if (std::min(picture.width, picture.height) < 1 ||
        std::max(picture.width, picture.height) != Thumbnail::longerSide ||
        std::ssize(picture.grey) != picture.width * picture.height)
        return std::nullopt;
    return picture;
}

// Without a sync, which would hold up the edits' own: one that is cut short is made again.
Thumbnail ThumbnailFile::make() const {
    const std::string before = heading();
    Thumbnail picture = thumbnailOf(readImageOf(item_));
    std::error_code unwritable;
    const std::filesystem::path folder = file_.parent_path();
    if (std::filesystem::create_directory(folder, unwritable)) setPermissionsFor(folder, folder.parent_path());
    std::ofstream out(file_, std::ios::binary);
    setPermissionsFor(file_, folder);
    out << before << '\n' << picture.width << ' ' << picture.height << " 255\n";
    std::ranges::copy(picture.grey, std::ostreambuf_iterator<char>(out));
    return picture;
}

}  // namespace limn::io
