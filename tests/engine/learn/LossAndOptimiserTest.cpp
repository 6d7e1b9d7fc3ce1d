#include <QTest>
#include <numeric>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/training/optimisation/Loss.h"
#include "engine/learn/training/optimisation/Optimiser.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::loss_and_optimiser_test {

using namespace limn::test;

const Device cpu;

struct Sample {
    Size3 size;
    std::vector<float> logits;
    std::vector<std::uint8_t> truth;
    std::vector<float> guidance{};
    float emphasis = 0;
    ClassSet unannotated{};

    [[nodiscard]] int classes() const { return static_cast<int>(logits.size() / truth.size()); }
};

struct Scored {
    double loss;
    std::vector<float> gradient;
    std::vector<std::uint8_t> prediction;
};

Scored score(const Sample& sample, float share = 1, float lossScale = 1) {
    Scored scored{0, sample.logits, sample.truth};
    Loss loss(cpu, sample.size, sample.classes(), sample.emphasis);
    loss.add(scored.gradient.data(), sample.truth.data(), sample.guidance.empty() ? nullptr : sample.guidance.data(),
             share, &lossScale, scored.prediction.data(), sample.unannotated);
    scored.loss = loss.take();
    return scored;
}

/// DiceCE from its definition.
double plainLoss(const Sample& sample, const std::vector<double>& logits) {
    const std::size_t voxels = sample.truth.size(), classes = sample.classes();
    std::vector<double> overlap(classes), mass(classes);
    double entropy = 0, counted = 0, dice = 0;
    for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
        if (sample.truth[voxel] == outsideScan) continue;
        double total = 0, weight = 1;
        for (std::size_t at = voxel; at < logits.size(); at += voxels) {
            total += std::exp(logits[at]);
            if (!sample.guidance.empty()) weight += sample.emphasis * sample.guidance[at];
        }
        for (std::size_t target = 0; target < classes; ++target) {
            const double p = std::exp(logits[target * voxels + voxel]) / total;
            const double y = sample.truth[voxel] == target ? 1 : 0;
            overlap[target] += p * y;
            mass[target] += p + y;
            entropy -= y * weight * std::log(p);
        }
        ++counted;
    }
    for (std::size_t target = 0; target < classes; ++target)
        dice += (2 * overlap[target] + 1e-5) / (mass[target] + 1e-5);
    return 1 - dice / static_cast<double>(classes) + entropy / counted;
}

// Its "up" layer is taller than it is wide, and the other hidden layers are wider.
const Architecture small = foldedArchitecture(1, 2, {{6, 1, 0}, {4, 0, 0}});

std::vector<float> stepped(Optimiser& optimiser, std::vector<float> gradient, Rates rates) {
    for (float& value : gradient) value *= *optimiser.lossScale();
    std::ranges::copy(gradient, optimiser.gradient());
    optimiser.step(rates);
    return optimiser.weights().download();
}

/// X <- a X + (b A + c A A) X with A = X X', on the whole matrix, from unit Frobenius norm.
std::vector<double> newtonSchulz(std::vector<double> x, std::size_t rows, int rounds) {
    const std::size_t columns = x.size() / rows;
    const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
    for (double& value : x) value /= norm;
    for (int round = 0; round < rounds; ++round) {
        const auto timesGram = [&](const std::vector<double>& matrix) {
            std::vector<double> product(x.size());
            for (std::size_t i = 0; i < rows; ++i)
                for (std::size_t j = 0; j < rows; ++j) {
                    const double gram =
                        std::inner_product(&x[i * columns], &x[i * columns] + columns, &x[j * columns], 0.0);
                    for (std::size_t k = 0; k < columns; ++k)
                        product[i * columns + k] += gram * matrix[j * columns + k];
                }
            return product;
        };
        const std::vector<double> once = timesGram(x), twice = timesGram(once);
        for (std::size_t at = 0; at < x.size(); ++at) x[at] = 3.4445 * x[at] - 4.7750 * once[at] + 2.0315 * twice[at];
    }
    return x;
}

class LossAndOptimiserTest : public QObject {
    Q_OBJECT

private slots:
    void fastFunctionsAreAccurate() {
        for (const float x : uniformNoise(2000, 1, -79, 79)) {
            QCOMPARE_LT(std::abs(fastExp(x) / std::exp(double{x}) - 1), 1e-5);
            QCOMPARE_LT(std::abs(fastLog(std::exp(x)) - x), 1e-6 * (1 + std::abs(x)));
        }
    }

    void lossIsMonaisDiceCe() {
        const Scored scored = score({{4, 1, 1}, {2, 0, -1, 0.5F, 0, 1, 1, -0.5F}, {0, 1, 1, 1}});
        QCOMPARE_LT(std::abs(scored.loss - 0.8003355), 1e-6);
        QVERIFY(scored.prediction == std::vector<std::uint8_t>({0, 1, 1, 0}));
    }

