#include <unistd.h>

#include <nlohmann/json.hpp>

#include "engine/io/dicom/Dicom.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Unshear.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/io/SomeSeries.h"

namespace limn::io::provenance_test {

using namespace limn::test;

class ProvenanceTest : public QObject {
    Q_OBJECT

    static constexpr std::array endings{".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd"};

    static Spans someSpans(unsigned seed) {
        const LabelMap mask = someLabels(seed);
        return selected(mask, spansOf(mask.grid.bounds(), mask.grid), [](LabelValue value) { return value == 1; });
    }

    /// Adds writeSomeSeries's series with one text in its files replaced by another of that length.
    static std::string add(const fs::path& study, const std::string& from = {}, const std::string& to = {}) {
        const Scratch series;
        writeSomeSeries(series.path());
        for (auto [file, content] : snapshotOf(series.path()))
            writeText(file, content.replace(content.find(from), from.size(), to));
        return DicomScan(series.path()).addToStudy(1, study);
    }
    static std::string subjectOf(const std::string& id) { return id.substr(0, id.find('_')); }

    static double residentMegabytes() {
        double size = 0, pages = 0;
        std::ifstream("/proc/self/statm") >> size >> pages;
        return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
    }

private slots:
    void anImageKeepsWhatWasMeasuredInEveryFormat() {
        const Scratch folder;
        unsigned seed = 0;
        for (const std::string ending : endings) {
            Image image = someImage();
            image.modality = "PT";
            image.unmeasured = someSpans(++seed);
            image.acquiredSlices = {{0, 0, 1}, {2.5, 2, 3}, {4, 4, 4}};
            image.hasSpacing = false;
            writeImage(folder / ("a" + ending), image);
            const Image read = readImage(folder / ("a" + ending));
            QVERIFY(read.voxels == image.voxels && read.unmeasured == image.unmeasured && !read.hasSpacing);
            QCOMPARE(read.modality, "PT");
            QVERIFY(read.acquiredSlices.size() == 3 && read.acquiredSlices[1].k == 2.5 &&
                    read.acquiredSlices[1].first == 2 && read.acquiredSlices[1].last == 3);
        }
    }

    void headerFieldsHoldAnyBytes() {
        const Scratch folder;
        std::mt19937 random(1);
        for (const std::string ending : endings) {
            HeaderFields fields{{"a=b&c", " %41\n"}, {"empty", ""}};
            std::generate_n(std::back_inserter(fields["long"]), 3000, [&] { return static_cast<char>(random()); });
            const fs::path file = folder / ("a" + ending);
            writeLabels(file, someLabels(), someImage(), fields);
            QVERIFY(headerFieldsOf(file) == fields && wasSavedByLimn(file));
            QCOMPARE(readLabelsAsStored(file).voxels, someLabels().voxels);
        }
    }

    void whatUnshearingAddsIsUnmeasured() {
        Image image{.grid = {.size = {2, 1, 3}, .direction = {1, 0, std::sqrt(0.5), 0, 1, 0, 0, 0, std::sqrt(0.5)}},
                    .voxels = std::vector(6, 9.F)};
        image.grid.spacingMm[2] = std::sqrt(2.0);
        const Image square = unsheared(image);
        for (std::size_t n = 0; n < square.voxels.size(); ++n)
            QCOMPARE(contains(square.unmeasured, square.grid.voxelOf(n), square.grid), square.voxels[n] == 0);
        QCOMPARE(square.voxels.size() - voxelCount(square.unmeasured), 6);
    }

    void caseNamesSayNothingOfThePatient() {
        const Scratch one, other;
        const std::string first = add(one.path()), again = add(other.path());
        QVERIFY(subjectOf(first) == "sub-001" && first == again && first.find(somePatient) == std::string::npos);
        QCOMPARE(add(one.path()), first);
        const std::string later = add(one.path(), "1.2.5", "1.2.7"), stranger = add(one.path(), "Zelda", "Zorro");
        QVERIFY(later != first && subjectOf(later) == subjectOf(first) && subjectOf(stranger) != subjectOf(first));
        const auto patient = [&](const std::string& id) { return originOfCase(one / (id + ".nii.gz")).patient; };
        QVERIFY(patient(later) == patient(first) && patient(stranger) != patient(first) && patient("none").empty());
    }

    void aCaseOfTheFirstReleaseKeepsItsNameItsPatientAndItsGaps() {
        const Scratch study, scratch;
        const std::string made = add(scratch.path()), old = "sub-1f0c92ab_ct_7d41e6c0";
        auto sidecar = nlohmann::json::parse(contentOf(scratch / (made + ".dicom.json")));
        sidecar.erase("content");
        const Image image = readImage(scratch / (made + ".nii.gz"));
        writeImage(study / (old + ".nii.gz"), {.grid = image.grid, .voxels = image.voxels});
        writeText(study / (old + ".dicom.json"), sidecar.dump());
        QCOMPARE(subjectOf(add(study.path(), "1.2.5", "1.2.7")), subjectOf(old));
        QCOMPARE(add(study.path()), old);

        sidecar["source"]["images"].erase(2);
        writeText(study / (old + ".dicom.json"), sidecar.dump());
        QVERIFY(readImage(study / (old + ".nii.gz")).unmeasured == spansOf(Box{{0, 0, 2}, {7, 6, 3}}, image.grid));
    }

    void aLargeLabelMapsBackgroundTakesNoMemory() {
        const double before = residentMegabytes();
        LabelMap mask(Grid{.size = {512, 512, 200}});
        std::mt19937 random(1);
        std::map<std::size_t, LabelValue> set{{0, 1}, {mask.voxels.size() - 1, 2}};
        for (LabelValue value = 3; value < 8; ++value) set[random() % mask.voxels.size()] = value;
        for (const auto& [offset, value] : set) mask.voxels[offset] = value;
        LabelMap copy;
        copy = mask;
        for (const auto& [offset, value] : set) QCOMPARE(copy.voxels[offset], value);
        QVERIFY(copy.voxels == mask.voxels);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // Their shadow memory counts too.
        QCOMPARE_LT(residentMegabytes() - before, 60.0);
#else
        Q_UNUSED(before)
#endif
    }
};

}  // namespace limn::io::provenance_test

LIMN_SUITE(limn::io::provenance_test, ProvenanceTest)
#include "ProvenanceTest.moc"
