#include <vtkPolyData.h>

#include <QTest>
#include <numbers>
#include <random>
#include <semaphore>
#include <set>

#include "render/case/Contrast.h"
#include "render/mip/Mip.h"
#include "render/slice/Reslice.h"
#include "render/slice/SliceCamera.h"
#include "render/surface/MeshWorker.h"
#include "tests/Suite.h"
#include "tests/render/Phantom.h"

namespace limn::render::render_test {

using Letters = std::array<std::string, 4>;

std::vector<phantom::Storage> allStorages() {
    std::vector<phantom::Storage> all;
    std::array axes{0, 1, 2};
    do {
        for (unsigned flips = 0; flips < 8; ++flips) all.push_back({axes, flips});
    } while (std::ranges::next_permutation(axes).found);
    return all;
}

/// The organ is label 1, and the lump label 2.
std::shared_ptr<ShownCase> labelledPhantom(const phantom::Storage& storage = {}) {
    const auto image = std::make_shared<Image>(phantom::make(storage));
    LabelMap mask(image->grid);
    std::ranges::transform(image->voxels, mask.voxels.begin(), [](float value) -> LabelValue {
        return value == phantom::organValue ? 1 : (value == phantom::lumpValue ? 2 : 0);
    });
    return std::make_shared<ShownCase>(image, std::make_shared<LayeredMask>(std::move(mask)));
}

class RenderTest : public QObject {
    Q_OBJECT

private slots:
    void slicesAreRadiologicalInEveryAxisOrder() {
        struct Expected {
            Plane plane;
            int slice;
            Letters letters;
            VoxelIndex (*place)(int column, int row);
        };
        const std::array<Expected, 3> views{{
            {Plane::Axial, 16, {"R", "L", "A", "P"}, [](int x, int y) { return VoxelIndex{x, y, 16}; }},
            {Plane::Coronal, 7, {"R", "L", "S", "I"}, [](int x, int y) { return VoxelIndex{x, 7, 23 - y}; }},
            {Plane::Sagittal, 43, {"A", "P", "S", "I"}, [](int x, int y) { return VoxelIndex{43, x, 23 - y}; }},
        }};
        for (const phantom::Storage& storage : allStorages()) {
            const Image image = phantom::make(storage);
            for (const Expected& view : views) {
                const SlicePlane plane(view.plane, Orientation(image.grid));
                QCOMPARE(plane.letters(), view.letters);
                std::vector<float> pixels(static_cast<std::size_t>(plane.columns()) * plane.rows());
                plane.extract(image.voxels.data(), view.slice, pixels.data());
                for (int pixel = 0; pixel < std::ssize(pixels); ++pixel) {
                    const auto [row, column] = std::div(pixel, plane.columns());
                    QCOMPARE(pixels[pixel], phantom::valueAt(view.place(column, row)));
                    const SlicePoint centre{(column + 0.5) * plane.voxelMm().x, (row + 0.5) * plane.voxelMm().y};
                    const VoxelIndex picked = plane.nearestVoxel(centre, view.slice);
                    QCOMPARE(phantom::placeOf(image.grid, picked), view.place(column, row));
                    QCOMPARE(plane.centreOf(picked), centre);
                }
            }
        }
    }

    void obliqueDirectionsGetTwoLetters() {
        const double sine = 0.5, cosine = std::numbers::sqrt3 / 2;  // Turned by 30 degrees about the left-right axis.
        const Grid grid{.size = {4, 4, 4}, .direction = {1, 0, 0, 0, cosine, -sine, 0, sine, cosine}};
        QCOMPARE(SlicePlane(Plane::Axial, Orientation(grid)).letters(), (Letters{"R", "L", "AI", "PS"}));
        QCOMPARE(SlicePlane(Plane::Coronal, Orientation(grid)).letters(), (Letters{"R", "L", "SA", "IP"}));
    }

