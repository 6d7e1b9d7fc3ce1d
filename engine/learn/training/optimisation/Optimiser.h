#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Novograd.h"
#include "engine/learn/runtime/kernels/Update.h"
#include "engine/learn/runtime/network/Architecture.h"
#include "engine/learn/training/optimisation/Muon.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// Adam, Novograd, or Muon for the hidden convolutions with Adam for the rest; each with float16 loss scaling.
/// Muon evens out the singular values of each layer's step; here that learns in hundreds of steps what Adam needs
/// thousands for, and needs no norm layers. Only with Muon is the gradient clipped.
class Optimiser {
public:
    Optimiser(const Architecture& architecture, const std::vector<float>& weights, const Device& device,
              bool scalesLoss, Method method = Method::Muon);

    [[nodiscard]] const DeviceArray<float>& weights() const { return weights_; }
    /// Where the backward pass leaves the gradient of the loss times `lossScale`. A step uses it up.
    [[nodiscard]] float* gradient() const { return gradient_.data(); }
    [[nodiscard]] const float* lossScale() const { return &control_.data()->lossScale; }

    /// A gradient that is not finite is ignored.
    void step(Rates rates);
    /// Whether that has happened for longer than a loss scale needs to settle. Waits for the device.
    [[nodiscard]] bool diverged() const { return control_.download()[0].skippedSteps > 30; }

    using State = std::map<std::string, std::vector<float>>;
    [[nodiscard]] State state() const;
    /// Throws Error if the state is not that of this network.
    void restore(const State& state);

private:
    void stepAdam(float rate);
    void stepMuon(Rates rates);
    void stepNovograd(Rates rates);

    std::vector<Layer> layers_;
    Device device_;
    Method method_;
    std::int64_t hidden_, rest_, steps_ = 0;
    bool scalesLoss_;
    DeviceArray<float> weights_, gradient_, momentum_, variance_, rowSums_;
    DeviceArray<GradientControl> control_;
    DeviceArray<Piece> pieces_;
    DeviceArray<int> firstPieces_;
    std::optional<Muon> muon_;
};

}  // namespace limn::learn
