#include "engine/io/pacs/Inbox.h"

#include <dcmtk/dcmdata/dcdatset.h>

#include "engine/core/Digest.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/io/dicom/Toolkit.h"
#include "engine/io/file/Folders.h"

namespace limn::io::pacs {

namespace fs = std::filesystem;

Inbox::Inbox(fs::path folder, ArchivedSeries series, std::function<void(std::size_t)> grew)
    : folder_(std::move(folder)), series_(std::move(series)), grew_(std::move(grew)) {
    fs::create_directories(folder_);
    // Files are not synced as they arrive, so each is read again: a power cut may have emptied it.
    for (const fs::path& file : entriesIn(folder_, [](const auto&) { return true; })) {
        if (const auto instance = instanceIn(file); instance && file == fileOf(*instance))
            held_.insert(*instance);
        else
            fs::remove(file);
    }
}

bool Inbox::admit() {
    const std::optional<std::string> instance = instanceIn(arrival());
    if (!instance) {
        if (isOnFullDisk(folder_)) failToWrite();
        fs::remove(arrival());
        ++turnedAway_;
        return false;
    }
    fs::rename(arrival(), fileOf(*instance));
    held_.insert(*instance);
    grew_(held_.size());
    return true;
}

void Inbox::keepOnly(const std::set<std::string>& instances) {
    std::erase_if(held_, [&](const std::string& one) { return !instances.contains(one) && fs::remove(fileOf(one)); });
}

void Inbox::failToWrite() const {
    throw Error(folder_, isOnFullDisk(folder_) ? "the disk is full. Make room, and pull again." : "cannot be written.");
}

std::optional<std::string> Inbox::instanceIn(const fs::path& file) const {
    try {
        dicom::File read(file);
        const auto value = [&](const DcmTagKey& tag) { return dicom::text(read.data(), tag); };
        if (value(DCM_SeriesInstanceUID) != series_.uid || value(DCM_StudyInstanceUID) != series_.examinationUid ||
            value(DCM_SOPInstanceUID).empty())
            return std::nullopt;
        return value(DCM_SOPInstanceUID);
    } catch (const Error&) {
        return std::nullopt;
    }
}

fs::path Inbox::fileOf(const std::string& instance) const { return folder_ / (digestOf(instance) + ".dcm"); }

}  // namespace limn::io::pacs
