#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn::io::dicom {

/// Copies a structure set or a SEG into the study for each case that it was drawn on, and returns their ids.
/// `seriesAtHand` are the UIDs of those that came with it, whether or not the study has them.
std::vector<std::string> keepOutlines(const std::filesystem::path& file, const std::filesystem::path& study,
                                      const std::vector<std::string>& seriesAtHand);

}  // namespace limn::io::dicom
