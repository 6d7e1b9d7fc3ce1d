#include <format>

#include "engine/io/dataset/Split.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/study/FolderStudy.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

namespace limn::io::split_test {

using namespace limn::test;
using namespace std::string_literals;

Dataset listing(int patients, int scansEach) {
    Dataset dataset;
    for (int patient = 0; patient < patients; ++patient)
        for (int scan = 0; scan < scansEach; ++scan)
            dataset.cases.push_back({.id = std::format("sub-{}_ses-{}", patient, scan), .image = {}, .label = "drawn"});
    return dataset;
}

std::set<std::string> heldOut(const std::vector<TrainingCase>& cases) {
    std::set<std::string> ids;
    for (const TrainingCase& item : cases)
        if (item.validation) ids.insert(item.id);
    return ids;
}

void addImages(const fs::path& folder, const std::vector<std::string>& ids) {
    unsigned seed = 0;
    for (const std::string& id : ids) writeLabels(folder / (id + ".nii"), someLabels(++seed), someImage());
}

/// With its axes in another order, and one of them reversed.
Image turned(const Image& image) {
    const Grid& from = image.grid;
    Image result{.grid = from, .voxels = image.voxels};
    result.grid.size = {from.size[1], from.size[0], from.size[2]};
    result.grid.spacingMm = {from.spacingMm[1], from.spacingMm[0], from.spacingMm[2]};
    result.grid.origin = from.pointAt(VoxelIndex{from.size[0] - 1, 0, 0});
    for (int row = 0; row < 9; row += 3) {
        result.grid.direction[row] = from.direction[row + 1];
        result.grid.direction[row + 1] = -from.direction[row];
    }
    for (std::size_t offset = 0; offset < image.voxels.size(); ++offset) {
        const VoxelIndex at = from.voxelOf(offset);
        result.voxels[result.grid.offsetOf({at.j, from.size[0] - 1 - at.i, at.k})] = image.voxels[offset];
    }
    return result;
}

void submit(Study& study, const std::string& id) { study.submit(id, LayeredMask(someLabels()), study.load(id).image); }

class SplitTest : public QObject {
    Q_OBJECT

private slots:
    void newCasesMoveNobodyFromTrainingToValidation() {
        const Scratch empty;
        std::set<std::string> trained, last;
        for (int patients = 2; patients <= 200; patients += 1 + patients / 10) {
            Dataset dataset = listing(patients, 3);
            dataset.folder = empty.path();
            findPatients(dataset);
            const std::vector<TrainingCase> split = splitForTraining(dataset, 0.2);
            last = heldOut(split);
            QVERIFY(!last.empty() && last.size() < split.size());
            for (const TrainingCase& item : split) {
                QCOMPARE(item.validation, last.contains(item.id.substr(0, item.id.size() - 1) + "0"));
                QVERIFY(!item.validation || !trained.contains(item.id));
                if (!item.validation) trained.insert(item.id);
            }
        }
        QVERIFY(last.size() > 3 * 24 && last.size() < 3 * 56);  // A fifth of 200, within three deviations.
    }

    void aStudyKeepsEachPlaceAndEachPatientTogether() {
        const Scratch folder;
        addImages(folder.path(), {"a", "b", "c", "Patient07_ed", "patient07_es", "patient071", "f", "g"});
        writeText(folder / "patients.csv", "a,x\nb,x\nc,y\nf,x\n");
        for (const char* id : {"a", "b", "c", "f", "patient07_es", "g", "patient071", "Patient07_ed"})
            submit(*openStudy(folder.path()), id);
        const std::set<std::string> expected{"Patient07_ed", "patient07_es"};
        QCOMPARE(heldOut(openStudy(folder.path())->submitted()), expected);

        QCOMPARE(heldOut(splitForTraining(readDataset(folder.path()), std::nullopt)), expected);

        writeText(folder / "patients.csv", "a,x\npatient07_es,x\n");
        QVERIFY(heldOut(splitForTraining(readDataset(folder.path()), std::nullopt)).empty());
        const StudyNews news = openStudy(folder.path())->review({});
        VERIFY_HAS(news.notices.at(0), "and 1 more are not held out");
        fs::remove(folder / "patients.csv");
        QVERIFY(heldOut(openStudy(folder.path())->submitted()).empty());
    }

