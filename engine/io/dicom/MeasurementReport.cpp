#include "engine/io/dicom/MeasurementReport.h"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmdata/dcvrda.h>
#include <dcmtk/dcmdata/dcvrtm.h>

#include <format>

#include "engine/io/dicom/ContentItem.h"
#include "engine/io/dicom/Contours.h"
#include "engine/io/dicom/Terminology.h"

namespace limn::io {
namespace {

using namespace dicom;

constexpr const char *context = "HAS OBS CONTEXT", *modifier = "HAS CONCEPT MOD";

/// What an image's values are, and their units. Nothing for those that DICOM has no concept for.
std::optional<std::pair<Code, Code>> quantityOf(const Image& image) {
    if (image.units == suvUnits)
        return {{{"126401", "DCM", "SUVbw"}, {"{SUVbw}g/ml", "UCUM", "Standardized Uptake Value body weight"}}};
    if (image.looksLikeCt())
        return {{{"112031", "DCM", "Attenuation Coefficient"}, {"[hnsf'U]", "UCUM", "Hounsfield unit"}}};
    if (image.modality == "MR")
        return {{{"110852", "DCM", "MR signal intensity"}, {"[arb'U]", "UCUM", "arbitrary unit"}}};
    return std::nullopt;
}

class ReportWriter {
public:
    ReportWriter(const CaseReport& report, const Export& out) : report_(report), grid_(report.image->grid), out_(out) {}

    void write() const {
        DcmFileFormat format;
        DcmItem& data = *format.getDataset();
        describeDocument(data);
        const ContentItem root(data, out_);
        root.becomeContainer({"126000", "DCM", "Imaging Measurement Report"}, "1500");
        root.code(modifier, {"121049", "DCM", "Language of Content Item and Descendants"},
                  {"en", "RFC5646", "English"});
        root.code(context, {"121005", "DCM", "Observer Type"}, {"121007", "DCM", "Device"});
        root.uid(context, {"121012", "DCM", "Device Observer UID"}, newUid());
        root.text(context, {"121013", "DCM", "Device Observer Name"}, manufacturer);
        root.code(modifier, {"121058", "DCM", "Procedure reported"}, {"363679005", "SCT", "Imaging procedure"});
        const ContentItem all = root.container({"126010", "DCM", "Imaging Measurements"});
        for (std::size_t n = 0; n < report_.measures.size(); ++n)
            addLabel(all, report_.measures[n], report_.fused ? &report_.fusedMeasures[n] : nullptr);
        for (int number = 1; const Ruler& ruler : report_.markups.rulers)
            addLength(addGroup(all, std::format("Ruler {}", number++), "1501"), {"410668003", "SCT", "Length"}, ruler);
        out_.save(format, EXS_LittleEndianImplicit, "Limn measurements");  // As for a contour, 64 KB may be too few.
    }

private:
    void describeDocument(DcmItem& data) const {
        OFString date, time;
        out_.check(DcmDate::getCurrentDate(date));
        out_.check(DcmTime::getCurrentTime(time));
        out_.put(data, {{DCM_SOPClassUID, UID_ComprehensiveSRStorage},
                        {DCM_Modality, "SR"},
                        {DCM_ContentDate, date.c_str()},
                        {DCM_ContentTime, time.c_str()},
                        {DCM_CompletionFlag, "COMPLETE"},
                        {DCM_VerificationFlag, "UNVERIFIED"}});
        for (const DcmTagKey& empty :
             {DCM_ReferencedPerformedProcedureStepSequence, DCM_PerformedProcedureCodeSequence})
            out_.check(data.insertEmptyElement(empty));
        const std::vector<SourceImage> files = out_.files();
        if (files.empty()) return;
        DcmItem& study = out_.addItem(data, DCM_CurrentRequestedProcedureEvidenceSequence,
                                      {{DCM_StudyInstanceUID, out_.source().attribute("StudyInstanceUID")}});
        DcmItem& series =
            out_.addItem(study, DCM_ReferencedSeriesSequence, {{DCM_SeriesInstanceUID, out_.source().seriesUid}});
        for (const SourceImage& file : files) out_.addReference(series, DCM_ReferencedSOPSequence, file);
    }

    [[nodiscard]] static ContentItem addGroup(const ContentItem& all, const std::string& name, const char* templateId) {
        const ContentItem group = all.container({"125007", "DCM", "Measurement Group"}, templateId);
        group.text(context, {"112039", "DCM", "Tracking Identifier"}, name);
        group.uid(context, {"112040", "DCM", "Tracking Unique Identifier"}, newUid());
        return group;
    }

