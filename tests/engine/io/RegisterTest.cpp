#include <thread>

#include "engine/core/platform/CpuBudget.h"
#include "engine/io/registration/Padding.h"
#include "engine/io/registration/Register.h"
#include "engine/io/registration/Staple.h"
#include "tests/Suite.h"

namespace limn::io::register_test {

const Grid grid{{20, 20, 20}};

Spans ball(VoxelIndex centre, int radiusSquared) {
    Spans spans;
    forEachVoxel(grid.bounds(), [&](VoxelIndex v) {
        const int i = v.i - centre.i, j = v.j - centre.j, k = v.k - centre.k;
        if (i * i + j * j + k * k <= radiusSquared) append(spans, Span::of(v, grid));
    });
    return spans;
}

Image waves(WorldPoint origin = {}) {
    Image image{.grid = {{24, 24, 24}, {2, 2, 2}, origin}, .min = -2, .max = 2};
    forEachVoxel(image.grid.bounds(), [&](VoxelIndex v) {
        image.voxels.push_back(static_cast<float>(std::sin(v.i * v.j / 40.0) + std::cos(v.k * (v.k + v.i) / 90.0)));
    });
    return image;
}

class RegisterTest : public QObject {
    Q_OBJECT

private slots:
    void givesOneAnswerOnAnyNumberOfThreads() {
        const Image fixed = waves(), moving = waves({5, -7, 90});
        const Registration many = registerImages(fixed, moving, RegistrationKind::Deformable);
        setThreadLimit({.threads = 1});
        const Registration one = registerImages(fixed, moving, RegistrationKind::Deformable);
        setThreadLimit({});
        QCOMPARE(one.affine, many.affine);
        QCOMPARE(one.field->mm, many.field->mm);
        const WorldPoint centre = one({24, 24, 24});
        QCOMPARE_LT(std::hypot(centre.x - 29, centre.y - 17, centre.z - 114), 0.5);
    }

    void progressRisesToOneOnTheCallersThread() {
        std::vector<double> shares;
        std::set<std::thread::id> threads;
        (void)registerImages(waves(), waves(), RegistrationKind::Deformable, {}, [&](double share) {
            shares.push_back(share);
            threads.insert(std::this_thread::get_id());
        });
        QVERIFY(shares.size() > 3 && std::ranges::is_sorted(shares) && shares.back() == 1);
        QVERIFY(threads == std::set{std::this_thread::get_id()});
    }

    void stopsBeforeItsNextReport() {
        for (const double after : {0.0, 0.1, 0.25}) {
            std::stop_source source;
            int late = 0;
            const Progress progress = [&](double share) {
                late += source.stop_requested() ? 1 : 0;
                if (share >= after) source.request_stop();
            };
            QVERIFY_THROWS_EXCEPTION(
                RegistrationCancelled,
                (void)registerImages(waves(), waves(), RegistrationKind::Deformable, {}, progress, source.get_token()));
            QCOMPARE(late, 0);
        }
    }

    void whatWasNotMeasuredDoesNotCount() {
        Image moving = waves(), other = waves();
        moving.unmeasured = other.unmeasured = spansOf(Box{{0, 0, 8}, {24, 24, 12}}, moving.grid);
        for (const Span span : other.unmeasured) std::fill_n(&other.voxels[span.offset(other.grid)], span.length(), 1);
        QCOMPARE(registerImages(waves(), other, RegistrationKind::Rigid).affine,
                 registerImages(waves(), moving, RegistrationKind::Rigid).affine);
    }

    void paddingIsAConstantBesideAirAndNotTheAirItself() {
        const auto row = [](float air) {
            return Image{.grid = {{12, 1, 1}}, .voxels = {0, 0, 0, air, air, air, air, 99, 99, 99, 99, 99}, .max = 99};
        };
        QCOMPARE(registration::paddingOf(row(1)), (Spans{{0, 0, 3}}));
        QCOMPARE(registration::paddingOf(row(0)), Spans());
    }

    /// By SimpleITK 2.5's STAPLEImageFilter above 0.5, on the same box. Of all five, a majority keeps only 610 voxels.
    void stapleAgreesWithSimpleItk_data() {
        QTest::addColumn<int>("readers");
        QTest::addColumn<int>("voxels");
        QTest::addColumn<int>("sumOfOffsets");
        QTest::newRow("two") << 2 << 686 << 2888269;
        QTest::newRow("three") << 3 << 719 << 3024995;
        QTest::newRow("and two poor ones") << 5 << 719 << 3024995;
    }
    void stapleAgreesWithSimpleItk() {
        QFETCH(const int, readers);
        std::vector outlines{ball({10, 10, 10}, 30), ball({11, 10, 10}, 34), ball({10, 9, 10}, 26),
                             ball({13, 12, 10}, 12), ball({6, 10, 12}, 20)};
        outlines.resize(readers);
        const Spans merged = staple(outlines, grid);
        int sum = 0;
        for (const Span span : merged)
            for (int n = 0; n < span.length(); ++n) sum += static_cast<int>(span.offset(grid)) + n;
        QTEST(static_cast<int>(voxelCount(merged)), "voxels");
        QTEST(sum, "sumOfOffsets");
    }

    void stapleTakesAgreementAndEmptyOutlines() {
        const Spans one = ball({2, 2, 2}, 20), all = spansOf(grid.bounds(), grid);
        QCOMPARE(staple({}, grid), Spans());
        QCOMPARE(staple({Spans(), Spans()}, grid), Spans());
        QCOMPARE(staple({one}, grid), one);
        QCOMPARE(staple({all, all}, grid), all);
        QCOMPARE(staple({one, Spans(), one}, grid), one);
        QCOMPARE(staple({Spans(), one, Spans()}, grid), Spans());
    }
};

}  // namespace limn::io::register_test

LIMN_SUITE(limn::io::register_test, RegisterTest)
#include "RegisterTest.moc"
