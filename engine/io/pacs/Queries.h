#pragma once

#include "engine/io/pacs/Archive.h"

// Between DICOM's attributes, and what people type and read.
namespace limn::io::pacs {

/// It also asks for all that examinationOf reads. Throws Error if the date is malformed.
[[nodiscard]] Attributes examinationQuery(const ArchiveQuery& query);
[[nodiscard]] ArchivedExamination examinationOf(const Attributes& match);

/// Either UID may be empty.
[[nodiscard]] Attributes seriesQuery(const std::string& examinationUid, const std::string& seriesUid);
[[nodiscard]] ArchivedSeries seriesOf(const Attributes& match);

}  // namespace limn::io::pacs
