#include <QTest>

#include "engine/learn/runtime/network/Winograd.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::winograd_test {

using namespace limn::test;

template <class Number>
struct Results {
    std::vector<Number> output, ofInput, ofWeights;
    bool operator==(const Results&) const = default;
};

struct Problem {
    Winograd shape;
    std::int64_t voxels = shape.samples * shape.size.voxels();
    std::vector<float> input = uniformNoise(voxels * shape.in, 1), slope = uniformNoise(voxels * shape.out, 2);
    std::vector<float> weights = uniformNoise(27 * shape.in * shape.out, 3), bias = uniformNoise(shape.out, 4);

    template <class Number>
    [[nodiscard]] Results<Number> filledWith(Number value) const {
        return {std::vector(slope.size(), value), std::vector(input.size(), value), std::vector(weights.size(), value)};
    }

    [[nodiscard]] Results<float> byWinograd(int threads) const {
        Winograd winograd = shape;
        winograd.threads = threads;
        Results<float> found = filledWith(std::numeric_limits<float>::quiet_NaN());
        winograd.forward(input.data(), weights.data(), bias.data(), found.output.data());
        winograd.inputGradient(slope.data(), weights.data(), found.ofInput.data());
        winograd.weightGradient(input.data(), slope.data(), found.ofWeights.data());
        return found;
    }

    [[nodiscard]] Results<double> byDefinition() const {
        Results<double> sums = filledWith(0.0);
        for (std::size_t at = 0; at < sums.output.size(); ++at) sums.output[at] = bias[at % shape.out];
        const Size3 size = shape.size;
        for (int voxel = 0; voxel < voxels; ++voxel)
            for (int tap = 0; tap < 27; ++tap) {
                const int dx = tap % 3 - 1, dy = tap / 3 % 3 - 1, dz = tap / 9 - 1;
                const int x = voxel % size.x + dx, y = voxel / size.x % size.y + dy,
                          z = voxel / size.x / size.y % size.z + dz;
                if (std::min({x, y, z}) < 0 || x >= size.x || y >= size.y || z >= size.z) continue;
                const std::int64_t from = (voxel + size.offset(dx, dy, dz)) * shape.in;
                for (int out = 0; out < shape.out; ++out) {
                    const int to = voxel * shape.out + out, row = (out * 27 + tap) * shape.in;
                    for (int in = 0; in < shape.in; ++in) {
                        sums.output[to] += double{weights[row + in]} * input[from + in];
                        sums.ofInput[from + in] += double{weights[row + in]} * slope[to];
                        sums.ofWeights[row + in] += double{input[from + in]} * slope[to];
                    }
                }
            }
        return sums;
    }
};

class WinogradTest : public QObject {
    Q_OBJECT

private slots:
    void matchesTheDefinitionOnAnyNumberOfThreads_data() {
        QTest::addColumn<Winograd>("shape");
        QTest::newRow("whole tiles of four, in one block") << Winograd{1, 32, 32, {8, 4, 7}};
        QTest::newRow("whole tiles of three") << Winograd{2, 16, 32, {6, 6, 6}};
        QTest::newRow("ragged tiles of four, and a narrow last slab") << Winograd{2, 16, 48, {7, 4, 8}};
        QTest::newRow("ragged tiles of three, and a stack cut by a block") << Winograd{1, 32, 16, {5, 5, 13}};
        QTest::newRow("stacks longer than a block, summed in parts") << Winograd{3, 16, 16, {4, 3, 101}};
        QTest::newRow("many stacks to a block") << Winograd{2, 16, 16, {15, 11, 3}};
    }
    void matchesTheDefinitionOnAnyNumberOfThreads() {
        QFETCH(Winograd, shape);
        if (!__builtin_cpu_supports("avx2")) QSKIP("This processor has no AVX2.");
        QVERIFY(shape.suits());
        const Problem problem{shape};
        const Results<float> found = problem.byWinograd(1);
        const Results<double> expected = problem.byDefinition();
        // The sums reach about 40.
        QCOMPARE_LT(largestGap(found.output, expected.output), 3e-4);
        QCOMPARE_LT(largestGap(found.ofInput, expected.ofInput), 3e-4);
        QCOMPARE_LT(largestGap(found.ofWeights, expected.ofWeights), 3e-4);
        for (const int threads : {2, 5}) QVERIFY(problem.byWinograd(threads) == found);
    }

    void declinesWhatItCannotDoWell() {
        QVERIFY(!(Winograd{1, 24, 32, {24, 24, 24}}.suits()));
        QVERIFY(!(Winograd{1, 32, 8, {24, 24, 24}}.suits()));
        QVERIFY(!(Winograd{1, 32, 32, {24, 24, 1}}.suits()));
        QVERIFY(!(Winograd{64, 128, 128, {3, 3, 3}}.suits()));
    }
};

}  // namespace limn::learn::winograd_test

LIMN_SUITE(limn::learn::winograd_test, WinogradTest)
#include "WinogradTest.moc"
