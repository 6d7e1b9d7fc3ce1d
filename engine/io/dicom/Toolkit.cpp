#include "engine/io/dicom/Toolkit.h"

#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dcspchrs.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <dcmtk/oflog/oflog.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <mutex>
#include <ranges>

#include "engine/core/Text.h"

namespace limn::io::dicom {
namespace {

namespace fs = std::filesystem;

bool allFinite(const std::vector<double>& values, std::size_t count) {
    constexpr double farthestMm = 1e7;
    return values.size() == count && std::ranges::all_of(values, [](double v) { return std::abs(v) < farthestMm; });
}

std::string converted(const std::string& raw, const std::string& characterSet) {
    DcmSpecificCharacterSet converter;
    OFString result;
    if (converter.selectCharacterSet(characterSet.c_str()).bad()) return {};
    return converter.convertString(raw.c_str(), result, "\\^=").good() ? result.c_str() : "";
}

}  // namespace

void startToolkit() {
    static std::once_flag once;
    std::call_once(once, [] {
        OFLog::configure(OFLogger::OFF_LOG_LEVEL);
        dcmEnableUnknownVRConversion.set(OFTrue);  // Long contours, and what passed through an old archive.
        DcmRLEDecoderRegistration::registerCodecs();
        DJDecoderRegistration::registerCodecs();
        DJLSDecoderRegistration::registerCodecs();
        // Without these DCMTK carries on, and reads numbers as bytes and names as nothing.
        if (DcmTag(DCM_ContourData).getEVR() != EVR_DS)
            throw Error("DCMTK's dictionary was not found. Unset DCMDICTPATH, or let it name dicom.dic.");
        if (converted("\xe4", "ISO_IR 100").empty())
            throw Error(
                "DCMTK's character sets were not found. Unset DCMICONVPATH, or let it name esdb's parent folder.");
    });
}

bool looksLikeDicom(const fs::path& path) {
    constexpr std::size_t preamble = 128;
    std::string start(preamble + 4, '\xff');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (start.ends_with("DICM")) return true;
    // Old archives store the bare data set, which begins with a short attribute of group 2 or 8.
    const auto isLetter = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    const bool shortValue =
        start[7] == 0 && ((start[5] == 0 && start[6] == 0) || (isLetter(start[4]) && isLetter(start[5])));
    return (start[0] == 2 || start[0] == 8) && start[1] == 0 && start[2] >= 0 && start[2] <= 0x18 && start[3] == 0 &&
           shortValue;
}

File::File(fs::path path, const DcmTagKey& until) : path_(std::move(path)) {
    startToolkit();
    const OFCondition loaded =
        format_.loadFileUntilTag(path_.c_str(), EXS_Unknown, EGL_noChange, DCM_MaxReadLength, ERM_autoDetect, until);
    if (loaded.bad()) throw Error(path_, std::format("is damaged or cut short ({}). Copy it again.", loaded.text()));
}

std::string File::words(DcmItem& item, const DcmTagKey& tag) {
    std::string raw = text(item, tag);
    if (std::ranges::any_of(raw, [](unsigned char letter) { return letter > 126 || letter == 27; })) {
        std::string result = converted(raw, text(data(), DCM_SpecificCharacterSet));
        // Many files name no character set, or the wrong one.
        for (const char* guess : {"ISO_IR 192", "ISO_IR 100"})
            if (result.empty()) result = converted(raw, guess);
        raw = result;
    }
    std::ranges::replace_if(raw, [](unsigned char letter) { return letter < ' '; }, ' ');
    return raw;
}

std::string text(DcmItem& item, const DcmTagKey& tag) {
    DcmElement* element = nullptr;
    if (item.findAndGetElement(tag, element).bad() || element->getLengthField() == 0) return {};
    if (char* letters = nullptr; element->getString(letters).good()) return letters == nullptr ? "" : trimmed(letters);
    OFString printed;
    return element->getOFStringArray(printed).good() ? printed.c_str() : "";
}

std::vector<double> numbers(DcmItem& item, const DcmTagKey& tag) {
    std::string all = text(item, tag);
    std::ranges::replace(all, ',', '.');  // Written under a locale.
    std::vector<double> values;
    for (const auto part : std::views::split(all, '\\')) {
        const std::string digits = trimmed({part.begin(), part.end()});
        values.push_back(numberIn(std::string_view(digits).substr(digits.starts_with('+') ? 1 : 0)).value_or(NAN));
    }
    return values;
}

double number(DcmItem& item, const DcmTagKey& tag, double ifAbsent) {
    const std::vector<double> values = numbers(item, tag);
    return values.empty() ? ifAbsent : values.front();
}

int wholeNumber(DcmItem& item, const DcmTagKey& tag, int ifAbsent) {
    const double value = number(item, tag, NAN);
    return std::isnan(value) ? ifAbsent : static_cast<int>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
}

std::vector<DcmItem*> items(DcmItem& item, const DcmTagKey& sequence) {
    std::vector<DcmItem*> all;
    DcmSequenceOfItems* found = nullptr;
    if (item.findAndGetSequence(sequence, found).bad()) return all;
    for (DcmObject* next = nullptr; (next = found->nextInContainer(next)) != nullptr;)
        all.push_back(static_cast<DcmItem*>(next));
    return all;
}

DcmItem* firstItem(DcmItem& item, std::initializer_list<DcmTagKey> sequences) {
    DcmItem* found = &item;
    for (const DcmTagKey& sequence : sequences)
        if (found->findAndGetSequenceItem(sequence, found).bad()) return nullptr;
    return found;
}

std::vector<Frame> Frame::allOf(File& file, int count) {
    std::vector<DcmItem*> own = items(file.data(), DCM_PerFrameFunctionalGroupsSequence);
    if (!own.empty() && std::ssize(own) != count)
        throw Error(file.path(), std::format("is damaged: it has {} frames, but describes {}.", count, own.size()));
    own.resize(count);
    DcmItem* shared = firstItem(file.data(), {DCM_SharedFunctionalGroupsSequence});
    std::vector<Frame> frames;
    frames.reserve(count);
    for (DcmItem* groups : own) frames.push_back({file.data(), shared, groups});
    return frames;
}

DcmItem& Frame::group(const DcmTagKey& sequence) const {
    for (DcmItem* groups : {own_, shared_})
        if (DcmItem* found = groups == nullptr ? nullptr : firstItem(*groups, {sequence})) return *found;
    return *data_;
}

std::vector<DcmItem*> Frame::groups(const DcmTagKey& sequence) const {
    for (DcmItem* holder : {own_, shared_})
        if (holder != nullptr && firstItem(*holder, {sequence}) != nullptr) return items(*holder, sequence);
    return items(*data_, sequence);
}

DcmItem& Frame::holderOf(const DcmTagKey& sequence, const DcmTagKey& tag) const {
    if (DcmItem& usual = group(sequence); usual.tagExistsWithValue(tag)) return usual;
    DcmItem* detector = firstItem(*data_, {DCM_DetectorInformationSequence});  // Where SPECT has its geometry.
    return detector != nullptr && detector->tagExistsWithValue(tag) ? *detector : *data_;
}

Plane Frame::plane() const {
    const auto read = [&](const DcmTagKey& sequence, const DcmTagKey& tag) {
        return numbers(holderOf(sequence, tag), tag);
    };
    Plane plane{.size = {wholeNumber(*data_, DCM_Columns), wholeNumber(*data_, DCM_Rows)}};
    // The step from row to row comes first.
    if (const auto mm = read(DCM_PixelMeasuresSequence, DCM_PixelSpacing);
        allFinite(mm, 2) && std::ranges::min(mm) > 1e-6) {
        plane.spacingMm = {mm[1], mm[0]};
        plane.hasSpacing = true;
    }
    if (const auto cosines = read(DCM_PlaneOrientationSequence, DCM_ImageOrientationPatient); allFinite(cosines, 6)) {
        const Vector across = Vector{cosines[0], cosines[1], cosines[2]}.unit();
        const Vector down = Vector{cosines[3], cosines[4], cosines[5]}.unit();
        if (constexpr double rounding = 0.01; std::abs(across.dot(down)) < rounding) {
            plane.across = across;
            plane.down = (down - across * across.dot(down)).unit();
            plane.hasOrientation = true;
        }
    }
    return plane;
}

std::optional<Vector> Frame::position() const {
    const auto mm = numbers(holderOf(DCM_PlanePositionSequence, DCM_ImagePositionPatient), DCM_ImagePositionPatient);
    return allFinite(mm, 3) ? std::optional(Vector{mm[0], mm[1], mm[2]}) : std::nullopt;
}

}  // namespace limn::io::dicom
