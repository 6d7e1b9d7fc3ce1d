#include "engine/io/pacs/Contexts.h"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmdata/dcxfer.h>

#include <algorithm>
#include <array>
#include <set>

namespace limn::io::pacs {
namespace {

/// The two plain ones, then the lossless, and the lossy last.
constexpr std::array readableSyntaxes{
    UID_LittleEndianExplicitTransferSyntax, UID_LittleEndianImplicitTransferSyntax,
    UID_BigEndianExplicitTransferSyntax,    UID_DeflatedExplicitVRLittleEndianTransferSyntax,
    UID_JPEGProcess14SV1TransferSyntax,     UID_JPEGProcess14TransferSyntax,
    UID_JPEGLSLosslessTransferSyntax,       UID_JPEG2000LosslessOnlyTransferSyntax,
    UID_RLELosslessTransferSyntax,          UID_JPEG2000TransferSyntax,
    UID_JPEGLSLossyTransferSyntax,          UID_JPEGProcess2_4TransferSyntax,
    UID_JPEGProcess1TransferSyntax};

struct UsualClass {
    std::string_view modality;  ///< Empty for any.
    const char* sopClass;
};
constexpr auto usualClasses = std::to_array<UsualClass>({
    {"CT", UID_CTImageStorage},
    {"MR", UID_MRImageStorage},
    {"PT", UID_PositronEmissionTomographyImageStorage},
    {"CT", UID_EnhancedCTImageStorage},
    {"MR", UID_EnhancedMRImageStorage},
    {"PT", UID_EnhancedPETImageStorage},
    {"CT", UID_LegacyConvertedEnhancedCTImageStorage},
    {"MR", UID_LegacyConvertedEnhancedMRImageStorage},
    {"PT", UID_LegacyConvertedEnhancedPETImageStorage},
    {"NM", UID_NuclearMedicineImageStorage},
    {"SEG", UID_SegmentationStorage},
    {"SEG", "1.2.840.10008.5.1.4.1.1.66.7"},  // A label map.
    {"RTSTRUCT", UID_RTStructureSetStorage},
    {"RTDOSE", UID_RTDoseStorage},
    {"REG", UID_SpatialRegistrationStorage},
    {"REG", UID_DeformableSpatialRegistrationStorage},
    {"", UID_RawDataStorage},
    {"", UID_SecondaryCaptureImageStorage},
});

}  // namespace

Context uncompressedContext(const char* sopClass) { return {sopClass, {readableSyntaxes[0], readableSyntaxes[1]}}; }

std::vector<Context> contextsToReceive(const std::string& modality) {
    std::vector<Context> contexts;
    contexts.reserve(mostContexts);
    for (const UsualClass& usual : usualClasses) contexts.push_back(uncompressedContext(usual.sopClass));
    // An archive accepts one syntax in a context, and many cannot convert, so each has a context of its own.
    for (const UsualClass& usual : usualClasses)
        if (usual.modality == modality || usual.modality.empty() || modality.empty())
            for (const char* syntax : std::span(readableSyntaxes).subspan(2))
                contexts.push_back({usual.sopClass, {syntax}});
    for (const std::string_view other : std::span(dcmLongSCUStorageSOPClassUIDs, numberOfDcmLongSCUStorageSOPClassUIDs))
        if (std::ranges::find(usualClasses, other, &UsualClass::sopClass) == usualClasses.end())
            contexts.push_back(uncompressedContext(std::to_address(other.begin())));
    for (Context& context : contexts) context.receives = true;
    return contexts;
}

std::vector<Context> contextsToSend(std::span<const OutgoingFile> files) {
    std::vector<Context> contexts;
    std::set<std::pair<std::string, std::string>> seen;
    for (const OutgoingFile& file : files) {
        if (!seen.emplace(file.classUid, file.transferSyntax).second) continue;
        contexts.push_back({file.classUid.c_str(), {file.transferSyntax.c_str()}});
        if (!DcmXfer(file.transferSyntax.c_str()).usesEncapsulatedFormat())
            contexts.push_back(uncompressedContext(file.classUid.c_str()));
    }
    return contexts;
}

const char* preferredSyntax(const std::vector<std::string_view>& offered) {
    const auto found = std::ranges::find_first_of(readableSyntaxes, offered);
    return found == readableSyntaxes.end() ? nullptr : *found;
}

}  // namespace limn::io::pacs
