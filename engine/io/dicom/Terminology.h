#pragma once

#include <string>

#include "engine/io/dicom/Export.h"

// A segment's codes as 3D Slicer's TerminologyEntry has them, with each code as SCHEME^VALUE^MEANING:
// context~category~type~modifier~context~region~modifier.
namespace limn::io::dicom {

/// Empty if the segment has no type, or only "Tissue", which stands for none.
/// `typeTag` is the sequence that holds that: an RTSTRUCT's observation has another than a segment.
[[nodiscard]] std::string terminologyOf(File& file, DcmItem& segment,
                                        const DcmTagKey& typeTag = DCM_SegmentedPropertyTypeCodeSequence);
/// The scheme, the value and the meaning. They are empty if it has no type.
[[nodiscard]] std::array<std::string, 3> typeCodeOf(const std::string& terminology);
/// Replaces the segment's codes by those that are given.
void putTerminology(DcmItem& segment, const std::string& terminology, const Export& out,
                    const DcmTagKey& typeTag = DCM_SegmentedPropertyTypeCodeSequence);

/// A SEG has no attribute for the ROI type, so a segment's description holds it after these words.
inline constexpr std::string_view roiTypePrefix = "RT ROI type ";

}  // namespace limn::io::dicom
