#include "engine/learn/runtime/kernels/KernelList.h"
#include "tests/gpu/checks/Trial.h"

namespace limn::learn {
namespace {

// Small whole numbers, and halves as factors: every result is then exact in bfloat16, however it was computed.
template <class Value>
Value* features(Trial& trial, std::int64_t count) {
    std::vector<Value> values(count);
    for (Value& value : values) store(value, static_cast<float>(trial.random.integer(-4, 4)));
    if constexpr (std::is_same_v<Value, float>) {
        return trial.array(values);
    } else {
        std::vector<std::uint16_t> bits(count);
        std::ranges::transform(values, bits.begin(), &Brain16::bits);
        return reinterpret_cast<Brain16*>(trial.array(bits));
    }
}

template <class Value>
void norms(Trial& trial) {
    const FeatureRows layout{2, 35, trial.size.voxels() / 8 + 1};
    const std::int64_t count = 70 * layout.voxels;
    const auto table = [&] { return trial.blank(35 * layout.rows()); };
    const auto factors = [&] { return features<float>(trial, 70); };
    const auto values = [&] { return features<Value>(trial, count); };
    const NormTerms<Value> terms{layout, values(), values(), 1, factors(), factors(), trial.noise(1, 0.5F, 0.5F)};
    trial.run(SumMoments<Value>{layout, terms.values, table(), table()});
    trial.run(ApplyNorm<Value>{terms, values()});
    Value* through = values();
    trial.run(SumSlopes<Value>{terms, values(), through, table(), table(), table()});
    trial.run(ReverseNorm<Value>{layout, terms.values, through, factors(), factors(), factors(), through});
}

void guidance(Trial& trial) {
    const Size3 size = trial.size;
    const Click* clicks =
        trial.array(std::vector<Click>{{1, 1, 0, 1}, {size.x - 1, 0, 1, 0}, {1, 1, 0, 1}, {2, 0, 0, 1}, {}});
    float *channels = trial.blank(3 * size.voxels()), *table = trial.blank(6 * size.rows()), *extremes = trial.blank(6);
    trial.run(StampGaussians{clicks, 5, size, 3, {1, 2, 0}, {1, 0.9F, 0.7F, 0.4F, 0.1F}, channels, table});
    trial.run(MaxColumns{table, size.rows(), 6, extremes});
    trial.run(RescaleGuidance{size, 3, extremes, channels});
}

void stockClicks(Trial& trial) {
    const Size3 size = trial.size;
    auto* best = trial.blank<std::uint8_t>(size.voxels());
    trial.run(PickBestClass{{trial.noise(3 * size.voxels()), size, 3}, size, best});
    for (const int predicted : {MarkRegion::anyClass, MarkRegion::anyOther, 2})
        trial.run(MarkRegion{trial.classes(3), best, size, 1, predicted, trial.blank(size.voxels()),
                             trial.blank(size.rows())});
    trial.run(ExponentiateDepth{trial.noise(size.voxels(), -1, 3), size, trial.noise(1, 60, 60), 50});
    trial.run(EvenSlices{size, trial.noise(size.rows(), 0, 9)});
    trial.run(
        ThinClicks{trial.array(std::vector<Click>{{0, 0, 0, 0}, {1, 0, 0, 2}, {}, {2, 0, 0, 1}}), 4, 3, {2, 0, 1}, 2});
}

void regions(Trial& trial) {
    const Flat voxels{trial.size.voxels()};
    const RegionTerms terms{
        trial.noise(3 * voxels.count, -4, 4), trial.classes(4, true), voxels, 3, {0, 2, 3, 7}, 0b100};
    float *table = trial.blank(12 * voxels.rows()), *sums = trial.blank(12);
    trial.run(RegionSums{terms, table, voxels.rows()});
    trial.run(SumColumns{table, voxels.rows(), 12, sums});
    trial.run(RegionGradient{terms, sums, 0.5F, trial.noise(1, 8, 8), trial.noise(1)});
}

void novograd(Trial& trial) {
    const Piece* pieces = trial.array(std::vector<Piece>{{0, 100, 0}, {100, 33, 0}, {133, 1, 2}});
    const auto* control = reinterpret_cast<GradientControl*>(trial.array(std::vector<float>{4, 0, 0.25F, 0, 0}));
    float *gradient = trial.noise(134), *squares = trial.blank(3), *variance = trial.array(std::vector<float>{2, 0, 0});
    trial.run(PieceSquares{gradient, pieces, 3, control, squares});
    trial.run(NovogradNorms{squares, trial.array(std::vector{0, 2, 2, 3}), 3, control, variance});
    trial.run(NovogradStep{trial.noise(134), gradient, trial.noise(134), variance, pieces, 3, control, 0.1F, 0.01F});
}

}  // namespace

std::vector<KernelCase> monaiKernelCases() {
    return {{"norms", norms<float>}, {"norms in bfloat16", norms<Brain16>},
            {"guidance", guidance},  {"stock clicks", stockClicks},
            {"regions", regions},    {"novograd", novograd}};
}

}  // namespace limn::learn
