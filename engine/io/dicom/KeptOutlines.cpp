#include "engine/io/dicom/KeptOutlines.h"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcstack.h>

#include <algorithm>
#include <format>
#include <set>

#include "engine/core/platform/AtomicFile.h"
#include "engine/io/dicom/Source.h"
#include "engine/io/dicom/Toolkit.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Folders.h"

namespace limn::io {
namespace {

// By the series, so that they stay with a case that is renamed.
std::filesystem::path folderOfOutlines(const std::filesystem::path& study, const std::string& seriesUid) {
    return study / "labels" / "dicom" / fingerprintOfText(seriesUid);
}

std::set<std::string> valuesAtAnyDepth(DcmItem& data, const DcmTagKey& tag) {
    std::set<std::string> values;
    DcmStack found;
    for (data.findAndGetElements(tag, found); !found.empty(); found.pop())
        if (OFString value; dynamic_cast<DcmElement&>(*found.top()).getOFString(value, 0).good() && !value.empty())
            values.emplace(value.c_str());
    return values;
}

}  // namespace

std::vector<std::string> dicom::keepOutlines(const std::filesystem::path& file, const std::filesystem::path& study,
                                             const std::vector<std::string>& seriesAtHand) {
    File outlines(file, DCM_PixelData);
    DcmItem& data = outlines.data();
    const auto images = valuesAtAnyDepth(data, DCM_ReferencedSOPInstanceUID),
               frames = valuesAtAnyDepth(data, DCM_FrameOfReferenceUID);
    auto series = valuesAtAnyDepth(data, DCM_SeriesInstanceUID);
    series.erase(text(data, DCM_SeriesInstanceUID));
    std::vector<Origin> cases = originsIn(study);
    std::erase_if(cases, [&](const Origin& one) {
        return one.source.seriesUid.empty() ||
               contradict(outlines.words(data, DCM_PatientID), one.source.attribute("PatientID"));
    });
    const auto isNamed = [&](const Origin& one) {
        return series.contains(one.source.seriesUid) ||
               std::ranges::any_of(one.source.images,
                                   [&](const SourceImage& image) { return images.contains(image.sopInstance); });
    };
    // An anonymiser may have given the images other UIDs. The frame of reference and the kind of image can still tell.
    const auto classes = valuesAtAnyDepth(data, DCM_ReferencedSOPClassUID);
    const auto isAlike = [&](const Origin& one) {
        return frames.contains(one.source.attribute("FrameOfReferenceUID")) &&
               (classes.empty() || std::ranges::any_of(one.source.images, [&](const SourceImage& image) {
                    return classes.contains(image.sopClass);
                }));
    };
    const bool isLost =
        std::ranges::none_of(cases, isNamed) && std::ranges::find_first_of(seriesAtHand, series) == seriesAtHand.end();
    const bool guesses = isLost && std::ranges::count_if(cases, isAlike) == 1;
    std::erase_if(cases, [&](const Origin& one) { return guesses ? !isAlike(one) : !isNamed(one); });

    // Their names put them in the order in which they were made.
    const bool isSeg = text(data, DCM_Modality) == "SEG";
    std::string made = text(data, isSeg ? DCM_ContentDate : DCM_StructureSetDate) +
                       text(data, isSeg ? DCM_ContentTime : DCM_StructureSetTime);
    std::erase_if(made, [](char letter) { return letter < '0' || letter > '9'; });
    const std::string name =
        std::format("{:0<14.14}-{}-{:.8}.dcm", made, isSeg ? "seg" : "rtstruct", fingerprintOfFile(file));
    std::vector<std::string> caseIds;
    for (const Origin& origin : cases) {
        if (const auto copy = folderOfOutlines(study, origin.source.seriesUid) / name; !std::filesystem::exists(copy))
            copyAtomically(file, copy);
        caseIds.push_back(origin.caseId);
    }
    return caseIds;
}

std::vector<std::filesystem::path> outlinesOfCase(const std::filesystem::path& volume) {
    if (std::error_code none; !std::filesystem::exists(volume.parent_path() / "labels" / "dicom", none)) return {};
    return entriesIn(folderOfOutlines(volume.parent_path(), originOfCase(volume).series),
                     [](const auto& entry) { return entry.path().extension() == ".dcm"; });
}

}  // namespace limn::io
