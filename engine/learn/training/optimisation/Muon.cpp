#include "engine/learn/training/optimisation/Muon.h"

#include <ATen/Parallel.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/baddbmm.h>
#include <ATen/ops/bmm.h>

#include "engine/learn/runtime/device/SideBySide.h"
#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

// From a step's Gram matrix, or a batch of them, to the matrix that brings the step's singular values near 1. This is
// the quintic Newton-Schulz iteration carried out on the small matrix, so that the wide one is multiplied only twice.
at::Tensor whitening(const at::Tensor& unscaled) {
    constexpr int rounds = 3;
    constexpr double a = 3.4445, b = -4.7750, c = 2.0315;
    const at::Tensor scale = unscaled.diagonal(0, -2, -1).sum(-1, true).unsqueeze(-1).add_(1e-30).rsqrt_();
    at::Tensor gram = unscaled.mul(scale).mul_(scale), product;
    for (int round = 0; round < rounds; ++round) {
        const at::Tensor factor =
            gram.dim() == 2 ? at::addmm(gram, gram, gram, b, c) : at::baddbmm(gram, gram, gram, b, c);
        factor.diagonal(0, -2, -1).add_(a);
        product = round == 0 ? factor.mul(scale) : factor.matmul(product);
        if (round + 1 < rounds) gram = factor.matmul(gram.matmul(factor));
    }
    return product;
}

}  // namespace

Muon::Muon(const std::vector<Layer>& layers, Device device) : device_(std::move(device)) {
    std::ranges::copy_if(layers, std::back_inserter(hidden_), &Layer::hidden);
    std::ranges::stable_sort(hidden_, {}, &Layer::out);
    if (!device_.isCuda() || hidden_.empty()) return;
    for (std::int64_t index = 0; const Layer& layer : hidden_) {
        if (groups_.empty() || groups_.back().out != layer.out)
            groups_.push_back({.out = layer.out, .firstLayer = index});
        groups_.back().fanIn = std::max(groups_.back().fanIn, layer.fanIn());
        ++groups_.back().count;
        ++index;
    }
    std::vector<PackedRow> rows;
    std::int64_t end = 0;
    for (Group& group : groups_) {
        group.packedAt = end;
        for (const Layer& layer : std::span(hidden_).subspan(group.firstLayer, group.count))
            for (int row = 0; row < layer.out; ++row, end += group.fanIn)
                rows.push_back({static_cast<int>(layer.weightAt + row * layer.fanIn()), static_cast<int>(end),
                                static_cast<int>(layer.fanIn())});
    }
    rows_ = {device_, rows};
    packed_ = {device_, static_cast<std::size_t>(end)};
    evened_ = {device_, packed_.size()};
    grams_ = {device_, hidden_.size() * groups_.back().out * groups_.back().out};
}

void Muon::step(const float* steps, float* weights, float keep, float rate) const {
    if (!groups_.empty()) return stepInBatches(steps, weights, keep, rate);
    // The widest go first, so that the threads end together.
    sideBySide(static_cast<int>(hidden_.size()), at::get_num_threads(), [&](int index) {
        const Layer& layer = hidden_[hidden_.size() - 1 - index];
        const at::Tensor step = viewOf(device_, steps + layer.weightAt, {layer.out, layer.fanIn()});
        viewOf(device_, weights + layer.weightAt, step.sizes()).addmm_(whitening(step.mm(step.t())), step, keep, -rate);
    });
}

// Zeros around a Gram matrix stay apart from it through the iteration, so all layers can go through it at once.
void Muon::stepInBatches(const float* steps, float* weights, float keep, float rate) const {
    const auto rows = static_cast<int>(rows_.size());
    const auto stepsIn = [&](const DeviceArray<float>& array, const Group& group) {
        return viewOf(device_, array.data() + group.packedAt, {group.count, group.out, group.fanIn});
    };
    const auto squaresIn = [](const at::Tensor& all, const Group& group) {
        return all.narrow(0, group.firstLayer, group.count).narrow(1, 0, group.out).narrow(2, 0, group.out);
    };

    launch(device_, PackRows{steps, rows_.data(), rows, packed_.data()});
    const at::Tensor grams =
        viewOf(device_, grams_.data(), {std::ssize(hidden_), groups_.back().out, groups_.back().out});
    for (const Group& group : groups_) {
        const at::Tensor step = stepsIn(packed_, group);
        squaresIn(grams, group).copy_(step.bmm(step.transpose(1, 2)));
    }
    const at::Tensor whiteners = whitening(grams);
    for (const Group& group : groups_) {
        at::Tensor evened = stepsIn(evened_, group);
        at::bmm_out(evened, squaresIn(whiteners, group), stepsIn(packed_, group));
    }
    launch(device_, ApplyPackedRows{evened_.data(), rows_.data(), rows, weights, keep, rate});
}

}  // namespace limn::learn