    /// A group for the whole label, with its outlines, and one for each lesion if it has several.
    void addLabel(const ContentItem& all, const LabelMeasures& whole, const LabelMeasures* fused) const {
        const Segment& segment = *std::ranges::find(out_.segments(), whole.label, &Segment::value);
        const bool hasRegions = !out_.source().shifted && std::ranges::any_of(segment.voxels, [&](Span span) {
            return out_.imageAt(span.first(grid_).k) != nullptr;
        });
        const ContentItem group = addGroup(all, segment.name, hasRegions ? "1411" : "1501");
        if (const auto [scheme, value, meaning] = typeCodeOf(segment.terminology); !value.empty())
            group.code("CONTAINS", {"121071", "DCM", "Finding"}, {value, scheme, meaning});
        forEachSlice(hasRegions ? segment.voxels : Spans(), grid_, [&](int k, const Spans& pixels) {
            for (Polygon& polygon : out_.imageAt(k) != nullptr ? outlined(pixels) : std::vector<Polygon>()) {
                polygon.push_back(polygon.front());
                group.polyline("CONTAINS", {"111030", "DCM", "Image Region"}, pixelsOf(polygon), *out_.imageAt(k));
            }
        });
        addFigures(group, whole, fused);
        for (std::size_t n = 0; n < whole.ofLesions.size() && whole.lesions > 1; ++n)
            addFigures(addGroup(all, std::format("{}, lesion {}", segment.name, n + 1), "1501"), whole.ofLesions[n],
                       fused != nullptr ? &fused->ofLesions[n] : nullptr);
    }

    void addFigures(const ContentItem& group, const LabelMeasures& is, const LabelMeasures* fused) const {
        if (!std::isnan(is.volumeMl))
            group.number({"118565006", "SCT", "Volume"}, is.volumeMl, {"ml", "UCUM", "milliliter"});
        const std::vector<Ruler> axes = axesOf(is, grid_);
        addLength(group, {"103339001", "SCT", "Long axis"}, axes[0]);
        addLength(group, {"103340004", "SCT", "Short axis"}, axes[1]);
        addIntensities(group, is, *report_.image);
        // Two figures of one name could not be told apart.
        if (fused != nullptr && report_.fused->own->shownUnits() != report_.image->shownUnits())
            addIntensities(group, *fused, *report_.fused->own);
    }

    void addLength(const ContentItem& group, const Code& name, const Ruler& ruler) const {
        if (!report_.image->hasSpacing) return;
        const ContentItem length = group.number(name, ruler.lengthMm(), {"mm", "UCUM", "millimeter"});
        const auto indexOf = [&](const Vector3& end) { return indexAt(grid_, {end[0], end[1], end[2]}); };
        const Vector from = indexOf(ruler.ends[0]), to = indexOf(ruler.ends[1]);
        const SourceImage* image = out_.imageAt(from.z);
        if (image != nullptr && image == out_.imageAt(to.z) && !out_.source().shifted)
            length.polyline("INFERRED FROM", {"121112", "DCM", "Source of Measurement"},
                            pixelsOf({{from.x, from.y}, {to.x, to.y}}), *image);
    }

    static void addIntensities(const ContentItem& group, const LabelMeasures& is, const Image& image) {
        const auto quantity = quantityOf(image);
        const auto add = [&](double value, const Code& how) {
            if (quantity && !std::isnan(value))
                group.number(quantity->first, value, quantity->second)
                    .code(modifier, {"121401", "DCM", "Derivation"}, how);
        };
        add(is.mean, {"373098007", "SCT", "Mean"});
        add(is.deviation, {"386136009", "SCT", "Standard Deviation"});
        add(is.min, {"255605001", "SCT", "Minimum"});
        add(is.max, {"56851009", "SCT", "Maximum"});
        add(is.peak, {"126031", "DCM", "Peak Value Within ROI"});
        if (!std::isnan(is.glycolysis))
            group.number({"126033", "DCM", "Total Lesion Glycolysis"}, is.glycolysis, {"g", "UCUM", "gram"});
    }

    [[nodiscard]] static std::vector<float> pixelsOf(const Polygon& polygon) {
        std::vector<float> points;
        for (const auto& corner : polygon)
            for (const double index : corner) points.push_back(static_cast<float>(index + 0.5));
        return points;
    }

    const CaseReport& report_;
    const Grid& grid_;
    const Export& out_;
};

}  // namespace

void writeMeasurementReport(const std::filesystem::path& file, const CaseReport& report) {
    if (report.measures.empty() && report.markups.rulers.empty())
        throw Error(file, "was not written: nothing is measured.");
    explainingFailures(file, [&] {
        const Segmentation all = segmentsOf(report.mask.shared(), report.labels, report.mask.overlapping());
        ReportWriter(report, Export(file, all, {*report.image, report.imageFile}, false)).write();
    });
}

}  // namespace limn::io
