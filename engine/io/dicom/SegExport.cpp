#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmfg/fgfracon.h>
#include <dcmtk/dcmfg/fgpixmsr.h>
#include <dcmtk/dcmfg/fgplanor.h>
#include <dcmtk/dcmfg/fgplanpo.h>
#include <dcmtk/dcmiod/cielabutil.h>
#include <dcmtk/dcmseg/segdoc.h>

#include <algorithm>
#include <memory>

#include "engine/io/dicom/Export.h"
#include "engine/io/dicom/Terminology.h"

namespace limn::io {
namespace {

using namespace dicom;

OFString decimal(double value) { return decimals(std::array{value}).c_str(); }

std::unique_ptr<DcmSegmentation> emptySegOn(const Grid& grid, const Export& out) {
    DcmSegmentation* created = nullptr;
    out.check(DcmSegmentation::createBinarySegmentation(created, grid.size[1], grid.size[0],
                                                        {manufacturer, manufacturer, "0", LIMN_VERSION},
                                                        {"1", "SEGMENTATION", "", ""}));
    std::unique_ptr<DcmSegmentation> seg(created);
    seg->setCheckFGOnWrite(
        OFFalse);  // These two compare every frame's groups again, which takes far longer than writing.
    seg->setCheckDimensionsOnWrite(OFFalse);
    out.check(seg->getSeries().setSeriesNumber("1"));
    out.check(seg->getFrameOfReference().setFrameOfReferenceUID(newUid().c_str()));  // Export::save puts the source's.

    const OFString organisation = newUid().c_str();
    out.check(seg->getDimensions().addDimensionIndex(DCM_ReferencedSegmentNumber, organisation,
                                                     DCM_SegmentIdentificationSequence, "Segment"));
    out.check(seg->getDimensions().addDimensionIndex(DCM_ImagePositionPatient, organisation, DCM_PlanePositionSequence,
                                                     "Position"));

    FGPixelMeasures measures;
    out.check(measures.setPixelSpacing(decimals(std::array{grid.spacingMm[1], grid.spacingMm[0]}).c_str()));
    out.check(measures.setSliceThickness(decimal(grid.spacingMm[2])));
    out.check(measures.setSpacingBetweenSlices(decimal(grid.spacingMm[2])));
    out.check(seg->addForAllFrames(measures));
    const Vector across = axisOf(grid, 0), down = axisOf(grid, 1);
    FGPlaneOrientationPatient orientation;
    out.check(orientation.setImageOrientationPatient(decimal(across.x), decimal(across.y), decimal(across.z),
                                                     decimal(down.x), decimal(down.y), decimal(down.z)));
    out.check(seg->addForAllFrames(orientation));
    return seg;
}

Uint16 addSegment(DcmSegmentation& seg, const Segment& segment, const Export& out) {
    const CodeSequenceMacro tissue("85756007", "SCT", "Tissue");
    DcmSegment* created = nullptr;
    out.check(DcmSegment::create(created, "segment", tissue, tissue, DcmSegTypes::SAT_SEMIAUTOMATIC, manufacturer));
    std::unique_ptr<DcmSegment> added(created);
    if (const auto& rgb = segment.colour; std::ranges::max(rgb) > 0) {
        double l = 0, a = 0, b = 0;
        IODCIELabUtil::rgb2DicomLab(l, a, b, rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0);
        const auto word = [](double value) {
            return static_cast<Uint16>(std::clamp<long>(std::lround(value), 0, UINT16_MAX));
        };
        out.check(added->setRecommendedDisplayCIELabValue(word(l), word(a), word(b)));
    }
    Uint16 number = 0;
    out.check(seg.addSegment(added.release(), number));
    return number;
}

void addFrame(DcmSegmentation& seg, const Grid& grid, Uint16 segment, int k, int rank, const Spans& pixels,
              const Export& out) {
    std::vector<Uint8> frame(static_cast<std::size_t>(grid.size[0]) * grid.size[1]);
    for (const Span span : pixels) std::fill_n(&frame[span.offset(grid)], span.length(), 1);
    const WorldPoint corner = grid.pointAt({0, 0, k});
    FGPlanePosPatient position;
    out.check(position.setImagePositionPatient(decimal(corner.x), decimal(corner.y), decimal(corner.z)));
    FGFrameContent content;
    out.check(content.setDimensionIndexValues(segment, 0));
    out.check(content.setDimensionIndexValues(rank, 1));
    OFVector<FGBase*> groups;
    groups.push_back(&position);
    groups.push_back(&content);
    out.check(seg.addFrame(frame.data(), segment, groups));
}

/// dcmseg takes its references from the source's files, which need not be at hand any more.
void referToSource(DcmItem& data, const std::vector<int>& sliceOfFrame, const Export& out) {
    const std::vector<SourceImage> files = out.files();
    if (files.empty()) return;
    data.findAndDeleteElement(DCM_ReferencedSeriesSequence);
    DcmItem& series =
        out.addItem(data, DCM_ReferencedSeriesSequence, {{DCM_SeriesInstanceUID, out.source().seriesUid}});
    for (const SourceImage& file : files) out.addReference(series, DCM_ReferencedInstanceSequence, file);

    const auto addCode = [&](DcmItem& item, const DcmTagKey& sequence, const char* value, const char* meaning) {
        out.addItem(item, sequence,
                    {{DCM_CodeValue, value}, {DCM_CodingSchemeDesignator, "DCM"}, {DCM_CodeMeaning, meaning}});
    };
    const std::vector<DcmItem*> frames = items(data, DCM_PerFrameFunctionalGroupsSequence);
    for (std::size_t n = 0; n < frames.size(); ++n) {
        const SourceImage* image = out.imageAt(sliceOfFrame[n]);
        if (image == nullptr) {
            out.check(frames[n]->insertEmptyElement(DCM_DerivationImageSequence));
            continue;
        }
        DcmItem& derivation = out.addItem(*frames[n], DCM_DerivationImageSequence);
        addCode(derivation, DCM_DerivationCodeSequence, "113076", "Segmentation");
        DcmItem& reference = out.addReference(derivation, DCM_SourceImageSequence, *image);
        out.put(reference, {{DCM_SpatialLocationsPreserved, out.source().shifted ? "NO" : "YES"}});
        addCode(reference, DCM_PurposeOfReferenceCodeSequence, "121322", "Source image for image processing operation");
    }
}

void writeSeg(const Segmentation& segmentation, const Grid& grid, const Export& out) {
    std::vector<int> used;
    for (const Segment& segment : out.segments())
        forEachSlice(segment.voxels, grid, [&](int k, const Spans&) { used.push_back(k); });
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());

