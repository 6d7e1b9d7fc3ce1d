#include <set>

#include "engine/io/demo/DemoStudy.h"
#include "engine/io/study/FolderStudy.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

namespace limn::io::demo_study_test {

using namespace limn::test;

struct Organ {
    double millilitres = 0, hounsfield = 0;
    WorldPoint centre;
};

Organ measure(const Image& image, const LabelMap& labels, const char* name) {
    const LabelScheme scheme = demoLabels();
    const LabelValue value = findLabel(scheme, name)->value;
    double count = 0, sum = 0;
    WorldPoint total;
    for (std::size_t n = 0; n < labels.voxels.size(); ++n) {
        if (labels.voxels[n] != value) continue;
        const WorldPoint point = image.grid.pointAt(image.grid.voxelOf(n));
        total = {total.x + point.x, total.y + point.y, total.z + point.z};
        sum += image.voxels[n];
        ++count;
    }
    return {
        count * image.grid.voxelVolumeMm3() / 1000, sum / count, {total.x / count, total.y / count, total.z / count}};
}

class DemoStudyTest : public QObject {
    Q_OBJECT

    Scratch folder_;

private slots:
    void initTestCase() {
        const auto interrupt = [](double share) {
            if (share > 0) throw Error("interrupted");
        };
        VERIFY_ERROR(makeDemoStudy(folder_ / "demo", interrupt), "interrupted");
        QVERIFY(!fs::exists(folder_ / "demo/synthetic_12.nii.gz"));
        makeDemoStudy(folder_ / "demo", {});
    }

    void isASyntheticStudyWithFourToTrainAndOneToValidate() {
        const auto study = openStudy(folder_ / "demo");
        QVERIFY(study->info().synthetic);
        QVERIFY(study->labels() == demoLabels());
        QCOMPARE(study->cases().size(), 12U);
        QCOMPARE(study->submitted().size(), 5U);
        QCOMPARE(std::ranges::count_if(study->submitted(), &TrainingCase::validation), 1);
        const Phantom again = demoPhantom(1);
        const StoredCase stored = study->load(demoCaseId(1));
        QVERIFY(stored.image.voxels == again.image.voxels && stored.base.voxels == again.truth.voxels);
        QVERIFY(stored.image.looksLikeCt());
    }

    void hasPlausibleOrgansOnTheRightSides() {
        std::set<long> livers, aortas;
        for (int patient = 0; patient < demoPatients; ++patient) {
            const auto [image, truth] = demoPhantom(patient);
            const Organ liver = measure(image, truth, "liver"), spleen = measure(image, truth, "spleen"),
                        right = measure(image, truth, "right kidney"), left = measure(image, truth, "left kidney"),
                        aorta = measure(image, truth, "aorta"), lesion = measure(image, truth, "lesion");
            QVERIFY(liver.millilitres > 900 && liver.millilitres < 2200);
            for (const Organ& organ : {spleen, right, left}) QVERIFY(organ.millilitres > 80 && organ.millilitres < 350);
            QVERIFY(lesion.millilitres > 2 && lesion.hounsfield < liver.hounsfield - 25);
            QVERIFY(liver.centre.x < -25 && right.centre.x < -40 && left.centre.x > 40 && spleen.centre.x > 50);
            QVERIFY(liver.centre.z > right.centre.z && spleen.centre.z > left.centre.z &&
                    aorta.centre.y < left.centre.y);
            livers.insert(std::lround(liver.millilitres / 100));
            aortas.insert(std::lround(aorta.hounsfield / 40));
        }
        QVERIFY(livers.size() >= 4 && aortas.size() >= 4);
    }

    void leavesACompleteStudyAlone() {
        const auto study = openStudy(folder_ / "demo");
        const auto before = snapshotOf(folder_.path());
        makeDemoStudy(folder_ / "demo", [](double) { QFAIL("There is nothing to make"); });
        QVERIFY(snapshotOf(folder_.path()) == before);
    }

    void refusesAFolderThatHoldsOtherThings() {
        const Scratch other;
        writeText(other / "synthetic_01.nii.gz", "someone's own");
        const auto before = snapshotOf(other.path());
        VERIFY_ERROR(makeDemoStudy(other.path(), {}), "holds other things");
        QVERIFY(snapshotOf(other.path()) == before);
    }
};

}  // namespace limn::io::demo_study_test

LIMN_SUITE(limn::io::demo_study_test, DemoStudyTest)
#include "DemoStudyTest.moc"
