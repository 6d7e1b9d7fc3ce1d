#pragma once

#include <string>

#include "engine/io/dicom/Export.h"

// A segment's codes as 3D Slicer's TerminologyEntry has them, with each code as SCHEME^VALUE^MEANING:
// context~category~type~modifier~context~region~modifier.
namespace limn::io::dicom {

/// Empty if the segment has no type, or only "Tissue", which stands for none.
[[nodiscard]] std::string terminologyOf(File& file, DcmItem& segment);
/// Replaces the segment's codes by those that are given.
void putTerminology(DcmItem& segment, const std::string& terminology, const Export& out);

}  // namespace limn::io::dicom
