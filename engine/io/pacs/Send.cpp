#include <dcmtk/dcmdata/dcdatset.h>

#include <format>

#include "engine/io/pacs/Pacs.h"
#include "engine/io/pacs/Queries.h"

namespace limn::io {

OutgoingFile readOutgoing(const std::filesystem::path& file) {
    if (std::error_code unreadable; !is_regular_file(file, unreadable))
        throw Error(file, is_directory(file, unreadable) ? "is a folder. Name its files." : "does not exist.");
    if (!dicom::looksLikeDicom(file))
        throw Error(file, "is not a DICOM file. Export or convert the labels as SEG or RTSTRUCT first.");
    dicom::File read(file);
    pacs::Attributes attributes = pacs::examinationQuery({});
    for (auto& [tag, value] : attributes) value = read.words(read.data(), tag);
    OutgoingFile outgoing{.path = file,
                          .examination = pacs::examinationOf(attributes),
                          .modality = read.words(read.data(), DCM_Modality),
                          .classUid = dicom::text(read.data(), DCM_SOPClassUID),
                          .instanceUid = dicom::text(read.data(), DCM_SOPInstanceUID),
                          .transferSyntax = DcmXfer(read.data().getOriginalXfer()).getXferID()};
    for (const std::string& uid : {outgoing.classUid, outgoing.instanceUid, outgoing.examination.uid})
        if (!pacs::isPlainUid(uid))
            throw Error(file,
                        "lacks a valid UID of its class, its instance or its examination, so it cannot be filed.");
    return outgoing;
}

void sendFiles(const ArchiveAccess& access, const std::vector<OutgoingFile>& files, const TransferMonitor& monitor) {
    const pacs::Endpoint endpoint(access, monitor);
    std::size_t stored = 0;
    try {
        pacs::archiveAt(endpoint)->store(files, [&] {
            ++stored;
            monitor.progress(static_cast<double>(stored) / static_cast<double>(files.size()),
                             std::format("{} of {} files", stored, files.size()));
        });
    } catch (const Error& failure) {
        if (stored == 0 || stored == files.size()) throw;
        throw Error(std::format("{} The first {} of {} files are stored; go on from {}.", failure.what(), stored,
                                files.size(), files[stored].path.string()));
    }
}

}  // namespace limn::io
