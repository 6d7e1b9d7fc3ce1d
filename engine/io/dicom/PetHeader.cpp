#include "engine/io/dicom/PetHeader.h"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdatset.h>

#include <chrono>
#include <cmath>
#include <regex>

#include "engine/core/Text.h"
#include "engine/io/dicom/Toolkit.h"

namespace limn::io::dicom {
namespace {

double secondsOfOffset(const std::string& zone) {
    static const std::regex form(R"(([+-])(\d\d)(\d\d))");
    std::smatch parts;
    if (!std::regex_match(zone, parts, form)) return NAN;
    return (parts[1] == "-" ? -60 : 60) * (60 * std::stod(parts[2]) + std::stod(parts[3]));
}

/// The minutes are required: an hour alone is too coarse for a half-life of two.
std::optional<Moment> momentOf(const std::string& date, const std::string& time) {
    static const std::regex timeForm(R"(([01]\d|2[0-3]):?([0-5]\d):?([0-6]\d(\.\d*)?)?)"), dateForm(R"(\d{8})");
    std::smatch parts;
    if (time.size() > 32 || !std::regex_match(time, parts, timeForm)) return std::nullopt;
    Moment moment{.seconds =
                      3600 * std::stod(parts[1]) + 60 * std::stod(parts[2]) + numberIn(parts.str(3)).value_or(0)};
    if (date.size() != 8 || !std::regex_match(date, dateForm)) return moment;
    const auto day =
        std::chrono::year(std::stoi(date.substr(0, 4))) / std::stoi(date.substr(4, 2)) / std::stoi(date.substr(6));
    if (day.ok()) moment.day = std::chrono::sys_days(day).time_since_epoch().count();
    return moment;
}

/// In the time zone of the file's other times, if both are named.
std::optional<Moment> momentOfDateTime(const std::string& dateTime, DcmItem& data) {
    if (dateTime.size() < 12) return std::nullopt;
    const std::size_t zone = std::min(dateTime.find_first_of("+-", 8), dateTime.size());
    std::optional<Moment> moment = momentOf(dateTime.substr(0, 8), dateTime.substr(8, zone - 8));
    const double shift =
        secondsOfOffset(text(data, DCM_TimezoneOffsetFromUTC)) - secondsOfOffset(dateTime.substr(zone));
    if (moment && std::isfinite(shift)) moment->seconds += shift;
    return moment;
}

/// Its creator may have reserved any block. A file with implicit VR gives it as bytes.
std::string privateText(DcmItem& data, Uint16 group, std::string_view creator, Uint16 element) {
    // Anonymisers that keep the value may drop its creator.
    const bool isUnclaimed = !data.tagExists({group, 0x10});
    for (Uint16 block = 0x10; block <= 0x1f; ++block) {
        if (!isUnclaimed && text(data, {group, block}) != creator) continue;
        const DcmTagKey tag(group, static_cast<Uint16>(block << 8U | element));
        const Uint8* bytes = nullptr;
        unsigned long count = 0;
        if (data.findAndGetUint8Array(tag, bytes, &count).bad() || bytes == nullptr) return text(data, tag);
        return trimmed(std::string(bytes, std::find(bytes, bytes + count, 0)));
    }
    return {};
}

std::optional<double> positive(DcmItem& item, const DcmTagKey& tag) {
    const double value = number(item, tag, 0);
    return value > 0 && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// A real-world value mapping decides, since the values go through it.
void readUnits(DcmItem& data, const Frame& frame, PetHeader::Series& series) {
    series.units = text(data, DCM_Units);
    series.suvType = text(data, DCM_SUVType);
    const std::vector<DcmItem*> mappings = frame.groups(DCM_RealWorldValueMappingSequence);
    DcmItem* code = mappings.empty() ? nullptr : firstItem(*mappings.front(), {DCM_MeasurementUnitsCodeSequence});
    if (code == nullptr) return;
    const std::string mapped = text(*code, DCM_CodeValue), lower = lowerCase(mapped);
    const bool isSuv = lower.find("{suvbw}") != std::string::npos;
    series.units = isSuv ? "GML" : (lower == "bq/ml" ? "BQML" : mapped);
    series.suvType = isSuv ? "BW" : "";
}

}  // namespace

double Moment::secondsAfter(const Moment& other) const {
    const double within = seconds - other.seconds;
    return day && other.day ? (*day - *other.day) * secondsADay + within : std::remainder(within, secondsADay);
}

PetHeader petHeaderOf(File& file, const Frame& frame) {
    DcmItem& data = file.data();
    PetHeader header;
    PetHeader::Series& series = header.series;
    readUnits(data, frame, series);
    const std::string corrected = text(data, DCM_CorrectedImage);
    const auto lacks = [&](const char* term, const DcmTagKey& enhanced) {
        return text(data, enhanced) == "NO" ||
               (data.tagExists(DCM_CorrectedImage) && corrected.find(term) == std::string::npos);
    };
    series.lacksAttenuationCorrection = lacks("ATTN", DCM_AttenuationCorrected);
    series.lacksDecayCorrection = lacks("DECY", DCM_DecayCorrected) && corrected.find("DECAY") == std::string::npos;
    series.claimsDecayCorrection = corrected.find("DECY") != std::string::npos;
    series.decayCorrection = text(data, DCM_DecayCorrected) == "YES" ? "START" : text(data, DCM_DecayCorrection);
    series.sex = text(data, DCM_PatientSex);
    series.weight = positive(data, DCM_PatientWeight);
    series.heightM = positive(data, DCM_PatientSize);
    if (DcmItem* drug = firstItem(data, {DCM_RadiopharmaceuticalInformationSequence})) {
        series.dose = positive(*drug, DCM_RadionuclideTotalDose);
        series.halfLifeSeconds = positive(*drug, DCM_RadionuclideHalfLife);
        series.injectionDateTime = momentOfDateTime(text(*drug, DCM_RadiopharmaceuticalStartDateTime), data);
        series.injectionTime = momentOf({}, text(*drug, DCM_RadiopharmaceuticalStartTime));
    }

    header.byGe = text(data, DCM_Manufacturer).starts_with("GE");
    header.doseIsInMbq = data.tagExists(DCM_DecayCorrected);
    header.seriesStart = momentOf(text(data, DCM_SeriesDate), text(data, DCM_SeriesTime));
    header.acquisition = momentOf(text(data, DCM_AcquisitionDate), text(data, DCM_AcquisitionTime));
    header.correctedTo = momentOfDateTime(text(data, DCM_DecayCorrectionDateTime), data);
    header.vendorsStart = momentOfDateTime(privateText(data, 0x0009, "GEMS_PETD_01", 0x0d), data);
    if (!header.vendorsStart)
        header.vendorsStart = momentOfDateTime(privateText(data, 0x0071, "SIEMENS MED PT", 0x22), data);
    header.frameSeconds = positive(data, DCM_ActualFrameDuration).value_or(0) / 1000;
    header.frameReferenceSeconds = positive(data, DCM_FrameReferenceTime).value_or(0) / 1000;
    const auto philips = [&](Uint16 element) {
        const double factor = numberIn(privateText(data, 0x7053, "Philips PET Private Group", element)).value_or(0);
        return std::isfinite(factor) ? factor : 0;
    };
    header.philipsSuvFactor = philips(0x00);
    header.philipsActivityFactor = philips(0x09);
    return header;
}

}  // namespace limn::io::dicom