    const auto seg = emptySegOn(grid, out);
    std::vector<int> sliceOfFrame;
    for (const Segment& segment : out.segments()) {
        const Uint16 number = addSegment(*seg, segment, out);
        const auto add = [&](int k, const Spans& pixels) {
            addFrame(*seg, grid, number, k, static_cast<int>(std::ranges::lower_bound(used, k) - used.begin()) + 1,
                     pixels, out);
            sliceOfFrame.push_back(k);
        };
        forEachSlice(segment.voxels, grid, add);
    }
    DcmFileFormat format;
    DcmItem& data = *format.getDataset();
    out.check(seg->writeDataset(data));
    out.put(data, {{DCM_SegmentsOverlap, overlaps(segmentation) ? "YES" : "NO"}});
    const std::vector<DcmItem*> described = items(data, DCM_SegmentSequence);
    for (std::size_t n = 0; n < described.size(); ++n) {  // dcmseg itself takes no text beyond ASCII.
        out.put(*described[n], {{DCM_SegmentLabel, out.nameOf(out.segments()[n])}});
        putTerminology(*described[n], out.segments()[n].terminology, out);
        if (const std::string& type = out.segments()[n].roiType; !type.empty())
            out.put(*described[n], {{DCM_SegmentDescription, std::string(roiTypePrefix) + type}});
    }
    referToSource(data, sliceOfFrame, out);
    out.save(format, EXS_LittleEndianExplicit);
}

}  // namespace

std::vector<std::string> writeDicomSeg(const std::filesystem::path& file, const Segmentation& segmentation,
                                       const ImageAndPath& like) {
    return explainingFailures(file, [&] {
        const Export out(file, segmentation, like);
        writeSeg(segmentation, like.image.grid, out);
        return out.notes();
    });
}

}  // namespace limn::io
