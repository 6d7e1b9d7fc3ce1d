#include "engine/learn/training/optimisation/Optimiser.h"

#include "engine/core/Error.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {

Optimiser::Optimiser(const Architecture& architecture, const std::vector<float>& weights, const Device& device,
                     bool scalesLoss, Method method)
    : layers_(architecture.layers()),
      device_(device),
      method_(method),
      hidden_(method == Method::Muon ? architecture.graph().hiddenCount : 0),
      rest_(architecture.parameterCount() - hidden_),
      scalesLoss_(scalesLoss),
      weights_(device, weights),
      gradient_(device, weights.size()),
      momentum_(device, weights.size()),
      variance_(device, method == Method::Novograd ? 2 * layers_.size() : static_cast<std::size_t>(rest_)),
      rowSums_(device, Flat{hidden_ + rest_}.rows()),
      control_(device, std::vector{GradientControl{.lossScale = scalesLoss ? 65536.F : 1.F}}) {
    if (method == Method::Muon) muon_.emplace(layers_, device);
    if (method != Method::Novograd) return;
    std::vector<Piece> pieces;
    std::vector<int> firstPieces{0};
    const auto addTensor = [&](std::int64_t first, std::int64_t count) {
        for (std::int64_t done = 0; done < count; done += Flat::width)
            pieces.push_back({static_cast<int>(first + done),
                              static_cast<int>(std::min<std::int64_t>(Flat::width, count - done)),
                              static_cast<int>(firstPieces.size()) - 1});
        firstPieces.push_back(static_cast<int>(pieces.size()));
    };
    for (const Layer& layer : layers_) {
        addTensor(layer.weightAt, layer.weightCount());
        addTensor(layer.biasAt, layer.biasCount());
    }
    pieces_ = {device, pieces};
    firstPieces_ = {device, firstPieces};
    rowSums_ = {device, pieces.size()};
}

void Optimiser::step(Rates rates) {
    GradientControl* control = control_.data();
    const Flat all{hidden_ + rest_};
    launch(device_, SumSquares{gradient(), all, rowSums_.data()});
    launch(device_, SumColumns{rowSums_.data(), all.rows(), 1, &control->squaredNorm});
    launch(device_, ControlGradient{control, scalesLoss_, method_ == Method::Muon});
    ++steps_;
    if (method_ == Method::Novograd) return stepNovograd(rates);
    stepAdam(rates.others);
    if (method_ == Method::Muon) stepMuon(rates);
}

void Optimiser::stepAdam(float rate) {
    AdamStep adam{weights_.data() + hidden_,
                  gradient() + hidden_,
                  momentum_.data() + hidden_,
                  variance_.data(),
                  {rest_},
                  control_.data(),
                  rate};
    if (method_ == Method::Adam) adam.beta2 = 0.999F;
    const auto taken = static_cast<double>(steps_);
    const double root = std::sqrt(1 - std::pow(adam.beta2, taken));
    adam.rate *= static_cast<float>(root / (1 - std::pow(AdamStep::beta1, taken)));
    if (method_ == Method::Adam) adam.epsilon = static_cast<float>(1e-8 * root);
    launch(device_, adam);
}

void Optimiser::stepNovograd(Rates rates) {
    const auto pieces = static_cast<int>(pieces_.size());
    launch(device_, PieceSquares{gradient(), pieces_.data(), pieces, control_.data(), rowSums_.data()});
    launch(device_, NovogradNorms{rowSums_.data(), firstPieces_.data(), static_cast<int>(variance_.size()),
                                  control_.data(), variance_.data()});
    launch(device_, NovogradStep{weights_.data(), gradient(), momentum_.data(), variance_.data(), pieces_.data(),
                                 pieces, control_.data(), rates.others, rates.decay});
}

void Optimiser::stepMuon(Rates rates) {
    launch(device_, MomentumStep{gradient(), momentum_.data(), {hidden_}, control_.data(), 0.9F});
    muon_->step(gradient(), weights_.data(), 1 - rates.muon * rates.decay, rates.muon);
}

Optimiser::State Optimiser::state() const {
    const GradientControl control = control_.download()[0];
    // Adam's corrections have reached 1 long before a float stops counting exactly.
    return {{"momentum", momentum_.download()},
            {"variance", variance_.download()},
            {"counters", {static_cast<float>(steps_), control.lossScale, control.cleanSteps}}};
}

void Optimiser::restore(const State& state) {
    for (const auto& [name, values] : this->state())
        if (!state.contains(name) || state.at(name).size() != values.size())
            throw Error("it holds no optimiser state for this network");
    momentum_.upload(state.at("momentum"));
    variance_.upload(state.at("variance"));
    steps_ = static_cast<std::int64_t>(state.at("counters")[0]);
    // A device that needs no scale has left it at 1, where float16 would lose the gradient for thousands of steps.
    if (scalesLoss_ && state.at("counters")[1] > 1)
        control_.upload({{.lossScale = state.at("counters")[1], .cleanSteps = state.at("counters")[2]}});
}

}  // namespace limn::learn
