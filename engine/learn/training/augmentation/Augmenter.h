#pragma once

#include "engine/learn/runtime/model/Model.h"
#include "engine/learn/training/augmentation/PatchSource.h"

namespace limn::learn {

/// Carries a Framing out on the device.
class Augmenter {
public:
    Augmenter(const Plan& plan, int imageChannels, Device device);

    void cut(const Framing& framing, float* image, std::uint8_t* parts, StageClock& clock);

private:
    void changeTones(const Framing& framing, float* image) const;
    void filter(const Artefacts& artefacts, float* image, StageClock& clock) const;

    Size3 size_;
    int channels_;
    Device device_;
    DeviceArray<float> spare_;  ///< Room for two more images.
};

}  // namespace limn::learn
