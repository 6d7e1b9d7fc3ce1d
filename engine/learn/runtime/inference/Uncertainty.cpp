#include "engine/learn/runtime/inference/Uncertainty.h"

#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

/// The Dice that a model expects of its own proposal, if its probabilities are right.
class ExpectedDice {
public:
    ExpectedDice(const Device& device, int classes)
        : device_(device), sums_(3 * classes), slabSums_(device, sums_.size()) {}

    void add(const Slab& slab) {
        scratch_.growTo(device_, 2 * slab.size.voxels());
        table_.growTo(device_, sums_.size() * slab.size.rows());
        launch(device_, SumProbabilities{slab, scratch_.data(), table_.data()});
        launch(device_, SumColumns{table_.data(), slab.size.rows(), 3 * slab.classes, slabSums_.data()});
        std::ranges::transform(sums_, slabSums_.download(), sums_.begin(), std::plus{});
    }

    /// Over the labels that it proposes; 0 if there are none.
    [[nodiscard]] double mean() const {
        double sum = 0, count = 0;
        for (std::size_t at = 3; at < sums_.size(); at += 3) {
            const double expected = sums_[at], proposed = sums_[at + 1], agreeing = sums_[at + 2];
            if (proposed == 0) continue;
            sum += 2 * agreeing / (proposed + expected);
            ++count;
        }
        return count > 0 ? sum / count : 0;
    }

private:
    Device device_;
    std::vector<double> sums_;
    DeviceArray<float> slabSums_, scratch_, table_;
};

}  // namespace

double uncertaintyOf(Predictor& predictor, const Image& scan) {
    const Device& device = predictor.device();
    const NormalisedScan normalised(scan, predictor.plan(), device.threads,
                                    channelsFor(capabilitiesOf(predictor.info()), scan));
    ExpectedDice dice(device, predictor.plan().architecture.classes);
    predictor.slide(normalised, [&](const Slab& slab) { dice.add(slab); });
    return 1 - dice.mean();
}

}  // namespace limn::learn
