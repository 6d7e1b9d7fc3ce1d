#pragma once

#include <string>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/segmenter/Capabilities.h"
#include "engine/core/volume/Image.h"

// Whether a scan is one that a model can be given, and in which order its channels go in.
namespace limn {

/// The scan is sound, but not of the model's kind.
class ForeignScan : public Error {
public:
    using Error::Error;
};

/// For each of the model's channels, the scan's. Throws ForeignScan, with a sentence on what differs.
[[nodiscard]] std::vector<int> matchInputs(const std::vector<InputChannel>& model,
                                           const std::vector<InputChannel>& scan);

/// The same for an image. A model that takes any scan is given the first channel.
[[nodiscard]] std::vector<int> channelsFor(const Capabilities& model, const Image& image);

/// Why the model cannot be given the image, as a sentence. Empty if it can.
[[nodiscard]] std::string objectionOf(const Capabilities& model, const Image& image);

}  // namespace limn