    void gradientMatchesFiniteDifferences_data() {
        QTest::addColumn<int>("drawn");
        QTest::addColumn<float>("emphasis");
        QTest::addColumn<bool>("overhangs");
        QTest::newRow("plain") << 3 << 0.F << false;
        QTest::newRow("a label is missing") << 2 << 0.F << false;
        QTest::newRow("only background") << 1 << 0.F << false;
        QTest::newRow("under clicks") << 3 << 8.F << false;
        QTest::newRow("partly outside the scan") << 3 << 8.F << true;
    }
    void gradientMatchesFiniteDifferences() {
        QFETCH(int, drawn);
        QFETCH(float, emphasis);
        QFETCH(bool, overhangs);
        Sample sample{
            {7, 3, 2}, uniformNoise(126, 1, -3, 3), randomClasses(42, 2, drawn), uniformNoise(126, 3, 0, 1), emphasis};
        if (overhangs) std::fill_n(sample.truth.begin() + 15, 10, outsideScan);
        const float share = 0.5F, lossScale = 8;
        const Scored scored = score(sample, share, lossScale);

        const std::vector<double> logits(sample.logits.begin(), sample.logits.end());
        std::vector<double> slopes;
        for (std::size_t at = 0; at < logits.size(); ++at) {
            std::vector<double> above = logits, below = logits;
            above[at] += 1e-5;
            below[at] -= 1e-5;
            slopes.push_back(share * lossScale * (plainLoss(sample, above) - plainLoss(sample, below)) / 2e-5);
        }
        QCOMPARE_LT(std::abs(scored.loss / (share * plainLoss(sample, logits)) - 1), 1e-5);
        QCOMPARE_LT(largestGap(scored.gradient, slopes), 1e-5);
    }

    void anUnannotatedClassIsOneWithTheBackground() {
        // The same sample with classes 0 and 2 pooled by hand has the same loss, and its gradient is shared out.
        constexpr int voxels = 3 * LossTerms::rowLength + 5;
        Sample sample{{voxels, 1, 1}, uniformNoise(3 * voxels, 1, -3, 3), randomClasses(voxels, 2, 2)};
        sample.unannotated.add(2);
        Sample pooled{sample.size, {sample.logits.begin(), sample.logits.end() - voxels}, sample.truth};
        for (int at = 0; at < voxels; ++at)
            pooled.logits[at] = std::log(std::exp(sample.logits[at]) + std::exp(sample.logits[2 * voxels + at]));
        const Scored found = score(sample), plain = score(pooled);
        std::vector<double> shared(plain.gradient.begin(), plain.gradient.end());
        for (int at = 0; at < voxels; ++at) {
            shared[at] *= std::exp(sample.logits[at] - pooled.logits[at]);
            shared.push_back(plain.gradient[at] - shared[at]);
        }
        QCOMPARE_LT(std::abs(found.loss / plainLoss(pooled, {pooled.logits.begin(), pooled.logits.end()}) - 1), 1e-5);
        QCOMPARE_LT(largestGap(found.gradient, shared), 1e-4);
        QCOMPARE(std::ranges::count(found.prediction, 2), 0);
    }

    void endlessOverflowsAreADivergence() {
        Optimiser optimiser(small, small.randomWeights(1), cpu, true);
        for (int step = 0; step < 40; ++step) {
            QCOMPARE(optimiser.diverged(), step > 30);
            *optimiser.gradient() = std::numeric_limits<float>::quiet_NaN();
            optimiser.step({0.01F, 0.01F, 0});
        }
    }

    void extremeLogitsAndEmptyPatchesStayFinite() {
        const Scored wrong = score({{2, 1, 1}, {1e4F, -1e4F, -1e4F, 1e4F}, {1, 0}});
        QVERIFY(std::isfinite(wrong.loss) && wrong.loss > 10);
        QCOMPARE_LT(largestGap(wrong.gradient, std::vector{0.5, -0.5, -0.5, 0.5}), 1e-5);

        const Scored outside = score({{2, 1, 1}, {1, 2, 3, 4}, {outsideScan, outsideScan}});
        QCOMPARE(outside.loss, 0.0);
        QCOMPARE(largestGap(outside.gradient, std::vector<float>(4)), 0.0);
        QVERIFY(outside.prediction == std::vector<std::uint8_t>(2));
    }

    void muonIsNewtonSchulzOnEachHiddenLayer() {
        const std::vector<float> start = small.randomWeights(1), gradient = uniformNoise(start.size(), 2);
        Optimiser optimiser(small, start, cpu, false);
        const std::vector<float> after = stepped(optimiser, gradient, {.muon = 0.5F, .decay = 0.2F});
        double bestGap = 1;
        // How many rounds it takes is a matter of tuning.
        for (int rounds = 2; rounds <= 6; ++rounds) {
            std::vector<double> expected(start.begin(), start.end());
            for (const Layer& layer : small.layers()) {
                if (!layer.hidden()) continue;
                const auto first = gradient.begin() + layer.weightAt;
                std::int64_t at = layer.weightAt;
                for (const double value : newtonSchulz({first, first + layer.weightCount()}, layer.out, rounds)) {
                    expected[at] = 0.9 * expected[at] - 0.5 * value;
                    ++at;
                }
            }
            bestGap = std::min(bestGap, largestGap(after, expected));
        }
        QCOMPARE_LT(bestGap, 1e-4);
    }

