#include <format>

#include "engine/io/dataset/Collections.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

namespace limn::io::collections_test {

using namespace limn::test;
using namespace std::string_literals;

void putImage(const fs::path& file, const Image& image) {
    fs::create_directories(file.parent_path());
    writeImage(file, image);
}

/// As another program writes it, with no word from Limn in its header.
void putLabels(const fs::path& file, const LabelMap& labels) {
    putImage(file, {.grid = labels.grid, .voxels = {labels.voxels.begin(), labels.voxels.end()}});
}

void putCase(const fs::path& folder, const std::string& id, unsigned seed, int channels = 1) {
    putImage(folder / "images" / (id + ".nii"), someImage(seed, channels));
    putLabels(folder / "labels" / (id + ".nii"), someLabels(seed));
}

std::vector<Anatomy> quietly(const fs::path& folder, std::uint64_t mostBytes = mostAnatomyBytes) {
    return readCollections(folder, [](const std::string& warning) { QFAIL(warning.c_str()); }, mostBytes);
}

/// "atlas/knee 1=femur; ct/a+scan"
std::string summaryOf(const std::vector<Anatomy>& anatomies) {
    std::string text;
    for (const Anatomy& one : anatomies) {
        text += std::format("{}{}/{}{}", text.empty() ? "" : "; ", one.collection, one.name, one.scan ? "+scan" : "");
        for (const Label& label : one.names) text += std::format(" {}={}", label.value, label.name);
    }
    return text;
}

class CollectionsTest : public QObject {
    Q_OBJECT

private slots:
    void readsEachSubfolderAsACollection() {
        const Scratch root;
        LabelMap brain = someLabels(5);
        brain.voxels[0] = 4100;
        putLabels(root / "atlas/brain.nii.gz", brain);
        writeText(root / "atlas/brain.ctbl",
                  "\xEF\xBB\xBF# Color table\r\n1 skin 1 2 3 255\r\n7 absent 1 2 3 255\r\n4100 pons 1 2 3 255\r\n");
        putLabels(root / "atlas/knee.nrrd", someLabels(6));
        writeText(root / "atlas/labels.ctbl", "2 femur 1 2 3 255\n");
        putCase(root / "ct", "a", 1, 3);
        writeText(root / "ct/dataset.json", R"({"labels": {"1": "liver", "2": "spleen"}})");

        const auto before = snapshotOf(root.path());
        const std::vector<Anatomy> all = quietly(root.path());
        QCOMPARE(summaryOf(all), "atlas/brain 1=skin 4100=pons; atlas/knee 2=femur; ct/a+scan 1=liver 2=spleen"s);
        QVERIFY(all[0].labels.voxels == brain.voxels && all[0].labels.grid.matches(someGrid()));
        QVERIFY(all[2].labels.voxels == someLabels(1).voxels);
        QCOMPARE(all[2].scan->channels, 1);
        QVERIFY(std::ranges::equal(all[2].scan->voxels, someImage(1, 3).channel(0)));
        QCOMPARE(all[2].scan->max, std::ranges::max(all[2].scan->voxels));
        QVERIFY(snapshotOf(root.path()) == before);
    }

    void aFolderMayBeTheOneCollection() {
        const Scratch root;
        putLabels(root / "maps/one.nii", someLabels());
        QCOMPARE(summaryOf(quietly(root / "maps/")), "maps/one"s);
        putCase(root / "pair", "a", 1);
        QCOMPARE(summaryOf(quietly(root / "pair")), "pair/a+scan"s);
        for (const std::string id : {"p1", "p2"}) {
            putImage(root / "cases" / id / "ct.nii", someImage());
            putLabels(root / "cases" / id / "seg.nii", someLabels());
        }
        QCOMPARE(summaryOf(quietly(root / "cases")), "cases/p1+scan; cases/p2+scan"s);
        putLabels(root / "cases/atlas/one.nii", someLabels());
        QCOMPARE(summaryOf(quietly(root / "cases")), "atlas/one; p1/ct+scan; p2/ct+scan"s);
    }

