#include "engine/io/dicom/Source.h"

#include <dcmtk/dcmdata/dcdatset.h>

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/NameKey.h"
#include "engine/io/dicom/CaseIds.h"
#include "engine/io/dicom/Sorting.h"
#include "engine/io/dicom/Toolkit.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace dicom {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceImage, sopClass, sopInstance, frame, k, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, seriesUid, attributes, images, shifted)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int sidecarVersion = 1;
constexpr std::string_view sidecarEnding = ".dicom.json";
constexpr std::string_view headerMark = "DICOM source ";

/// The library casts a number to the type that is asked for, whatever its size.
bool fitsInts(const json& value) {
    if (value.is_structured()) return std::ranges::all_of(value, fitsInts);
    return !value.is_number() || std::abs(value.get<double>()) < 2e9;
}

struct Sidecar {
    Source source;
    std::string modality;
    std::vector<float> window;
    std::vector<std::string> warnings;
};

std::optional<Sidecar> readSidecar(const ImageAndPath& of) {
    const fs::path file = sidecarOf(of.path);
    if (std::error_code absent; !isVolumeFile(of.path) || !fs::exists(file, absent)) return std::nullopt;
    json all;
    try {
        all = readJsonFile(file);
    } catch (const Error&) {
        throw Error(file, "cannot be read as JSON.");  // The parser's own words could quote the patient's name.
    }
    try {
        if (all.at("version").get<double>() > sidecarVersion) throw Error(file, "is from a newer Limn.");
        if (!fitsInts(all.at("size")) || !fitsInts(all.at("source")))
            throw Error(file, "is damaged: it holds a number that is too large.");
        const auto origin = all.at("origin").get<std::array<double, 3>>();
        const Grid grid{all.at("size"), all.at("spacing"), {origin[0], origin[1], origin[2]}, all.at("direction")};
        if (!grid.matches(of.image.grid)) throw Error(file, "is for another grid than its image has now.");
        Sidecar sidecar{all.at("source"), all.at("modality"), all.at("window"), all.at("warnings")};
        const auto& images = sidecar.source.images;
        if (!std::ranges::is_sorted(images, {}, &SourceImage::k) ||
            std::ranges::any_of(
                images, [&](const SourceImage& image) { return image.first < 0 || image.last >= grid.size[2]; }))
            throw Error(file, "lists slices that its image does not have.");
        return sidecar;
    } catch (const json::exception&) {
        throw Error(file, "is damaged: a field is missing or of the wrong kind.");
    }
}

std::optional<Source> sourceInHeader(const Image& image) {
    const std::string_view header(reinterpret_cast<const char*>(image.sourceHeader.data()), image.sourceHeader.size());
    if (!header.starts_with(headerMark)) return std::nullopt;
    return json::parse(header.substr(headerMark.size())).get<Source>();
}

std::string comparable(std::string text) {
    std::ranges::replace(text, '^', ' ');
    return nameKey(text);
}

std::optional<Origin> originIn(const fs::path& sidecar) {
    try {
        const json all = readJsonFile(sidecar);
        if (!fitsInts(all.at("source"))) return std::nullopt;
        const std::string name = sidecar.filename();
        return Origin{name.substr(0, name.size() - sidecarEnding.size()), all.at("source"), all.value("content", ""),
                      all.value("modality", ""), all.value("description", "")};
    } catch (const std::exception&) {
        return std::nullopt;  // Its case says so when it opens.
    }
}

bool isSameSeries(const Origin& known, const Source& source, const std::string& content) {
    const bool sameUids =
        known.source.seriesUid == source.seriesUid && json(known.source.images) == json(source.images);
    return sameUids && patientOf(known.source) == patientOf(source) &&
           (known.content.empty() ? !source.images.front().sopInstance.empty() : known.content == content);
}

std::string digestOfSeries(const Source& source) {
    const std::string frame = source.attribute("FrameOfReferenceUID");
    if (frame.empty()) return {};
    return std::format("{},{},{}", digestOfUid(source.attribute("StudyInstanceUID")), digestOfUid(frame),
                       digestOfUid(source.seriesUid));
}

