#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Clicks.h"

namespace limn::learn {

struct Architecture;

/// One patch or window, in a device's memory.
struct SampleView {
    Size3 size;
    const float* image = nullptr;
    const std::uint8_t* mask = nullptr;  ///< Null for an empty one.
    const Click* clicks = nullptr;
    int clickCount = 0;
};

/// A simulated user who clicks on a patch, sees the network's answer and corrects it, within one training step.
class InStepClicks {
public:
    virtual ~InStepClicks() = default;
    virtual void start(const std::uint8_t* truth, Random& random) = 0;
    virtual void correct(const std::uint8_t* truth, const std::uint8_t* prediction, Random& random) = 0;
    [[nodiscard]] virtual const DeviceArray<Click>& clicks() const = 0;
    [[nodiscard]] virtual int count() const = 0;
};

/// The inputs that follow the image, and the conventions of the models that take them. Any network can be given any.
struct PromptEncoding {
    /// Of inference. On a GPU, the last two try both precisions, and keep the mixed one if their labels agree.
    enum class Precision : std::uint8_t { Mixed, MixedOnCpu, Float32OnCpu };

    std::string_view name;  ///< In model files and recipes.
    /// Writes a guidance channel for each class, and then the masks. Null if it takes no prompts.
    void (*encode)(const Architecture&, const SampleView&, const Device&, DeviceArray<float>& scratch,
                   float* channels) = nullptr;
    /// If so, each label has a mask channel too, clicks have a reach, and training follows the recipe's curriculum.
    bool showsMask = false;
    bool backgroundLast = false;  ///< Among the guidance channels of a new model. Each model then records its place.
    std::unique_ptr<InStepClicks> (*inStepClicks)(const Device&, Size3 patch, int classes) = nullptr;

    bool planned = false;       ///< The preprocessing is the planner's choice, so fine-tuning may plan it again.
    bool softClips = false;     ///< Extreme intensities are compressed.
    bool padsWithEdge = false;  ///< Beyond the scan a window repeats its edge, and otherwise holds zeros.
    Precision precision = Precision::MixedOnCpu;
    /// Channels after the usual ones. Only a class-agnostic model has any, and its family writes and reads them.
    int moreInputs = 0, moreOutputs = 0;

    [[nodiscard]] bool takesPrompts() const { return encode != nullptr; }
    /// Whether the planner may add refinements. Prompts would need a window at each scale.
    [[nodiscard]] bool refines() const { return planned && !takesPrompts(); }
};

inline constexpr PromptEncoding noPrompts{.name = "none"};

}  // namespace limn::learn