    // Linear interpolation is exact on a ramp, so each pixel's value tells where it was taken.
    void obliqueSlicesShowWhatLiesAtTheirPoints() {
        const auto ramp = [](const Vector3& at) { return at[0] + 3 * at[1] - 2 * at[2]; };
        Reformat reformat;
        reformat.turn(0, 0.4);
        reformat.turn(2, -0.7);
        for (const phantom::Storage& storage : allStorages()) {
            Image image = phantom::make(storage);
            for (std::size_t at = 0; at < image.voxels.size(); ++at) {
                const auto [x, y, z] = image.grid.pointAt(image.grid.voxelOf(at));
                image.voxels[at] = static_cast<float>(ramp({x, y, z}));
            }
            for (const Plane view : {Plane::Sagittal, Plane::Coronal, Plane::Axial}) {
                const SlicePlane plane(view, Orientation(image.grid), reformat);
                const int slice = plane.slices() / 2;
                std::vector<float> pixels;
                reslice(image, 0, plane, slice, pixels);
                const Vector3 corner = plane.inPatient({}, slice);
                for (int step = -8; step <= 8; ++step) {
                    const int column = plane.columns() / 2 + step, row = plane.rows() / 2 - step / 2;
                    const Vector3 at =
                        plane.inPatient({(column + 0.5) * plane.voxelMm().x, (row + 0.5) * plane.voxelMm().y}, slice);
                    QCOMPARE_LT(std::abs(pixels[row * plane.columns() + column] - ramp(at)), 0.01);
                    QCOMPARE_LT(std::abs(dot(plus(at, corner, -1), reformat.axes[static_cast<int>(view)])), 1e-6);
                }
            }
        }
    }

    void everyPixelOfAnObliqueSliceOrSlabAgreesWithThePointer() {
        std::mt19937 random(7);
        std::uniform_real_distribution<double> angle(-1.5, 1.5);
        for (const std::array<int, 3> size : {std::array{150, 9, 7}, {12, 1, 10}, {8, 11, 1}})
            for (const Plane view : {Plane::Sagittal, Plane::Coronal, Plane::Axial}) {
                const Grid grid{.size = size, .spacingMm = {1, 1.3, 2}};
                LabelMap mask(grid);
                for (LabelValue& value : mask.voxels) value = 1 + random() % 1000;
                Image image = phantom::make({});
                image.grid = grid;
                image.voxels.assign(grid.voxelCount(), 5000);
                Reformat reformat{.slabMm = 3, .slab = Reformat::Slab::Mean};
                for (int axis = 0; axis < 3; ++axis) reformat.turn(axis, angle(random));
                const SlicePlane plane(view, Orientation(grid), reformat);
                const int slice = plane.slices() / 2;
                std::vector<LabelValue> labels;
                std::vector<float> pixels;
                reslice(mask, plane, slice, labels);
                reslice(image, 0, plane, slice, pixels);
                for (int n = 0; n < std::ssize(labels); ++n) {
                    const int row = n / plane.columns(), column = n % plane.columns();
                    const SlicePoint point{(column + 0.5) * plane.voxelMm().x, (row + 0.5) * plane.voxelMm().y};
                    const auto inScan = [&](int step) { return plane.contains(point, slice + step); };
                    const Vector3 at = plane.exactVoxel(point, slice);
                    if (std::ranges::any_of(at, [](double x) { return std::abs(x - std::floor(x) - 0.5) < 1e-6; }))
                        continue;  // On a face.
                    QCOMPARE(labels[n], inScan(0) ? mask.voxels[grid.offsetOf(plane.nearestVoxel(point, slice))] : 0);
                    QCOMPARE(pixels[n], inScan(-1) || inScan(0) || inScan(1) ? 5000 : image.min);
                }
            }
    }