/// The slices of a wide gap, which no acquired one is near.
Spans gapsOf(const Source& source, const Grid& grid) {
    Spans gaps;
    for (std::size_t n = 1; n < source.images.size(); ++n)
        if (const int first = source.images[n - 1].last + 1, end = source.images[n].first; first < end)
            gaps = united(gaps, spansOf(Box{{0, 0, first}, {grid.size[0], grid.size[1], end}}, grid));
    return gaps;
}

/// A segmentation of an image that was ever compressed with loss must say so too.
void keepLossyCompression(Source& source, const Group& group) {
    const auto lossy = std::ranges::find_if(group.slices, [](const Slice& slice) { return slice.instance->lossy; });
    if (lossy == group.slices.end()) return;
    source.attributes["LossyImageCompression"] = "01";
    File file(lossy->instance->file, DCM_PixelData);
    for (const DcmTagKey& tag : {DCM_LossyImageCompressionRatio, DCM_LossyImageCompressionMethod})
        if (const std::string value = text(file.data(), tag); !value.empty())
            source.attributes[DcmTag(tag).getTagName()] = value;
}

}  // namespace

/// An ID from two issuers counts as one patient's, which is the safe mistake for a split.
std::string patientOf(const Source& source) {
    for (const char* keyword : {"PatientID", "PatientName", "StudyInstanceUID"})
        if (const std::string value = comparable(source.attribute(keyword)); !value.empty())
            return std::format("{} {}", keyword, value);
    return {};
}

std::vector<Origin> originsIn(const fs::path& study) {
    std::vector<Origin> origins;
    std::error_code notMadeYet;
    for (const fs::directory_entry& entry : fs::directory_iterator(study, notMadeYet))
        if (entry.path().native().ends_with(sidecarEnding))
            if (auto origin = originIn(entry.path())) origins.push_back(std::move(*origin));
    std::ranges::sort(origins, {}, &Origin::caseId);
    return origins;
}

bool areOfOnePatient(const Source& a, const Source& b) {
    const auto differ = [&](const char* keyword) { return contradict(a.attribute(keyword), b.attribute(keyword)); };
    const bool areDated = !a.attribute("PatientBirthDate").empty() && !b.attribute("PatientBirthDate").empty();
    return !patientOf(a).empty() && patientOf(a) == patientOf(b) && !differ("IssuerOfPatientID") &&
           !differ("PatientSex") && !differ(areDated ? "PatientBirthDate" : "PatientName");
}

bool contradict(const std::string& a, const std::string& b) {
    return !comparable(a).empty() && !comparable(b).empty() && comparable(a) != comparable(b);
}

std::string digestOfUid(const std::string& uid) { return fingerprintOfText(uid).substr(0, 4); }

std::string Source::attribute(const std::string& keyword) const {
    const auto found = attributes.find(keyword);
    return found == attributes.end() ? "" : found->second;
}

const SourceImage* Source::imageAt(double k) const {
    constexpr double rounding = 0.15;
    const auto found = std::ranges::lower_bound(images, k - rounding, {}, &SourceImage::k);
    return found != images.end() && found->k <= k + rounding ? &*found : nullptr;
}

void keepSource(Image& image, const Group& group) {
    Source source{
        .seriesUid = group.instance().seriesUid, .attributes = {}, .images = {}, .shifted = group.stack.shifted};
    File file(group.instance().file, DCM_Rows);
    for (const DcmTagKey& tag : {DCM_PatientName, DCM_PatientID, DCM_PatientBirthDate, DCM_PatientSex,
                                 DCM_StudyInstanceUID, DCM_StudyDate, DCM_StudyTime, DCM_StudyID, DCM_AccessionNumber,
                                 DCM_ReferringPhysicianName, DCM_FrameOfReferenceUID, DCM_PositionReferenceIndicator})
        source.attributes[DcmTag(tag).getTagName()] = file.words(file.data(), tag);
    if (const std::string issuer = file.words(file.data(), DCM_IssuerOfPatientID); !issuer.empty())
        source.attributes["IssuerOfPatientID"] = issuer;
    keepLossyCompression(source, group);
    for (std::size_t n = 0; n < group.slices.size(); ++n) {
        const Instance& instance = *group.slices[n].instance;
        const Placement& placement = group.stack.placements[n];
        source.images.push_back({instance.sopClass, instance.sopInstance,
                                 instance.frames > 1 ? group.slices[n].frame + 1 : 0, placement.k, placement.first,
                                 placement.last});
    }
    if (!group.stack.onGrid || std::ssize(source.images) != image.grid.size[2])
        for (const SourceImage& slice : source.images)
            image.acquiredSlices.push_back({slice.k, slice.first, slice.last});
    image.seriesDigest = digestOfSeries(source);
    const std::string header = std::string(headerMark) + dumpJson(json(source));
    const auto bytes = std::as_bytes(std::span(header));
    image.sourceHeader.assign(bytes.begin(), bytes.end());
}

