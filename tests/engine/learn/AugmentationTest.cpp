#include <QTest>
#include <complex>
#include <numbers>

#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/runtime/model/Prepare.h"
#include "engine/learn/training/augmentation/Augmenter.h"
#include "engine/learn/training/patches/CasePatches.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::augmentation_test {

using test::largestGap;

const Device cpu{};

template <class Visit>
void forEachVoxel(Size3 size, const Visit& visit) {
    for (int row = 0; row < size.rows(); ++row)
        for (int x = 0; x < size.x; ++x) visit(Size3{x, row % size.y, row / size.y}, size.rowStart(row) + x);
}

struct Volume {
    Size3 size;
    int channels = 1;
    std::vector<std::int16_t> image{};
    std::vector<std::uint8_t> parts{};

    static Volume noise(Size3 size, int channels = 1) {
        Volume volume{size, channels, {}, test::randomClasses(size.voxels(), 2, 3)};
        for (const float value : test::uniformNoise(channels * size.voxels(), 1, -4000, 4000))
            volume.image.push_back(static_cast<std::int16_t>(value));
        return volume;
    }
    [[nodiscard]] double at(int channel, Size3 voxel) const {
        return image[channel * size.voxels() + size.nearest(vec(voxel.x, voxel.y, voxel.z))] / double{intensitySteps};
    }
    [[nodiscard]] CachedCase cached(Tier tier = Tier::Device, float zero = -3) const {
        const auto block = std::make_shared<std::vector<std::int16_t>>(image);
        block->resize(image.size() + parts.size());
        std::memcpy(block->data() + image.size(), parts.data(), parts.size());
        return {
            VolumeView::over(block->data(), size, channels), std::vector(channels, zero), tier, {block, block->data()}};
    }
};

struct Patch {
    std::vector<float> image;
    std::vector<std::uint8_t> parts;
    bool operator==(const Patch&) const = default;
};

Patch cut(const Framing& framing, Size3 size) {
    const int channels = framing.source->view().channels;
    Patch patch{std::vector<float>(channels * size.voxels()), std::vector<std::uint8_t>(size.voxels())};
    StageClock clock(cpu);
    Augmenter({.architecture = foldedArchitecture(1, 2), .patch = size}, channels, cpu)
        .cut(framing, patch.image.data(), patch.parts.data(), clock);
    return patch;
}

Patch cutWhole(const Volume& volume, const Artefacts& artefacts) {
    const CachedCase cached = volume.cached();
    return cut({.source = &cached, .artefacts = artefacts}, volume.size);
}

using Spectrum = std::vector<std::complex<double>>;

Spectrum fourier(Spectrum values, Size3 size, double sign) {
    for (int axis = 0; axis < 3; ++axis) {
        Spectrum next(values.size());
        forEachVoxel(size, [&](Size3 to, std::int64_t offset) {
            Size3 from = to;
            for (from[axis] = 0; from[axis] < size[axis]; ++from[axis])
                next[offset] += values[size.offset(from.x, from.y, from.z)] *
                                std::polar(1 / std::sqrt(size[axis]),
                                           sign * 2 * std::numbers::pi * from[axis] * to[axis] / size[axis]);
        });
        values = next;
    }
    return values;
}

Model modelOf(const std::string& first, const std::string& second, Intensity intensity = Intensity::PerScan) {
    return {{.labels = {{first, 1}, {second, 2}}},
            {.architecture = foldedArchitecture(1, 2), .patch = {16, 16, 16}, .intensity = intensity},
            {}};
}

// Two cubes, side by side along an axis.
Volume pairAlong(int axis) {
    Volume volume = Volume::noise({16, 16, 16});
    forEachVoxel(volume.size, [&](Size3 at, std::int64_t offset) {
        const bool inside = std::min({at.x, at.y, at.z}) >= 4 && std::max({at.x, at.y, at.z}) < 12;
        volume.parts[offset] = inside ? 1 + at[axis] / 8 : 0;
    });
    return volume;
}

std::vector<Framing> framingsOf(const Model& model, const CachedCase& cached) {
    CasePatches patches(model);
    patches.add("case", cached);
    StageClock clock(cpu);
    std::vector<Framing> framings(200);
    for (Framing& framing : framings) (framing = patches.next(clock)).source = &cached;
    return framings;
}

bool mirrored(const Framing& framing) { return framing.axes.x.dot(framing.axes.y.cross(framing.axes.z)) < 0; }