    void momentumLooksAhead() {
        std::vector<float> gradient{4}, momentum{1};
        const GradientControl control{.factor = 0.5F};
        launch(cpu, MomentumStep{gradient.data(), momentum.data(), {1}, &control, 0.9F});
        QCOMPARE(momentum[0], 2.9F);
        QCOMPARE(gradient[0], 4.61F);
    }

    void adamTakesTheClippedGradient_data() {
        QTest::addColumn<bool>("scalesLoss");
        QTest::newRow("plain") << false;
        QTest::newRow("with a scaled loss") << true;
    }
    void adamTakesTheClippedGradient() {
        QFETCH(bool, scalesLoss);
        std::vector<float> gradient(small.parameterCount());
        Optimiser optimiser(small, gradient, cpu, scalesLoss);
        gradient.back() = 0.5F;
        QCOMPARE(stepped(optimiser, gradient, {.others = 0.1F}).back(), -0.1F);
        // A norm of 50 is cut to 1, which leaves -0.6. The means are -0.015 / 0.19 and 0.006075 / 0.0199.
        gradient.back() = -30;
        gradient.front() = 40;
        QCOMPARE_LT(std::abs(stepped(optimiser, gradient, {.others = 0.1F}).back() - (-0.1 + 0.0142887)), 1e-6);
    }

    void anOverflowMovesNothingAndHalvesTheScale_data() {
        QTest::addColumn<float>("bad");
        QTest::addColumn<bool>("scalesLoss");
        QTest::newRow("infinite") << std::numeric_limits<float>::infinity() << true;
        QTest::newRow("not a number") << std::numeric_limits<float>::quiet_NaN() << true;
        QTest::newRow("its square overflows") << 1e25F << true;
        QTest::newRow("with no loss scaling") << std::numeric_limits<float>::quiet_NaN() << false;
    }
    void anOverflowMovesNothingAndHalvesTheScale() {
        QFETCH(float, bad);
        QFETCH(bool, scalesLoss);
        const Rates rates{.muon = 0.1F, .others = 0.1F};
        Optimiser optimiser(small, small.randomWeights(1), cpu, scalesLoss);
        const std::vector<float> sound = uniformNoise(small.parameterCount(), 2);
        const std::vector<float> before = stepped(optimiser, sound, rates);
        const Optimiser::State state = optimiser.state();
        const float scale = *optimiser.lossScale();

        std::vector<float> gradient = sound;
        gradient[3] = bad;
        QCOMPARE(largestGap(stepped(optimiser, gradient, rates), before), 0.0);
        for (const char* part : {"momentum", "variance"}) QVERIFY(optimiser.state().at(part) == state.at(part));
        QCOMPARE(*optimiser.lossScale(), scalesLoss ? scale / 2 : 1.F);
        const double moved = largestGap(stepped(optimiser, sound, rates), before);
        QVERIFY(moved > 0.01 && moved < 1);
    }

    void theScaleDoublesAfterCleanSteps() {
        GradientControl control{.lossScale = 4};
        for (int step = 1; step < ControlGradient::stepsToDouble; ++step) launch(cpu, ControlGradient{&control, true});
        QCOMPARE(control.lossScale, 4.F);
        launch(cpu, ControlGradient{&control, true});
        QCOMPARE(control.lossScale, 8.F);
        QCOMPARE(control.factor, 0.25F);  // This step's gradient still had the old scale.
    }

    void aCheckpointWithoutALossScaleDoesNotTakeItAway() {
        Optimiser scaling(small, small.randomWeights(1), cpu, true);
        scaling.restore(Optimiser(small, small.randomWeights(1), cpu, false).state());
        QCOMPARE(*scaling.lossScale(), 65536.F);
    }

    void aRestoredOptimiserCarriesOnAlike() {
        const Rates rates{0.1F, 0.1F, 0.1F};
        Optimiser first(small, small.randomWeights(1), cpu, true);
        Optimiser second(small, stepped(first, uniformNoise(small.parameterCount(), 2), rates), cpu, true);
        second.restore(first.state());
        const std::vector<float> gradient = uniformNoise(small.parameterCount(), 3);
        QVERIFY(stepped(first, gradient, rates) == stepped(second, gradient, rates));

        Optimiser::State foreign = first.state();
        foreign["momentum"].pop_back();
        QVERIFY_THROWS_EXCEPTION(Error, second.restore(foreign));
    }
};

}  // namespace limn::learn::loss_and_optimiser_test

LIMN_SUITE(limn::learn::loss_and_optimiser_test, LossAndOptimiserTest)
#include "LossAndOptimiserTest.moc"
