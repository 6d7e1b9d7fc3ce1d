#include "engine/io/dicom/Import.h"

#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <iterator>

#include "engine/io/dicom/Export.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace dicom {
namespace {

/// The values of an attribute, at any depth below some sequences.
std::vector<std::string> allTexts(DcmItem& item, std::span<const DcmTagKey> sequences, const DcmTagKey& tag) {
    if (sequences.empty()) return {text(item, tag)};
    std::vector<std::string> all;
    for (DcmItem* inner : items(item, sequences.front()))
        std::ranges::copy_if(allTexts(*inner, sequences.subspan(1), tag), std::back_inserter(all),
                             [](const std::string& s) { return !s.empty(); });
    return all;
}

bool has(const std::vector<std::string>& all, const std::string& one) {
    return std::ranges::find(all, one) != all.end();
}

/// The values of an attribute in the file's references to series, or at some depth below them.
std::vector<std::string> referenced(DcmItem& data, bool contours, const DcmTagKey& tag) {
    std::vector<DcmTagKey> path = contours ? std::vector{DCM_ReferencedFrameOfReferenceSequence,
                                                         DCM_RTReferencedStudySequence, DCM_RTReferencedSeriesSequence}
                                           : std::vector{DCM_ReferencedSeriesSequence};
    if (tag == DCM_ReferencedSOPInstanceUID)
        path.push_back(contours ? DCM_ContourImageSequence : DCM_ReferencedInstanceSequence);
    return allTexts(data, path, tag);
}

/// A name alone decides only without an ID, since names are spelled in many ways.
void refuseAnotherPatients(File& file, const Source& source) {
    const auto own = [&](const DcmTagKey& tag) { return file.words(file.data(), tag); };
    const bool haveIds = !own(DCM_PatientID).empty() && !source.attribute("PatientID").empty();
    for (const DcmTagKey& tag : {haveIds ? DCM_PatientID : DCM_PatientName, DCM_IssuerOfPatientID})
        if (const std::string keyword = DcmTag(tag).getTagName(); contradict(own(tag), source.attribute(keyword)))
            throw Error(file.path(),
                        std::format("belongs to another patient than the image: their {} differs.", keyword));
}

std::vector<std::string> framesOfReferenceIn(DcmItem& data) {
    auto frames = allTexts(data, std::array{DCM_StructureSetROISequence}, DCM_ReferencedFrameOfReferenceUID);
    if (const std::string own = text(data, DCM_FrameOfReferenceUID); !own.empty()) frames.push_back(own);
    return frames;
}

[[noreturn]] void failOnAnotherScan(const File& file) {
    throw Error(file.path(),
                "was drawn on another scan: neither its study nor its frame of reference is the image's. Open it with "
                "its own scan, or register the two first.");
}

/// Positions in one frame of reference mean nothing in another. Within one study, scanners often just number it anew.
std::vector<std::string> checkFrameOfReference(File& file, const Source& source) {
    const std::vector<std::string> frames = framesOfReferenceIn(file.data());
    const std::string frame = source.attribute("FrameOfReferenceUID");
    if (frame.empty() || frames.empty() || has(frames, frame)) return {};
    if (text(file.data(), DCM_StudyInstanceUID) != source.attribute("StudyInstanceUID")) failOnAnotherScan(file);
    return {"It was drawn in the image's study, but in another frame of reference. Check that it fits."};
}

/// The same for a volume that was converted from a series, and has only a digest of it.
void checkScanDigest(File& file, bool contours, const std::filesystem::path& volume) {
    std::vector<std::string> uids = framesOfReferenceIn(file.data());
    if (uids.empty() || !isWritableVolume(volume) || !std::filesystem::is_regular_file(volume)) return;
    const std::string digest = headerFieldsOf(volume)["scan"];
    uids.push_back(text(file.data(), DCM_StudyInstanceUID));
    std::ranges::copy(referenced(file.data(), contours, DCM_SeriesInstanceUID), std::back_inserter(uids));
    const auto isOwn = [&](const std::string& uid) { return digest.find(digestOfUid(uid)) != std::string::npos; };
    if (!digest.empty() && std::ranges::none_of(uids, isOwn)) failOnAnotherScan(file);
}

/// For a volume that was converted from a series, and remembers only where its slices lay.
std::optional<Source> sourceFromSlices(const Image& image) {
    if (image.acquiredSlices.empty()) return std::nullopt;
    Source source{.seriesUid = {}, .attributes = {}, .images = {}, .shifted = true};
    for (const auto& [k, first, last] : image.acquiredSlices) source.images.push_back({{}, {}, 0, k, first, last});
    return source;
}

Segmentation readSegmentation(const std::filesystem::path& path, const std::optional<ImageAndPath>& on) {
    if (dicomKindOf(path) == DicomKind::None)
        throw Error(path, std::filesystem::exists(path) ? "is not a DICOM file." : "does not exist.");
    File file(path);
    if (dicomKindOf(path) != DicomKind::Segmentation) throw Error(path, "is DICOM, but neither a SEG nor an RTSTRUCT.");
    DcmItem& data = file.data();
    const bool contours = text(data, DCM_SOPClassUID) == UID_RTStructureSetStorage;
    Target target{.byLimn = text(data, DCM_Manufacturer) == manufacturer};
    if (on) target.grid = on->image.grid;
    try {
        if (on) target.source = sourceOf(*on);
    } catch (const Error&) {
        target.source.reset();  // The image's warnings name its damaged sidecar.
    }
    if (on && !target.source) {
        checkScanDigest(file, contours, on->path);
        target.source = sourceFromSlices(on->image);
    }

    const std::vector<std::string> images = referenced(data, contours, DCM_ReferencedSOPInstanceUID);
    target.mayBeResampled = on && !target.source && !target.byLimn && std::ssize(images) < on->image.grid.size[2];
    std::vector<std::string> notes;
    if (const auto& source = target.source) {
        refuseAnotherPatients(file, *source);
        target.isReferenced = has(referenced(data, contours, DCM_SeriesInstanceUID), source->seriesUid) ||
                              std::ranges::any_of(source->images, [&](const SourceImage& image) {
                                  return has(images, image.sopInstance);
                              });
        if (!target.isReferenced) notes = checkFrameOfReference(file, *source);
    }
    Segmentation result = contours ? readRtStruct(file, target) : readSeg(file, target);
    result.notes.insert(result.notes.end(), notes.begin(), notes.end());
    return result;
}

}  // namespace

