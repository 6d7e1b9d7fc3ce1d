#include "engine/learn/runtime/inference/Uncertainty.h"

#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {

double uncertaintyOf(Predictor& predictor, const Image& scan) {
    const Device& device = predictor.device();
    const NormalisedScan normalised(scan, predictor.plan(), device.threads,
                                    channelsFor(capabilitiesOf(predictor.info()), scan));
    std::vector<double> sums(3 * predictor.plan().architecture.classes);
    DeviceArray<float> slabSums(device, sums.size()), scratch, table;
    predictor.slide(normalised, [&](const Slab& slab) {
        scratch.growTo(device, 2 * slab.size.voxels());
        table.growTo(device, sums.size() * slab.size.rows());
        launch(device, SumProbabilities{slab, scratch.data(), table.data()});
        launch(device, SumColumns{table.data(), slab.size.rows(), 3 * slab.classes, slabSums.data()});
        std::ranges::transform(sums, slabSums.download(), sums.begin(), std::plus{});
    });

    // The mean over the labels that it proposes, if its probabilities are right.
    double dice = 0, count = 0;
    for (std::size_t at = 3; at < sums.size(); at += 3) {
        const double expected = sums[at], proposed = sums[at + 1], agreeing = sums[at + 2];
        if (proposed == 0) continue;
        dice += 2 * agreeing / (proposed + expected);
        ++count;
    }
    return count > 0 ? 1 - dice / count : 1;
}

}  // namespace limn::learn
