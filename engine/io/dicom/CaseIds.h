#pragma once

#include "engine/io/dicom/Source.h"

namespace limn::io::dicom {

/// As 2024-01-31, or empty.
[[nodiscard]] std::string dateOf(const Source& source);

/// Its patient, its examination and its series, and a number that sets it apart from namesakes. A pseudonym counts
/// patients and examinations as they come, and "sub-" keeps a patient on one side of the split even without sidecars.
[[nodiscard]] std::string newCaseId(const Origin& series, const std::vector<Origin>& known,
                                    const std::filesystem::path& study, CaseNames names);

}  // namespace limn::io::dicom
