#include "engine/io/pacs/Queries.h"

#include <algorithm>
#include <regex>

#include "engine/core/Text.h"

namespace limn::io::pacs {
namespace {

/// "Doe, Jane" finds Doe^Jane^M, and so does "Doe J".
std::string namePattern(const std::string& typed) {
    std::string name = trimmed(typed);
    if (name.empty() || name.find_first_of("*?") != std::string::npos) return name;
    return std::regex_replace(name, std::regex("[ ,]+"), "*") + '*';
}

std::string dateRange(const std::string& typed) {
    const std::string day = R"(\d{4}-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01]))", date = trimmed(typed);
    if (date == ".." || !std::regex_match(date, std::regex("(" + day + R"()?(\.\.()" + day + ")?)?")))
        throw Error("A date is written 2024-01-31, and a range 2024-01-01..2024-06-30.");
    return std::regex_replace(std::regex_replace(date, std::regex("-"), ""), std::regex(R"(\.\.)"), "-");
}

/// On one line, and no longer than any valid value.
std::string readable(const std::string& value, std::string_view separators = "") {
    constexpr std::size_t longest = 256;
    std::string text = value.substr(0, longest);
    std::ranges::replace_if(
        text, [&](unsigned char letter) { return letter < ' ' || separators.find(letter) != std::string::npos; }, ' ');
    return trimmed(text);
}

std::string readableDate(const std::string& date) {
    return readable(date.size() == 8 ? date.substr(0, 4) + '-' + date.substr(4, 2) + '-' + date.substr(6) : date);
}

int countIn(const std::string& digits) {
    const double value = numberIn(trimmed(digits)).value_or(0);
    return value > 0 && value < 2e9 ? static_cast<int>(value) : 0;
}

}  // namespace

Attributes examinationQuery(const ArchiveQuery& query) {
    return {{DCM_StudyInstanceUID, ""},
            {DCM_PatientName, namePattern(query.name)},
            {DCM_PatientID, trimmed(query.patientId)},
            {DCM_IssuerOfPatientID, ""},
            {DCM_PatientBirthDate, ""},
            {DCM_StudyDate, dateRange(query.date)},
            {DCM_StudyDescription, ""},
            {DCM_AccessionNumber, trimmed(query.accession)},
            {DCM_ModalitiesInStudy, ""}};
}

ArchivedExamination examinationOf(const Attributes& match) {
    return {.uid = match.at(DCM_StudyInstanceUID),
            .patientName = readable(match.at(DCM_PatientName), "^="),
            .patientId = readable(match.at(DCM_PatientID)),
            .issuer = readable(match.at(DCM_IssuerOfPatientID)),
            .birthDate = readableDate(match.at(DCM_PatientBirthDate)),
            .date = readableDate(match.at(DCM_StudyDate)),
            .description = readable(match.at(DCM_StudyDescription)),
            .accession = readable(match.at(DCM_AccessionNumber)),
            .modalities = readable(match.at(DCM_ModalitiesInStudy), "\\")};
}

Attributes seriesQuery(const std::string& examinationUid, const std::string& seriesUid) {
    return {{DCM_StudyInstanceUID, examinationUid},
            {DCM_SeriesInstanceUID, seriesUid},
            {DCM_Modality, ""},
            {DCM_SeriesDescription, ""},
            {DCM_SeriesNumber, ""},
            {DCM_NumberOfSeriesRelatedInstances, ""}};
}

ArchivedSeries seriesOf(const Attributes& match) {
    return {.examinationUid = match.at(DCM_StudyInstanceUID),
            .uid = match.at(DCM_SeriesInstanceUID),
            .modality = readable(match.at(DCM_Modality)),
            .description = readable(match.at(DCM_SeriesDescription)),
            .number = countIn(match.at(DCM_SeriesNumber)),
            .instances = countIn(match.at(DCM_NumberOfSeriesRelatedInstances))};
}

}  // namespace limn::io::pacs