Segment segmentCalled(const std::string& name, int number) {
    LabelValue value = 0;
    if (name.starts_with(unnamedPrefix)) {
        const char* end = name.data() + name.size();
        if (std::from_chars(name.data() + unnamedPrefix.size(), end, value).ptr == end && value > 0)
            return {.value = value};
    }
    return {.name = name, .value = static_cast<LabelValue>(number > 0 && number <= UINT16_MAX ? number : 0)};
}

std::vector<bool> thickSections(const std::vector<double>& positionsMm) {
    std::vector<double> steps;
    for (std::size_t n = 1; n < positionsMm.size(); ++n) steps.push_back(positionsMm[n] - positionsMm[n - 1]);
    std::vector<bool> thick(steps.size());
    const double finest = steps.empty() ? 0 : std::ranges::min(steps);
    for (std::size_t n = 1; n < steps.size(); ++n)
        if (steps[n] > 1.4 * finest && steps[n] < thickestSliceMm && std::abs(steps[n] / steps[n - 1] - 1) < 0.1)
            thick[n - 1] = thick[n] = true;
    return thick;
}

void tidy(Spans& spans) {
    std::ranges::sort(spans);
    Spans merged;
    merged.reserve(spans.size());
    for (const Span span : spans) append(merged, span);
    spans = std::move(merged);
}

}  // namespace dicom

Segmentation readDicomSegmentation(const std::filesystem::path& file, const std::optional<ImageAndPath>& on) {
    return explainingFailures(file, [&] { return dicom::readSegmentation(file, on); });
}

}  // namespace limn::io