std::optional<Source> sourceOf(const ImageAndPath& of) {
    if (auto source = sourceInHeader(of.image)) return source;
    const auto sidecar = readSidecar(of);
    return sidecar ? std::optional(sidecar->source) : std::nullopt;
}

std::string addCase(const Image& image, const std::string& description, const fs::path& study, CaseNames names) {
    const Source source = sourceInHeader(image).value();
    const std::string content = fingerprintOf(image);
    const std::vector<Origin> known = originsIn(study);
    const auto same =
        std::ranges::find_if(known, [&](const Origin& one) { return isSameSeries(one, source, content); });
    std::string id = same != known.end()
                         ? same->caseId
                         : newCaseId({"", source, content, image.modality, description}, known, study, names);
    const fs::path volume = study / (id + ".nii.gz");
    const Grid& grid = image.grid;
    const json sidecar{{"version", sidecarVersion},
                       {"size", grid.size},
                       {"spacing", grid.spacingMm},
                       {"origin", {grid.origin.x, grid.origin.y, grid.origin.z}},
                       {"direction", grid.direction},
                       {"modality", image.modality},
                       {"description", description},
                       {"window", image.storedWindow ? json(*image.storedWindow) : json::array()},
                       {"warnings", image.warnings},
                       {"content", content},
                       {"source", source}};
    if (fs::exists(volume)) return id;
    // The sidecar comes first, so that no case is ever without one.
    writeAtomically(sidecarOf(volume), dumpJson(sidecar) + '\n');
    try {
        writeImage(volume, image);
    } catch (const Error&) {
        std::error_code ignored;
        fs::remove(sidecarOf(volume), ignored);
        throw;
    }
    return id;
}

}  // namespace dicom

std::filesystem::path sidecarOf(const std::filesystem::path& volume) {
    return volume.parent_path() / caseIdOf(volume).append(dicom::sidecarEnding);
}

CaseOrigin originOfCase(const std::filesystem::path& volume) {
    const auto origin = dicom::originIn(sidecarOf(volume));
    if (!origin) return {};
    return {dicom::patientOf(origin->source),
            origin->source.attribute("FrameOfReferenceUID"),
            origin->source.seriesUid,
            origin->modality,
            origin->description,
            dicom::dateOf(origin->source)};
}

bool areOfOtherPatients(const std::filesystem::path& volume, const std::filesystem::path& other) {
    const auto a = dicom::originIn(sidecarOf(volume)), b = dicom::originIn(sidecarOf(other));
    return a && b && !dicom::areOfOnePatient(a->source, b->source);
}

void applyDicomSidecar(Image& image, const std::filesystem::path& file) {
    try {
        const auto sidecar = dicom::readSidecar({image, file});
        if (!sidecar) return;
        image.modality = sidecar->modality;
        if (image.seriesDigest.empty()) image.seriesDigest = dicom::digestOfSeries(sidecar->source);
        // The volume's own header says these too, unless Limn 0.1 wrote it.
        image.unmeasured = united(image.unmeasured, dicom::gapsOf(sidecar->source, image.grid));
        for (const std::string& warning : sidecar->warnings) {
            if (warning.ends_with("spacing, so 1 mm is assumed.")) image.hasSpacing = false;
            if (warning == "Its values are in Bq/ml, as stored, and are not SUV.") image.units = activityUnits;
            if (warning.ends_with("left and right may be swapped.")) image.hasOrientation = false;
        }
        if (const auto& window = sidecar->window;
            window.size() == 2 && window[0] > 0 && std::isfinite(window[0] + window[1]))
            image.storedWindow = std::array{window[0], window[1]};
        image.warnings.insert(image.warnings.end(), sidecar->warnings.begin(), sidecar->warnings.end());
    } catch (const Error& failure) {
        image.warnings.push_back(std::format("{} Without it, labels cannot be exported as DICOM.", failure.what()));
    }
}

}  // namespace limn::io