    void noPatientIsOnBothSidesWhateverTheOrderOfEvents() {
        const std::vector<std::string> ids{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
        for (unsigned seed = 0; seed < 6; ++seed) {
            std::mt19937 random(seed);
            const Scratch folder;
            addImages(folder.path(), ids);
            const auto study = openStudy(folder.path());
            std::map<std::string, std::string> patients;
            std::set<std::string> trained;
            std::string table;
            for (int event = 0; event < 20; ++event) {
                const std::string& id = ids[random() % ids.size()];
                if (random() % 3 != 0)
                    submit(*study, id);
                else if (patients.emplace(id, std::to_string(random() % 3)).second)
                    writeText(folder / "patients.csv", table += id + "," + patients[id] + "\n");
                study->review({});
                std::map<std::string, bool> sides;
                for (const TrainingCase& item : study->submitted()) {
                    const std::string patient = patients.contains(item.id) ? patients[item.id] : item.id;
                    QCOMPARE(sides.emplace(patient, item.validation).first->second, item.validation);
                    QVERIFY(!item.validation || !trained.contains(item.id));
                    if (!item.validation) trained.insert(item.id);
                }
            }
        }
    }

    void aPatientWhoseTrainingCaseHasGoneIsNotHeldOut() {
        const Scratch folder;
        addImages(folder.path(), {"sub-1_a", "b", "c", "sub-1_d"});
        for (const char* id : {"sub-1_a", "b", "c"}) submit(*openStudy(folder.path()), id);
        fs::remove(folder / "sub-1_a.nii");
        submit(*openStudy(folder.path()), "sub-1_d");
        QVERIFY(heldOut(openStudy(folder.path())->submitted()).empty());
    }

    void aGivenSplitYieldsToPatientsCopiesAndWhatAModelHasLearned() {
        const Scratch folder, cache;
        qputenv("XDG_CACHE_HOME", cache.path().c_str());
        Dataset dataset{.folder = folder.path()};
        const auto add = [&](const std::string& file, const Image& image, bool validation) {
            writeImage(folder / file, image);
            dataset.cases.push_back(
                {.id = caseIdOf(file), .image = folder / file, .label = "l", .validation = validation});
        };
        add("copy.nrrd", turned(someImage(1)), true);
        add("learned.nii", someImage(2), true);
        add("learned-by-0.1.nii", someImage(3), true);
        add("new.nii", someImage(4), true);
        add("sub-1_a.nii.gz", someImage(1), false);
        add("sub-1_b.nii", someImage(5), true);
        findPatients(dataset);
        std::string said;
        const std::set trainedOn{fingerprintOfScan(turned(someImage(2))), markOfImage(folder / "learned-by-0.1.nii")};
        QCOMPARE(heldOut(splitForTraining(dataset, {}, trainedOn, [&](const std::string& text) { said = text; })),
                 std::set{"new"s});
        VERIFY_HAS(said, "and 3 more are not held out");
        for (const double share : {0.2, 0.4, 0.6, 0.8}) {
            const auto drawn = heldOut(splitForTraining(dataset, share));
            QVERIFY(drawn.contains("copy") == drawn.contains("sub-1_a") &&
                    drawn.contains("copy") == drawn.contains("sub-1_b"));
        }
        const auto kept = withoutHeldOutCopies({dataset.cases[0].forTraining(true), dataset.cases[3].forTraining(true),
                                                dataset.cases[4].forTraining(false)});
        QVERIFY(std::ranges::equal(kept, std::array{"new", "sub-1_a"}, {}, &TrainingCase::id));
    }

    void aScansFingerprintKeepsToItsValues() {
        const Image image = someImage(1, 2);
        Image swapped = image, retouched = image;
        std::ranges::rotate(swapped.voxels, swapped.voxels.begin() + std::ssize(image.channel(0)));
        std::swap(retouched.voxels[7], retouched.voxels[8]);
        QCOMPARE(fingerprintOfScan(swapped), fingerprintOfScan(image));
        QVERIFY(fingerprintOfScan(retouched) != fingerprintOfScan(image));
    }

    void thePatientTableReadsHoweverItWasSaved_data() {
        QTest::addColumn<std::string>("text");
        QTest::newRow("plain") << "ä,p 1\nb,p 1\n"s;
        QTest::newRow("heading, mark and CRLF") << "\xEF\xBB\xBF"
                                                   "Case,Patient\r\nä,P 1\r\nB,p 1\r\n\r\n"s;
        QTest::newRow("semicolons") << "ä ; p 1\nb ; p 1"s;
        QTest::newRow("quoted file names") << "\"ä.nii\",\"p 1\"\n\"b.NII\", \"p 1\",\"a, \"\"b\"\"\"\n"s;
        QTest::newRow("patient first") << "patient\tcase\np 1\tä\np 1\tb\n"s;
        QTest::newRow("a title and other columns") << "Our scans\n,Date,Case,Patient ID\n,May,ä,p 1\n,June,b,p 1\n"s;
        QTest::newRow("age first") << "case,Patient Age,Patient ID\nä,50,p 1\nb,51,p 1\n"s;
        QTest::newRow("name first") << "PatientName,case,PatientID\nAnonymous,ä,p 1\nX,b,p 1\n"s;
        QTest::newRow("two that agree") << "case,subject_id,MRN\nä,p 1,7\nb,p 1,7\n"s;
        QTest::newRow("another language") << "Fall;Alter;Patienten-Nr.\nA\xCC\x88;50;p 1\nb;51;P_1\n"s;
        QTest::newRow("paths") << "image,sex,patient\nC:\\scans\\ä.nii,F,p 1\n./b.nii,F,p 1\n"s;
        QTest::newRow("UTF-16") << "\xFF\xFE\xE4\0,\0p\0 \0"
                                   "1\0\n\0b\0,\0p\0 \0"
                                   "1\0"s;
    }
    void thePatientTableReadsHoweverItWasSaved() {
        QFETCH(std::string, text);
        const Scratch folder;
        addImages(folder.path(), {"ä", "b", "c"});
        writeText(folder / "Patients.CSV", text);
        const Dataset dataset = readDataset(folder.path());
        QVERIFY(dataset.faults.empty());
        QVERIFY(std::ranges::equal(dataset.cases, std::array{"p 1", "c", "p 1"}, {}, &DatasetCase::patient));
    }

    void aFaultInThePatientTableIsNamed() {
        const Scratch folder;
        addImages(folder.path(), {"a", "b"});
        for (const auto& [text, fault] :
             {std::pair("a,1\nz,1\n", "no case \"z\""), std::pair("a,1\nb\n", "no patient"),
              std::pair("a,\"1\n", "never closed"), std::pair("a,1\nb,\xE4\n", "line 2 is not UTF-8"),
              std::pair("", "names none"), std::pair("case,patient\n", "names none"),
              std::pair("a,1\na,2\n", "listed twice"), std::pair("case,Patient Age\na,50\n", "no column of patients"),
              std::pair("case,Patient No,Subject ID\na,1,x\nb,2,x\n", "they disagree")}) {
            writeText(folder / "patients.csv", text);
            const Dataset dataset = readDataset(folder.path());
            VERIFY_HAS(dataset.faults.at(0).what(), "patients.csv");
            VERIFY_HAS(dataset.faults.at(0).what(), fault);
        }
    }

    void aLineThatNamesNoCaseStopsTrainingOnlyIfACaseHasNone() {
        const Scratch folder;
        addImages(folder / "imagesTr", {"a", "b"});
        addImages(folder / "labelsTr", {"a", "b"});
        writeText(folder / "patients.csv", "a,1\nbb,1\n");
        VERIFY_ERROR(splitForTraining(readDataset(folder.path()), {}), R"(lists "bb", which is no case)");
        QCOMPARE(splitForTraining(readDataset(folder.path()), 0).size(), 2U);
        writeText(folder / "patients.csv", "a,1\nbb,1\nb,2\n");
        QCOMPARE(splitForTraining(readDataset(folder.path()), {}).size(), 2U);
    }

    void aDatasetsOwnFilesSayNothingOfALabelAddedLater() {
        const Scratch folder;
        addImages(folder / "imagesTr", {"a"});
        addImages(folder / "labelsTr", {"a"});
        openStudy(folder.path())->setLabels({{"one", 1}, {"two", 2}, {"new", 3}});
        QCOMPARE(openStudy(folder.path())->absentIfEmpty("a"), (std::vector<LabelValue>{1, 2}));
    }

    void marksEffortAndDoubtComeBack() {
        const Scratch folder;
        addImages(folder.path(), {"a", "b"});
        for (int times = 0; times < 2; ++times) {
            const auto study = openStudy(folder.path());
            submit(*study, "b");
            study->markAbsent("b", 7, true);
            study->markAbsent("b", 8, times == 0);
            study->addEffort("b", {3, 1.5});
            study->setUncertainty("a", {0.25, 4});
            study->setLeastSureFirst(true);
        }
        const auto study = openStudy(folder.path());
        QCOMPARE(study->submitted().at(0).absentIfEmpty, std::vector<LabelValue>{7});
        QVERIFY(study->absentIfEmpty("a").empty() && study->info().leastSureFirst);
        QVERIFY((study->cases()[1].effort == Effort{6, 3}) && (study->cases()[0].uncertainty == Uncertainty{0.25, 4}));
    }
};

}  // namespace limn::io::split_test

LIMN_SUITE(limn::io::split_test, SplitTest)
#include "SplitTest.moc"
