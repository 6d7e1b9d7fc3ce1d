#include "engine/io/dicom/Export.h"

#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcvrda.h>
#include <dcmtk/dcmdata/dcvrtm.h>

#include <algorithm>
#include <format>
#include <random>
#include <set>

#include "engine/core/platform/AtomicFile.h"

namespace limn::io::dicom {
namespace {

namespace fs = std::filesystem;

Source sourceFor(const fs::path& file, const ImageAndPath& like) {
    auto source = sourceOf(like);
    if (!source)
        throw Error(
            file,
            std::format("was not written: it must refer to a DICOM series, but {} is none and was not imported from "
                        "one. Name the series itself as the image.",
                        like.path.string()));
    for (const char* keyword :
         {"StudyInstanceUID", "FrameOfReferenceUID"})  // Anonymisers remove these, but they are required.
        if (source->attribute(keyword).empty()) source->attributes[keyword] = newUid();
    return *source;
}

}  // namespace

Export::Export(fs::path file, const Segmentation& segmentation, const ImageAndPath& like, bool needsSegment)
    : file_(std::move(file)), source_(sourceFor(file_, like)) {
    startToolkit();
    if (!like.image.grid.matches(segmentation.grid))
        throw Error(file_, "was not written: the segments are on another grid than their image.");
    std::string empty;
    for (const Segment& segment : segmentation.segments)
        if (segment.voxels.empty())
            empty += std::format(R"({}"{}")", empty.empty() ? "" : ", ",
                                 segment.name.empty() ? nameOf(segment) : segment.name);
        else
            segments_.push_back(segment);
    if (segments_.empty() && needsSegment)
        throw Error(file_, "was not written: no label has a voxel, and DICOM needs at least one.");
    if (!empty.empty()) notes_.push_back(std::format("Labels with no voxels are left out: {}.", empty));
}

const SourceImage* Export::imageAt(double k) const {
    const SourceImage* image = source_.imageAt(k);
    return image == nullptr || image->sopInstance.empty() || source_.seriesUid.empty() ? nullptr : image;
}

std::vector<SourceImage> Export::files() const {
    std::vector<SourceImage> all;
    std::set<std::string> seen{""};
    for (const SourceImage& image : source_.images)
        if (!source_.seriesUid.empty() && seen.insert(image.sopInstance).second)
            all.push_back({image.sopClass, image.sopInstance});
    return all;
}

std::string Export::nameOf(const Segment& segment) const {
    constexpr int mostLetters = 64;
    const std::string& name = segment.name;
    if (std::ranges::count_if(name, [](unsigned char byte) { return (byte & 0xc0) != 0x80; }) > mostLetters ||
        std::ranges::any_of(name, [](unsigned char byte) { return byte == '\\' || byte < ' '; }))
        throw Error(
            file_,
            std::format(R"(was not written: a name in DICOM has at most {} characters and no backslash. Rename "{}".)",
                        mostLetters, name));
    return name.empty() ? std::format("{}{}", unnamedPrefix, segment.value) : name;
}

void Export::check(const OFCondition& result) const {
    if (result.bad()) throw Error(file_, std::format("was not written: {}.", result.text()));
}

void Export::put(DcmItem& item, std::initializer_list<std::pair<DcmTagKey, std::string>> values) const {
    for (const auto& [tag, value] : values) check(item.putAndInsertString(tag, value.c_str()));
}

DcmItem& Export::addItem(DcmItem& item, const DcmTagKey& sequence,
                         std::initializer_list<std::pair<DcmTagKey, std::string>> values) const {
    constexpr long atTheEnd = -2;
    DcmItem* added = nullptr;
    check(item.findOrCreateSequenceItem(sequence, added, atTheEnd));
    put(*added, values);
    return *added;
}

DcmItem& Export::addReference(DcmItem& item, const DcmTagKey& sequence, const SourceImage& image) const {
    DcmItem& added =
        addItem(item, sequence,
                {{DCM_ReferencedSOPClassUID, image.sopClass}, {DCM_ReferencedSOPInstanceUID, image.sopInstance}});
    if (image.frame > 0) put(added, {{DCM_ReferencedFrameNumber, std::to_string(image.frame)}});
    return added;
}

void Export::save(DcmFileFormat& format, E_TransferSyntax syntax, const char* series) const {
    DcmItem& data = *format.getDataset();
    for (const auto& [keyword, value] : source_.attributes)
        if (DcmTag tag; DcmTag::findTagFromName(keyword.c_str(), tag).good() &&
                        (data.tagExists(DCM_PixelData) || !keyword.starts_with("LossyImage")) &&
                        (text(data, DCM_Modality) != "SR" || tag.getGroup() != 0x0020 || keyword.starts_with("Study")))
            put(data, {{tag, value}});
    OFString date, time;
    check(DcmDate::getCurrentDate(date));
    check(DcmTime::getCurrentTime(time));
    put(data, {{DCM_SpecificCharacterSet, "ISO_IR 192"},
               {DCM_SOPInstanceUID, newUid()},
               {DCM_SeriesInstanceUID, newUid()},
               {DCM_SeriesNumber, "900"},
               {DCM_SeriesDescription, series},
               {DCM_SeriesDate, date.c_str()},
               {DCM_SeriesTime, time.c_str()},
               {DCM_InstanceNumber, "1"},
               {DCM_Manufacturer, manufacturer},
               {DCM_SoftwareVersions, LIMN_VERSION}});
    writeAtomically(file_, [&](const fs::path& temporary) {
        check(format.saveFile(temporary.c_str(), syntax, EET_UndefinedLength, EGL_withoutGL));
    });
}

std::string newUid() {
    // The root 2.25 takes a random UUID in decimal, and needs no registration.
    std::random_device random;
    std::string uid = "2.25.1";
    for (int part = 0; part < 4; ++part) uid += std::format("{:09}", random() % 1'000'000'000);
    return uid;
}

std::string decimals(std::span<const double> values) {
    std::string all;
    for (const double value : values) {
        constexpr std::size_t longest = 16;
        const std::string exact = std::format("{}", std::abs(value) < 1e-9 ? 0 : value);
        all += (all.empty() ? "" : "\\") + (exact.size() <= longest ? exact : std::format("{:.10g}", value));
    }
    return all;
}

void forEachSlice(const Spans& voxels, const Grid& grid, const std::function<void(int, const Spans&)>& visit) {
    for (auto span = voxels.begin(); span != voxels.end();) {
        const int k = span->row / grid.size[1];
        Spans pixels;
        for (; span != voxels.end() && span->row / grid.size[1] == k; ++span)
            pixels.push_back({span->row % grid.size[1], span->begin, span->end});
        visit(k, pixels);
    }
}

}  // namespace limn::io::dicom