    void aSlabIsCentredOnItsSliceHoweverTheScanIsStored() {
        for (const std::array<int, 3> axes : {std::array{0, 1, 2}, {2, 0, 1}, {1, 2, 0}})
            for (unsigned flips = 0; flips < 8; ++flips) {
                Image image = phantom::make({axes, flips});
                for (std::size_t at = 0; at < image.voxels.size(); ++at) {
                    const VoxelIndex place = phantom::placeOf(image.grid, image.grid.voxelOf(at));
                    image.voxels[at] = static_cast<float>(place.i + place.j + place.k);
                }
                // On a ramp, the mean of a centred slab is its middle slice.
                for (const Plane view : {Plane::Axial, Plane::Coronal, Plane::Sagittal}) {
                    const Orientation orientation(image.grid);
                    std::vector<float> slice, slab;
                    reslice(image, 0, SlicePlane(view, orientation), 12, slice);
                    reslice(image, 0, SlicePlane(view, orientation, {.slabMm = 10, .slab = Reformat::Slab::Mean}), 12,
                            slab);
                    QVERIFY(std::ranges::equal(slice, slab, [](float a, float b) { return std::abs(a - b) < 1e-3; }));
                }
            }
    }

    void aSlabCombinesTheSlicesAroundItsMiddle() {
        const Image image = phantom::make({{2, 0, 1}, 5});
        using enum Reformat::Slab;
        // Of the five slices from 12 to 16, the organ is in the last two.
        for (const auto& [slab, wanted] : {std::pair{Maximum, 140.0F}, {Minimum, -60.0F}, {Mean, 20.0F}}) {
            const SlicePlane plane(Plane::Axial, Orientation(image.grid), {.slabMm = 12.5, .slab = slab});
            std::vector<float> pixels;
            reslice(image, 0, plane, 14, pixels);
            QCOMPARE(pixels[10 * 64 + 45], wanted);
            const VoxelIndex seen = voxelSeenAt(image, 0, plane, {45.5, 10.5 * 1.25}, 14);
            QCOMPARE(phantom::organ.contains(phantom::placeOf(image.grid, seen)), slab == Maximum);
        }
    }

    void aClickOnTheMipFindsTheHottestVoxelFromEverySide() {
        const VoxelIndex place{50, 8, 20};
        for (const phantom::Storage& storage : {phantom::Storage{}, {{2, 0, 1}, 5}, {{1, 2, 0}, 2}}) {
            Image image = phantom::make(storage);
            for (std::size_t at = 0; at < image.voxels.size(); ++at)
                image.voxels[at] = phantom::placeOf(image.grid, image.grid.voxelOf(at)) == place ? 100 : 0;
            const Mip mip(image, 0);
            const Vector3 hot{50, 10, 50};
            const SlicePoint fromTheFront = mip.pointOf(0, hot);
            QVERIFY(fromTheFront.x > mip.sizeMm().x / 2 && fromTheFront.y < mip.sizeMm().y / 2);
            for (int step = 0; step < 12; ++step) {
                const double angle = step * std::numbers::pi / 6;
                const Vector3 off = plus(mip.pick(angle, mip.pointOf(angle, hot)).value(), hot, -1);
                QCOMPARE_LT(dot(off, off), 1e-6);
                QCOMPARE_LT(std::ranges::min(mip.picture(angle, Contrast::between(0, 100))), 200);
            }
        }
    }

    void percentilesIgnoreOutliersAndNeverGiveAnEmptyWindow() {
        Image ramp{.grid = {.size = {1000, 20, 10}}, .min = 0, .max = 1e6F};
        for (std::size_t n = 0; n < ramp.grid.voxelCount(); ++n) ramp.voxels.push_back(static_cast<float>(n % 1000));
        ramp.voxels[0] = 1e6F;
        const Contrast contrast = presetsFor(ramp).front().on(ramp, 0);
        QVERIFY(std::abs(contrast.width - 998) < 3 && std::abs(contrast.level - 500) < 3);

        const Image flat{.grid = {.size = {2, 1, 1}}, .voxels = {7, 7}, .min = 7, .max = 7};
        for (const ContrastPreset& preset : presetsFor(flat)) QVERIFY(preset.on(flat, 0).width > 0);
        const Image ct = phantom::make();
        QCOMPARE(presetsFor(ct).front().on(ct, 0), (Contrast{400, 40}));
    }