class AugmentationTest : public QObject {
    Q_OBJECT

private slots:
    void samplingIsTrilinear() {
        Random random(3);
        for (const Size3 size : {Size3{9, 8, 7}, Size3{1, 5, 4}, Size3{2, 1, 1}, Size3{80, 3, 2}}) {
            const Volume volume = Volume::noise(size, 2);
            const CachedCase cached = volume.cached();
            const Framing framing{.source = &cached,
                                  .origin = random.inCube(2),
                                  .axes = random.rotation(0.1F),
                                  .warp = random.warp(1, 9)};
            const Size3 patch{70, 6, 6};
            const Patch found = cut(framing, patch);
            std::vector<double> expected(found.image.size());
            forEachVoxel(patch, [&](Size3 voxel, std::int64_t offset) {
                const Vec3 at = framing.origin + framing.axes * framing.warp(vec(voxel.x, voxel.y, voxel.z));
                std::array<double, 256> votes{};
                forEachVoxel({2, 2, 2}, [&](Size3 corner, std::int64_t /*offset*/) {
                    double weight = 1;
                    for (int axis = 0; axis < 3; ++axis) {
                        corner[axis] += static_cast<int>(std::floor(at[axis]));
                        weight *= 1 - std::abs(at[axis] - static_cast<double>(corner[axis]));
                    }
                    for (const int channel : {0, 1})
                        expected[channel * patch.voxels() + offset] += weight * volume.at(channel, corner);
                    votes[volume.parts[size.nearest(vec(corner.x, corner.y, corner.z))]] += weight;
                });
                const Vec3 away = at - size.centre(), half = vec(size.x, size.y, size.z) * 0.5F;
                const bool outside =
                    std::abs(away.x) > half.x || std::abs(away.y) > half.y || std::abs(away.z) > half.z;
                QCOMPARE(found.parts[offset] == outsideScan, outside);
                QVERIFY(outside || votes[found.parts[offset]] >= votes[volume.parts[size.nearest(at)]] - 1e-4);
            });
            QCOMPARE_LT(largestGap(found.image, expected), 1e-4);
        }
    }

    void gammaAndBiasActOnTheScannersValues() {
        const Size3 size{32, 32, 32};
        Image scan{.grid = {.size = {32, 32, 32}}};
        forEachVoxel(size, [&](Size3 at, std::int64_t /*offset*/) {
            scan.voxels.push_back(
                static_cast<float>(400 + 380 * std::sin(0.2 * at.x + 0.1 * at.y) * std::cos(0.15 * at.z)));
        });
        const Plan plan{foldedArchitecture(1, 2), {}};
        const NormalisedScan normalised(scan, plan, 1);
        const Volume volume{size, 1, normalised.quantised(normalised.grid()), std::vector<std::uint8_t>(size.voxels())};
        const CachedCase cached = volume.cached(Tier::Device, normalised.zeroLevel(0));
        const std::vector<float> terms = test::uniformNoise(20, 4, -0.2F, 0.2F);
        Tone tone{.gamma = 1.3F};
        std::ranges::copy(terms, tone.logBias.terms.begin());

        std::vector<float> expected;
        forEachVoxel(size, [&](Size3 voxel, std::int64_t offset) {
            const Vec3 at = (vec(voxel.x, voxel.y, voxel.z) - size.centre()) * (1 / 15.5F);
            double logBias = 0;
            for (int i = 0, term = 0; i <= 3; ++i)
                for (int j = 0; i + j <= 3; ++j)
                    for (int k = 0; i + j + k <= 3; ++k)
                        logBias += terms[term++] * std::pow(at.x, i) * std::pow(at.y, j) * std::pow(at.z, k);
            expected.push_back(static_cast<float>(std::pow(scan.voxels[offset], 1.3) * std::exp(logBias)));
        });
        const Moments moments = momentsOf(expected);
        for (float& value : expected)
            value = static_cast<float>(2 * std::asinh((value - moments.mean) / moments.deviation / 2));

        const Patch found =
            cut({.source = &cached, .artefacts = {.tones = {fitted(tone, cached.magnitudes().at(0))}}}, size);
        QCOMPARE_LT(largestGap(found.image, expected), 0.03);
        QCOMPARE_GT(largestGap(cut({.source = &cached}, size).image, expected), 0.5);
    }

    void blurIsGaussianWithReflectedBorders() {
        const Volume volume = Volume::noise({21, 3, 9}, 2);
        const Size3 size = volume.size;
        const Vec3 sigma{0.7F, 1.2F, 0.5F};
        const Size3 reach{3, 5, 2};
        std::vector<double> expected;
        for (const int channel : {0, 1})
            forEachVoxel(size, [&](Size3 at, std::int64_t /*offset*/) {
                double sum = 0, total = 0;
                forEachVoxel({7, 11, 5}, [&](Size3 tap, std::int64_t /*offset*/) {
                    double weight = 1;
                    for (int axis = 0; axis < 3; ++axis) {
                        const int away = tap[axis] - reach[axis], period = 2 * size[axis],
                                  folded = (at[axis] + away + period) % period;
                        weight *= std::exp(-0.5 * std::pow(away / double{sigma[axis]}, 2));
                        tap[axis] = std::min(folded, period - 1 - folded);
                    }
                    sum += weight * volume.at(channel, tap);
                    total += weight;
                });
                expected.push_back(sum / total);
            });
        const Patch found = cutWhole(volume, {.blur = sigma});
        QCOMPARE_LT(largestGap(found.image, expected), 1e-5);
        QCOMPARE(found.parts, volume.parts);
    }