    void takesTheNamesInAFile() {
        const Scratch root;
        const LabelScheme names{{"liver", 1, {9, 9, 9}}, {"spleen", 2, {7, 7, 7}}};
        for (const fs::path file : {"header/one.nii.gz", "slicer/one.seg.nrrd"}) {
            fs::create_directories(root / file.parent_path());
            saveLabels(root / file, LayeredMask(someLabels()), names, someImage());
        }
        const std::vector<Anatomy> all = quietly(root.path());
        QCOMPARE(summaryOf(all), "header/one 1=liver 2=spleen; slicer/one 1=liver 2=spleen"s);
        for (const Anatomy& one : all) QVERIFY(one.labels.voxels == someLabels().voxels);
    }

    void saysWhatItLeavesOut() {
        const Scratch root;
        putCase(root.path(), "a", 1);
        putImage(root / "images/b.nii", someImage(2));
        putLabels(root / "atlas/one.nii", someLabels());
        std::string warnings;
        QCOMPARE(readCollections(root.path(), [&](const std::string& warning) { warnings += warning; }).size(), 1U);
        VERIFY_HAS(warnings, "1 of its 2 cases are left out");
        VERIFY_HAS(warnings, "atlas: is left out");
    }

    void passesOverAFolderWithNoVolumes() {
        const Scratch root;
        putLabels(root / "atlas/one.nii", someLabels());
        fs::create_directory(root / "run");
        std::string warnings;
        QCOMPARE(readCollections(root.path(), [&](const std::string& warning) { warnings += warning; }).size(), 1U);
        VERIFY_HAS(warnings, "run: is left out");
    }

    void refusesAScanAsALabelMap() {
        const Scratch root;
        putImage(root / "ct/scan.nii", someImage());
        VERIFY_ERROR(quietly(root / "ct"), "scan.nii: ");
        putLabels(root / "mr/scan.nii", someLabels(1, 255));
        VERIFY_ERROR(quietly(root / "mr"), "scan.nii: looks like a scan");
    }

    void refusesWhatItCannotLearnFrom() {
        const Scratch root;
        VERIFY_ERROR(quietly(root / "nowhere"), "nowhere: does not exist");
        VERIFY_ERROR(quietly(root.path()), "holds no label maps");
        putCase(root / "tabled", "a", 1);
        writeText(root / "tabled/labels.ctbl", "1 caf\xE9 1 2 3 255\n");
        VERIFY_ERROR(quietly(root / "tabled"), "labels.ctbl: ");
        putLabels(root / "blank/one.nii", LabelMap(someGrid()));
        VERIFY_ERROR(quietly(root / "blank"), "one.nii: holds no label");
        VERIFY_ERROR(quietly(root / "blank/one.nii"), "one.nii: is a file");
        putImage(root / "unlabelled/images/a.nii", someImage());
        VERIFY_ERROR(quietly(root / "unlabelled"), "unlabelled: has no labelled case");

        putCase(root / "ct", "a", 1);
        writeText(root / "ct/dataset.json", R"({"labels": {"liver": 1, "ignore": 2}})");
        VERIFY_ERROR(quietly(root / "ct"), R"(labels/a.nii: has voxels to "ignore")");
        LabelMap shifted = someLabels(1, 1);
        shifted.grid.origin.x += 10;
        putLabels(root / "ct/labels/a.nii", shifted);
        VERIFY_ERROR(quietly(root / "ct"), "labels/a.nii: is on another grid");
    }

    void stopsAtTheMemoryLimit() {
        const Scratch root;
        putLabels(root / "atlas/one.nii", someLabels());
        putCase(root / "ct", "a", 1);
        constexpr std::uint64_t bytes = 7 * 6 * 5 * (2 + 6);
        QCOMPARE(quietly(root.path(), bytes).size(), 2U);
        VERIFY_ERROR(quietly(root.path(), bytes - 1), "a.nii: takes the collections past");
    }
};

}  // namespace limn::io::collections_test

LIMN_SUITE(limn::io::collections_test, CollectionsTest)
#include "CollectionsTest.moc"
