#include <algorithm>
#include <cmath>

#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"
#include "tests/gpu/anatomies/AnatomyFile.h"

namespace limn::anatomy_file_test {

using namespace limn::test;

Image scanOf(unsigned seed, float scale) {
    Image scan = someImage(seed);
    for (float& value : scan.voxels) value = scale * std::round(value);
    scan.min = std::ranges::min(scan.voxels);
    scan.max = std::ranges::max(scan.voxels);
    scan.modality = "CT";
    scan.unmeasured = {{3, 1, 4}};
    scan.hasSpacing = false;
    return scan;
}

class AnatomyFileTest : public QObject {
    Q_OBJECT

private slots:
    void keepsLabelsAndWholeNumbersExactly() {
        const Scratch folder;
        LabelMap longRuns(Grid{.size = {40, 30, 20}});
        std::fill_n(longRuns.voxels.begin() + 255, 1000, UINT16_MAX);
        const std::vector<Anatomy> given{{"atlas", "caf\xE9", longRuns, {{"pons", UINT16_MAX}}},
                                         {"ct", "a", someLabels(1, 4100), {}, scanOf(1, 16)}};
        writeAnatomies(folder / "all", given);
        const std::vector<Anatomy> read = readAnatomies(folder / "all");
        QCOMPARE(read.size(), given.size());
        for (std::size_t n = 0; n < read.size(); ++n) {
            QVERIFY(read[n].collection == given[n].collection && read[n].name == given[n].name);
            QVERIFY(read[n].labels.grid.matches(given[n].labels.grid));
            QVERIFY(read[n].labels.voxels == given[n].labels.voxels && read[n].names == given[n].names);
        }
        QVERIFY(!read[0].scan);
        const Image &scan = *read[1].scan, &original = *given[1].scan;
        QVERIFY(scan.voxels == original.voxels && scan.min == original.min && scan.max == original.max);
        QVERIFY(scan.modality == "CT" && scan.unmeasured == original.unmeasured && !scan.hasSpacing);
    }

    void roundsOtherScansToSixteenBits() {
        const Scratch folder;
        for (const float scale : {0.F, 0.001F, 1000.F}) {
            const Image given = scanOf(2, scale);
            writeAnatomies(folder / "one", {{"mr", "a", someLabels(), {}, given}});
            const Image read = *readAnatomies(folder / "one")[0].scan;
            for (std::size_t n = 0; n < given.voxels.size(); ++n)
                QVERIFY(std::abs(read.voxels[n] - given.voxels[n]) <= (given.max - given.min) / 120'000);
        }
    }

    void namesAFileThatIsCutShort() {
        const Scratch folder;
        writeAnatomies(folder / "one", {{"atlas", "a", someLabels()}});
        fs::resize_file(folder / "one", 200);
        VERIFY_ERROR(readAnatomies(folder / "one"), "one: holds no anatomies");
    }
};

}  // namespace limn::anatomy_file_test

LIMN_SUITE(limn::anatomy_file_test, AnatomyFileTest)
#include "AnatomyFileTest.moc"
