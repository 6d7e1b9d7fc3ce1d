#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/study/Series.h"

// A hospital's archive, as plain values. What DICOM calls a study is an examination here, since a study is Limn's
// folder of cases. Patients' names and IDs are for the screen alone: never for a message, a log or a file.
namespace limn {

struct ArchiveAccess {
    std::string address{};                       ///< dicom://AET@host:port, dicoms:// for TLS, or a DICOMweb URL.
    std::string ownTitle = "LIMN";               ///< Limn's own AE title.
    int movePort = 0;                            ///< If given, series come by C-MOVE to this port, and not by C-GET.
    int timeoutSeconds = 60;                     ///< The longest that the archive may stay silent.
    std::filesystem::path trusted{};             ///< The certificates to trust, in place of the system's.
    std::filesystem::path certificate{}, key{};  ///< Limn's own, in PEM. The key may be in the certificate's file.
    std::string user{}, password{}, token{};     ///< For DICOMweb. They are never stored or shown.
};

/// What is empty matches anything.
struct ArchiveQuery {
    std::string name{};  ///< Its start, with the family name first; or a pattern with * and ?.
    std::string patientId{};
    std::string date{};  ///< 2024-01-31, or a range such as 2024-01-01..2024-06-30, which may lack one end.
    std::string accession{};
};

struct ArchivedExamination {
    std::string uid{};
    std::string patientName{}, patientId{}, issuer{}, birthDate{};
    std::string date{}, description{}, accession{}, modalities{};
};

struct ArchivedSeries {
    std::string examinationUid{}, uid{};
    std::string modality{}, description{};
    int number = 0;
    int instances = 0;  ///< 0 if the archive does not say.

    /// Reports, key images and the like are left out when a whole examination is pulled.
    [[nodiscard]] bool isOfUse() const {
        for (const char* other : {"SR", "PR", "KO", "DOC", "ECG", "HD", "AU", "RTPLAN", "RTRECORD"})
            if (modality == other) return false;
        return true;
    }
};

struct PullResult {
    std::vector<std::string> cases{};
    std::vector<std::string> failures{};  ///< A sentence for each series that was asked for and is not in the study.
};

/// A DICOM file that is about to be sent.
struct OutgoingFile {
    std::filesystem::path path{};
    ArchivedExamination examination{};
    std::string modality{}, classUid{}, instanceUid{}, transferSyntax{};
};

/// Its functions are called on the thread that does the work.
struct TransferMonitor {
    std::function<void(double share, const std::string& detail)> progress = [](double, const std::string&) {};
    std::function<void(const std::string&)> warn = [](const std::string&) {};
    std::stop_token stop{};  ///< Ends the work with TransferCancelled.
};

class TransferCancelled : public Error {
public:
    TransferCancelled() : Error("It was cancelled.") {}
};

/// For the window; engine/io/pacs/Pacs.h describes them. They block, and throw Error.
struct ArchiveServices {
    template <class Result, class... Arguments>
    using Call = std::function<Result(const ArchiveAccess&, const Arguments&..., const TransferMonitor&)>;

    Call<std::vector<ArchivedExamination>, ArchiveQuery> findExaminations{};
    Call<std::vector<ArchivedSeries>, std::string> findSeries{};
    Call<PullResult, std::vector<ArchivedSeries>, std::filesystem::path, CaseNames> pull{};
    std::function<OutgoingFile(const std::filesystem::path&)> readOutgoing{};
    Call<void, std::vector<OutgoingFile>> send{};
};

/// As in "Doe Jane, ID 0815, born 1970-01-01".
[[nodiscard]] inline std::string patientOf(const ArchivedExamination& of) {
    return (of.patientName.empty() ? "Patient without a name" : of.patientName) +
           (of.patientId.empty() ? "" : ", ID " + of.patientId) +
           (of.birthDate.empty() ? "" : ", born " + of.birthDate);
}

/// As in "2024-01-31, Thigh, accession 7".
[[nodiscard]] inline std::string titleOf(const ArchivedExamination& of) {
    return (of.date.empty() ? "No date" : of.date) + (of.description.empty() ? "" : ", " + of.description) +
           (of.accession.empty() ? "" : ", accession " + of.accession);
}

/// As in "Series 2, CT, Abdomen 3 mm".
[[nodiscard]] inline std::string titleOf(const ArchivedSeries& of) {
    return "Series " + std::to_string(of.number) + (of.modality.empty() ? "" : ", " + of.modality) +
           (of.description.empty() ? "" : ", " + of.description);
}

}  // namespace limn