    void anisotropyKeepsEveryThirdSlice() {
        const std::array<std::int16_t, 9> line{9, 0, 9, 9, 3, 9, 9, 12, 9};
        const std::array<double, 9> kept{0, 0, 1, 2, 3, 6, 9, 12, 11};
        for (int axis = 0; axis < 3; ++axis) {
            Volume volume = Volume::noise({9, 9, 9}, 2);
            std::vector<double> expected(volume.image.size());
            for (const int channel : {0, 1})
                forEachVoxel(volume.size, [&](Size3 at, std::int64_t offset) {
                    const int other = 20 * at[(axis + 1) % 3] + 500 * channel;
                    volume.image[channel * 729 + offset] = static_cast<std::int16_t>(line[at[axis]] + other);
                    expected[channel * 729 + offset] = (kept[at[axis]] + other) / intensitySteps;
                });
            const Patch found = cutWhole(volume, {.coarseAxis = axis, .coarseness = 3});
            QCOMPARE_LT(largestGap(found.image, expected), 1e-6);
            QCOMPARE(found.parts, volume.parts);
        }
    }

    void motionMixesTheSpectraOfMovedCopies() {
        const Volume volume = Volume::noise({12, 9, 10});
        const Size3 size = volume.size;
        const std::array<Size3, 3> shifts{{{1, -2, 0}, {0, 0, 0}, {-1, 1, 2}}};
        std::vector<Spectrum> spectra;
        for (const Size3 shift : shifts) {
            Spectrum copy;
            forEachVoxel(size, [&](Size3 at, std::int64_t /*offset*/) {
                copy.emplace_back(volume.at(0, {at.x + shift.x, at.y + shift.y, at.z + shift.z}));
            });
            spectra.push_back(fourier(copy, size, -1));
        }
        for (int axis = 0; axis < 3; ++axis) {
            const int lines = size[axis];
            Spectrum mixed;
            forEachVoxel(size, [&](Size3 at, std::int64_t offset) {
                const int centred = (at[axis] + lines / 2) % lines;
                mixed.push_back(spectra[centred < lines * 36 / 100 ? 0 : (centred < lines * 74 / 100 ? 1 : 2)][offset]);
            });
            std::vector<double> expected;
            for (const std::complex<double> value : fourier(mixed, size, 1)) expected.push_back(value.real());
            const Patch found =
                cutWhole(volume, {.motion = Motion{axis, 0.36F, 0.74F, {{{{1, -2, 0}}, {{-1, 1, 2}}}}}});
            QCOMPARE_LT(largestGap(found.image, expected), 1e-5);
            QCOMPARE(found.parts, volume.parts);
        }
    }

    void noiseComesAfterTheBlur() {
        Volume flat = Volume::noise({24, 24, 24});
        std::ranges::fill(flat.image, 2048);
        const CachedCase cached = flat.cached();
        const Framing framing{
            .source = &cached, .shading = {.gain = 2, .offset = 0.5F, .noise = 0.2F}, .artefacts = {.blur = {1, 1, 1}}};
        const Moments moments = momentsOf(cut(framing, flat.size).image);
        QCOMPARE_LT(std::abs(moments.mean - 2.5), 0.01);
        QCOMPARE_LT(std::abs(moments.deviation - 0.2), 0.01);
    }

    void onlyMagnitudeImagesGetMrArtefacts() {
        const auto share = [](Intensity intensity, float zero) {
            const CachedCase cached = pairAlong(1).cached(Tier::Device, zero);
            return std::ranges::count_if(framingsOf(modelOf("a", "b", intensity), cached), [](const Framing& framing) {
                return framing.artefacts.motion || !framing.artefacts.tones.empty();
            });
        };
        QCOMPARE_GT(share(Intensity::PerScan, -3), 60);
        QCOMPARE(share(Intensity::Fixed, -3), 0);
        QCOMPARE(share(Intensity::PerScan, 0), 0);  // Such as the CT of a PET/CT.
    }

