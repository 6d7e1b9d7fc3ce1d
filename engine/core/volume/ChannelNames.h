#pragma once

#include <string>
#include <string_view>

// What the names that datasets and models give their channels mean.
namespace limn {

/// The same for every spelling of one channel, such as t1gd, T1ce and T1c. Empty if the name tells one channel from no
/// other, as with "MRI", "channel 2" or nnU-Net's "zscore".
[[nodiscard]] std::string canonicalChannelName(std::string_view name);
/// Whether it is that of a well-known MR sequence.
[[nodiscard]] bool namesASequence(std::string_view name);
/// As DICOM names it (CT, MR, PT, NM, US). Empty if the name implies none, or several.
[[nodiscard]] std::string modalityNamed(std::string_view name);

}  // namespace limn