    void eachModalityOpensWithItsOwnWindow() {
        Image scan{.grid = {.size = {1001, 1, 1}}, .min = 0, .max = 1000, .modality = "MR"};
        for (int value = 0; value <= 1000; ++value) scan.voxels.push_back(static_cast<float>(value));
        const auto opening = [&] { return presetsFor(scan).front().on(scan, 0); };
        QCOMPARE(opening(), Contrast::between(1, 999));
        scan.storedWindow = {300, 200};
        QCOMPARE(opening(), (Contrast{300, 200}));
        scan.modality = "PT";
        QCOMPARE(opening(), Contrast::between(0, 999));
    }

    void runsKeepVolumesCurrent() {
        const auto shown = labelledPhantom();
        const LabelMap& mask = shown->mask();
        std::mt19937 random(1);
        for (int step = 0; step < 300; ++step) {
            const std::size_t offset = random() % mask.voxels.size();
            Run run{offset, 1, mask.voxels[offset], static_cast<LabelValue>(random() % 4)};
            while ((offset + run.length) % 64 != 0 && mask.voxels[offset + run.length] == run.before) ++run.length;
            std::set<LabelValue> touched{run.before, run.after};
            if (touched.size() == 1) touched.clear();
            touched.erase(0);
            QCOMPARE(shown->apply({&run, 1}), std::vector(touched.begin(), touched.end()));
        }
        for (const LabelValue label : {1, 2, 3})
            QCOMPARE(shown->extents().voxelCount(label), std::ranges::count(mask.voxels, label));
    }

    void meshLiesAroundItsLabelInThePatient() {
        const std::array faces{41.5, 53.5, 5.5 * 1.25, 13.5 * 1.25, 14.5 * 2.5, 20.5 * 2.5};
        for (const phantom::Storage& storage : allStorages()) {
            const auto shown = labelledPhantom(storage);
            const Mesh fine = buildMesh(*shown, 1, shown->extents().box(1), 1000);
            const Mesh coarse = buildMesh(*shown, 1, shown->extents().box(1), 150);
            QVERIFY(fine && coarse && coarse->GetNumberOfPoints() < fine->GetNumberOfPoints());
            for (int face = 0; face < 6; ++face) {
                QCOMPARE_LT(std::abs(fine->GetBounds()[face] - faces[face]), 1.5);
                QCOMPARE_LT(std::abs(coarse->GetBounds()[face] - faces[face]), 1.5);
            }
        }
    }

    void oneVoxelHasASurface() {
        const auto shown = labelledPhantom();
        const Run run{.offset = 0, .length = 1, .after = 3};
        shown->apply({&run, 1});
        const Mesh mesh = buildMesh(*shown, 3, shown->extents().box(3), 1000);
        QVERIFY(mesh && mesh->GetLength() > 1);
        QVERIFY(!buildMesh(*shown, 4, shown->extents().box(4), 1000));
    }

    void newestMeshRequestWins() {
        const auto shown = labelledPhantom();
        std::vector<LabelValue> built;
        std::binary_semaphore done(0);
        MeshWorker worker([&](const MeshWorker::Result& result) {
            built.push_back(result.label);
            if (result.last) done.release();
        });
        worker.request(shown, {1, 2, 1});
        done.acquire();
        QCOMPARE(built, (std::vector<LabelValue>{2, 1}));
    }
};

}  // namespace limn::render::render_test

LIMN_SUITE(limn::render::render_test, RenderTest)
#include "RenderTest.moc"