    void whereLabelsLieDecidesMirroring_data() {
        using Cases = QList<QList<int>>;  // In each, where each label's middle lies along x. The scan's is at 15.5.
        QTest::addColumn<Cases>("cases");
        QTest::addColumn<int>("bodyEnd");
        QTest::addColumn<bool>("mirrors");
        QTest::newRow("in the middle") << Cases{{15}, {16}, {17}} << 32 << true;
        QTest::newRow("on one side") << Cases{{7}, {8}, {6}} << 32 << false;
        QTest::newRow("on one side, but for one") << Cases{{7}, {8}, {24}, {6}, {7}} << 32 << false;
        QTest::newRow("on either side") << Cases{{7}, {24}, {6}, {25}, {8}} << 32 << true;
        QTest::newRow("a pair") << Cases{{7, 24}, {8, 23}} << 32 << true;
        QTest::newRow("two on one side") << Cases{{3, 9}, {4, 10}} << 32 << false;
        QTest::newRow("a pair that wanders") << Cases{{4, 10}, {21, 27}} << 32 << false;
        QTest::newRow("two that change places") << Cases{{7, 24}, {24, 7}} << 32 << true;
        QTest::newRow("on one side of a body that lies aside") << Cases{{15}, {16}} << 20 << false;
    }
    void whereLabelsLieDecidesMirroring() {
        QFETCH(QList<QList<int>>, cases);
        QFETCH(int, bodyEnd);
        QFETCH(bool, mirrors);
        CasePatches patches(modelOf("left", "b"));
        for (const QList<int>& middles : cases) {
            Volume volume = Volume::noise({32, 8, 8});
            forEachVoxel(volume.size, [&](Size3 at, std::int64_t offset) {
                volume.image[offset] = at.x < bodyEnd && at.y > 0 ? 1000 : 0;
                volume.parts[offset] = 0;
                for (int label = 0; label < middles.size(); ++label)
                    if (std::abs(at.x - middles[label]) <= 2) volume.parts[offset] = label + 1;
            });
            patches.add(std::to_string(patches.size()), volume.cached());
        }
        StageClock clock(cpu);
        int mirroredOnes = 0;
        const bool swaps = QTest::currentDataTag() == QByteArray("a pair");
        for (int patch = 0; patch < 100; ++patch) {
            const Framing framing = patches.next(clock);
            mirroredOnes += mirrored(framing) ? 1 : 0;
            QCOMPARE(framing.classOf[1], swaps && mirrored(framing) ? 2 : 1);
        }
        QCOMPARE(mirroredOnes > 0, mirrors);
    }

    void labelsThatLookDifferentAreNoPair() {
        for (const int channel : {0, 1, 2}) {  // The last is none of the scan's.
            Volume volume = Volume::noise({32, 8, 8}, 2);
            forEachVoxel(volume.size, [&](Size3 at, std::int64_t offset) {
                volume.parts[offset] = std::abs(at.x - 7) <= 2 ? 1 : (std::abs(at.x - 24) <= 2 ? 2 : 0);
                for (const int each : {0, 1})
                    volume.image[each * volume.size.voxels() + offset] =
                        at.y == 0 ? 0 : (each == channel && volume.parts[offset] == 2 ? 1100 : 1000);
            });
            const CachedCase cached = volume.cached();
            QCOMPARE(std::ranges::any_of(framingsOf(modelOf("a", "b"), cached), mirrored), channel == 2);
        }
    }

    void aCaseThatIsReplacedNoLongerCounts() {
        CasePatches patches(modelOf("a", "b", Intensity::Fixed));  // CT is mirrored only in pairs.
        for (const int axis : {0, 1, 0}) {
            patches.add("case", pairAlong(axis).cached());
            QCOMPARE(patches.mirrors(), axis == 0);
        }
    }

    void aBoxGivesTheSamePatchAsTheWholeCase() {
        Model model = modelOf("a", "b");
        model.plan.spacingMm = {0.7, 1, 3};
        Augmentation wild = augmentationFor(model.plan);
        wild.turn = 3;
        wild.warp = 0.3F;
        wild.motionMm = {0.3F, 5, 30};
        for (const Size3 size : {Size3{90, 70, 40}, Size3{10, 50, 1}}) {
            const Volume volume = Volume::noise(size, 2);
            CasePatches whole(model, cpu, {.augmentation = wild}), boxed(model, cpu, {.augmentation = wild});
            whole.add("case", volume.cached());
            boxed.add("case", volume.cached(Tier::Pinned));
            StageClock clock(cpu);
            std::int64_t moved = 0;
            for (int index = 0; index < 100; ++index) {
                const Framing framing = boxed.next(clock);
                QVERIFY(cut(framing, model.plan.patch) == cut(whole.next(clock), model.plan.patch));
                moved += framing.box.value().size.voxels();
            }
            if (size.z > 1) QCOMPARE_LT(moved / 100, size.voxels() / 3);
        }
    }
};

}  // namespace limn::learn::augmentation_test

LIMN_SUITE(limn::learn::augmentation_test, AugmentationTest)
#include "AugmentationTest.moc"
