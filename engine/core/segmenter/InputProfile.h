#pragma once

#include <span>
#include <vector>

#include "engine/core/segmenter/InputChannel.h"
#include "engine/core/volume/Image.h"

// What kind of scan an image is, and what kind a set of them is.
namespace limn {

/// At most `perAxis` cubed, evenly spread. They are the same for any order of the file's axes.
[[nodiscard]] std::vector<float> sampleOfValues(const Image& image, int channel, int perAxis);
/// The value that this share of them lie below. Reorders the values, of which there must be some.
[[nodiscard]] float quantileOf(std::span<float> values, double share);

/// The modality is the header's, or else what the channel's name implies, and never a guess from the values.
[[nodiscard]] std::vector<InputChannel> inputsOf(const Image& image);

/// What most of these scans are like. Those with another number of channels than `channels` do not count.
[[nodiscard]] std::vector<InputChannel> typicalInputs(const std::vector<std::vector<InputChannel>>& scans,
                                                      int channels);

/// For a model that is known only to take CT as the scanner gives it.
[[nodiscard]] InputChannel hounsfieldInput();
/// Whether an intensity window that starts here can only be meant for that.
[[nodiscard]] bool isHounsfieldWindow(float start);

}  // namespace limn
