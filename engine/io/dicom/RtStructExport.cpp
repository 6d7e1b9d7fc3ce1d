#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmdata/dcvrda.h>
#include <dcmtk/dcmdata/dcvrtm.h>

#include <algorithm>
#include <format>
#include <set>

#include "engine/io/dicom/Contours.h"
#include "engine/io/dicom/Export.h"
#include "engine/io/dicom/Terminology.h"

namespace limn::io {
namespace {

using namespace dicom;

void referToSource(DcmItem& data, const Export& out) {
    constexpr const char* studyClass = "1.2.840.10008.3.1.2.3.1";  // Retired, but what planning systems expect.
    const Source& source = out.source();
    DcmItem& frame = out.addItem(data, DCM_ReferencedFrameOfReferenceSequence,
                                 {{DCM_FrameOfReferenceUID, source.attribute("FrameOfReferenceUID")}});
    const std::vector<SourceImage> files = out.files();
    if (files.empty()) return;
    DcmItem& study =
        out.addReference(frame, DCM_RTReferencedStudySequence, {studyClass, source.attribute("StudyInstanceUID")});
    DcmItem& series = out.addItem(study, DCM_RTReferencedSeriesSequence, {{DCM_SeriesInstanceUID, source.seriesUid}});
    for (const SourceImage& file : files) out.addReference(series, DCM_ContourImageSequence, file);
}

void addContour(DcmItem& roi, const char* type, const std::vector<double>& mm, const SourceImage* image,
                const Export& out) {
    DcmItem& contour = out.addItem(roi, DCM_ContourSequence,
                                   {{DCM_ContourGeometricType, type},
                                    {DCM_NumberOfContourPoints, std::to_string(mm.size() / 3)},
                                    {DCM_ContourData, decimals(mm)}});
    if (image != nullptr) out.addReference(contour, DCM_ContourImageSequence, *image);
}

void addOutlines(DcmItem& roi, const Spans& voxels, const Grid& grid, const Export& out) {
    forEachSlice(voxels, grid, [&](int k, const Spans& pixels) {
        for (const Polygon& polygon : outlined(pixels)) {
            std::vector<double> mm;
            for (const auto [i, j] : polygon)
                for (int axis = 0; axis < 3; ++axis)
                    mm.push_back(std::round(1e4 * pointAt(grid, {i, j, static_cast<double>(k)})[axis]) / 1e4);
            addContour(roi, "CLOSED_PLANAR", mm, out.imageAt(k), out);
        }
    });
}

void addAsImported(DcmItem& roi, const Contours& contours, const Grid& grid, const Export& out) {
    for (const auto& polygon : contours.polygons) {
        std::vector<double> mm;
        for (const auto& point : polygon) mm.insert(mm.end(), point.begin(), point.end());
        addContour(roi, contours.byParity ? "CLOSEDPLANAR_XOR" : "CLOSED_PLANAR", mm,
                   out.imageAt(indexAt(grid, {mm.at(0), mm.at(1), mm.at(2)}).z), out);
    }
}

void writeStructures(const Grid& grid, const Export& out) {
    const std::vector<Segment>& segments = out.segments();
    DcmFileFormat format;
    DcmItem& data = *format.getDataset();
    OFString date, time;
    out.check(DcmDate::getCurrentDate(date));
    out.check(DcmTime::getCurrentTime(time));
    out.put(data, {{DCM_SOPClassUID, UID_RTStructureSetStorage},
                   {DCM_Modality, "RTSTRUCT"},
                   {DCM_OperatorsName, ""},
                   {DCM_StructureSetLabel, manufacturer},
                   {DCM_StructureSetDate, date.c_str()},
                   {DCM_StructureSetTime, time.c_str()},
                   {DCM_ApprovalStatus, "UNAPPROVED"}});
    referToSource(data, out);

    std::set<LabelValue> values{0};
    const bool keepsValues =
        std::ranges::all_of(segments, [&](const Segment& segment) { return values.insert(segment.value).second; });
    for (std::size_t n = 0; n < segments.size(); ++n) {
        const Segment& segment = segments[n];
        const std::string number = std::to_string(keepsValues ? segment.value : n + 1);
        const bool asImported = !segment.contours.polygons.empty();
        DcmItem& listed =
            out.addItem(data, DCM_StructureSetROISequence,
                        {{DCM_ROINumber, number},
                         {DCM_ReferencedFrameOfReferenceUID, out.source().attribute("FrameOfReferenceUID")},
                         {DCM_ROIName, out.nameOf(segment)},
                         {DCM_ROIGenerationAlgorithm, "SEMIAUTOMATIC"}});
        if (asImported) out.put(listed, {{DCM_ROIGenerationDescription, keptContours}});
        DcmItem& observation = out.addItem(data, DCM_RTROIObservationsSequence,
                                           {{DCM_ObservationNumber, number},
                                            {DCM_ReferencedROINumber, number},
                                            {DCM_RTROIInterpretedType, segment.roiType},
                                            {DCM_ROIInterpreter, ""}});
        putTerminology(observation, segment.terminology, out, DCM_RTROIIdentificationCodeSequence);
        DcmItem& roi = out.addItem(data, DCM_ROIContourSequence, {{DCM_ReferencedROINumber, number}});
        if (const auto& rgb = segment.colour; std::ranges::max(rgb) > 0)
            out.put(roi, {{DCM_ROIDisplayColor, std::format("{}\\{}\\{}", rgb[0], rgb[1], rgb[2])}});
        if (asImported)
            addAsImported(roi, segment.contours, grid, out);
        else
            addOutlines(roi, segment.voxels, grid, out);
    }
    out.save(format, EXS_LittleEndianImplicit);  // With explicit VR, a contour could not be longer than 64 KB.
}

}  // namespace

std::vector<std::string> writeRtStruct(const std::filesystem::path& file, const Segmentation& segmentation,
                                       const ImageAndPath& like) {
    return explainingFailures(file, [&] {
        const Export out(file, segmentation, like);
        writeStructures(like.image.grid, out);
        return out.notes();
    });
}

}  // namespace limn::io
