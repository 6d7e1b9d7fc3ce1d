#include <QTest>
#include <future>

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/monai/networks/Networks.h"
#include "engine/learn/training/Agreement.h"
#include "engine/learn/training/step/Learner.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::ranks_test {

using namespace limn::test;

const Device cpu;
constexpr Size3 patch{16, 16, 16};

Model smallModel() {
    Model model{{.labels = {{"a", 1}}}, {foldedArchitecture(1, 2, {{32, 1, 1}, {64, 1, 0}}), patch}, {}};
    model.weights = uniformNoise(model.plan.architecture.parameterCount(), 1, -0.03F, 0.03F);
    return model;
}

/// The weights after three steps, in each of which it sees all the given cases whole.
std::vector<float> learnFrom(const std::vector<unsigned>& cases, const std::shared_ptr<ProcessGroup>& group) {
    const Model model = smallModel();
    CasePatches patches(model, cpu, {.augmentation = Augmentation{}});
    for (const unsigned seed : cases) {
        const std::vector<float> noise = uniformNoise(patch.voxels(), seed, -2000, 2000);
        patches.add(std::to_string(seed),
                    {cpu, patch, {noise.begin(), noise.end()}, randomClasses(noise.size(), seed, 2)});
    }
    const Recipe recipe{.batch = static_cast<int>(cases.size()),
                        .method = Method::Novograd,
                        .rates = {0, 0.01F},
                        .curriculum = {.automatic = 1}};
    Learner learner(model, recipe, cpu, group->rank(), group);
    StageClock clock(cpu);
    for (int step = 0; step < 3; ++step) learner.step(patches, 1, clock);
    return learner.optimiser().weights().download();
}

/// Notes the sums that are asked of it.
class Listener : public ProcessGroup {
public:
    void startSum(float* values, std::int64_t count) override { sums.emplace_back(values, count); }
    std::vector<std::span<float>> sums;
};

class RanksTest : public QObject {
    Q_OBJECT

private slots:
    // In bfloat16, a batch of two rounds otherwise than two batches of one.
    void initTestCase() { qputenv("ONEDNN_MAX_CPU_ISA", "AVX2"); }

    void twoRanksMatchOneProcessFedBothBatches() {
        std::promise<int> port;
        const auto train = [&](int rank, int meetAt) {
            const std::shared_ptr<ProcessGroup> group =
                joinRanks({rank, 2, rank, 2, "127.0.0.1", meetAt}, cpu,
                          {[&](ProcessGroup& /*group*/, int chosen) { port.set_value(chosen); },
                           [](const std::string& sentence) { qFatal("%s", sentence.c_str()); }});
            std::vector<float> weights = learnFrom({rank + 1U}, group);
            group->leave();
            return weights;
        };
        auto first = std::async(std::launch::async, train, 0, 0);
        const std::vector<float> second = train(1, port.get_future().get());
        QVERIFY(first.get() == second);

        const double moved = largestGap(second, smallModel().weights);
        QCOMPARE_LT(largestGap(learnFrom({1, 2}, std::make_shared<ProcessGroup>()), second), 0.02 * moved);
        QCOMPARE_GT(largestGap(learnFrom({1}, std::make_shared<ProcessGroup>()), second), 0.1 * moved);
    }

    void bucketsCoverEachWeightOnceAndStartDuringThePass() {
        for (const NetworkType* type : {&segResNet, &unet}) {
            const Architecture architecture = stockArchitecture({.prompts = &noPrompts}, *type);
            const std::vector<float> inputs = uniformNoise(32 * 32 * 32, 1);
            std::vector<float> gradient(architecture.parameterCount()), logits(2 * inputs.size());
            Network network(architecture, cpu);
            network.setWeights(architecture.randomWeights(1).data());
            network.forward(inputs.data(), 1, {32, 32, 32}, logits.data());
            Listener group;
            GradientBuckets buckets(architecture.graph(), group, gradient.data());
            std::size_t startedBeforeTheLast = 0;
            network.backward(logits.data(), gradient.data(), [&](std::int64_t first, std::int64_t count) {
                startedBeforeTheLast = group.sums.size();
                buckets.finished(first, count);
            });
            QCOMPARE_GE(startedBeforeTheLast, 3);

            std::ranges::fill(gradient, 0);
            for (const std::span<float> sum : group.sums)
                for (float& times : sum) ++times;
            QCOMPARE(std::ranges::count(gradient, 1), std::ssize(gradient));
        }
    }

    void eachCaseIsDealtOnceAndNoRankGoesWithout() {
        for (int ranks = 1; ranks <= 5; ++ranks)
            for (int count = 1; count <= 9; ++count) {
                std::vector<TrainingCase> cases(count);
                for (int index = 0; index < count; ++index)
                    cases[index] = {std::to_string(index), {}, {}, index % 3 == 1};
                const auto training = std::ranges::count(cases, false, &TrainingCase::validation);
                std::map<std::string, int> times;
                for (int rank = 0; rank < ranks; ++rank) {
                    const std::vector<TrainingCase> part = partOf(cases, rank, ranks);
                    QVERIFY(std::ranges::count(part, false, &TrainingCase::validation) > 0);
                    for (const TrainingCase& item : part) ++times[item.id];
                }
                for (const TrainingCase& item : cases)
                    QVERIFY(item.validation || training >= ranks ? times[item.id] == 1 : times[item.id] >= 1);
            }
    }
};

}  // namespace limn::learn::ranks_test

LIMN_SUITE(limn::learn::ranks_test, RanksTest)
#include "RanksTest.moc"
