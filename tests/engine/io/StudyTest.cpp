#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <format>

#include "engine/io/convert/Export.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/store/Database.h"
#include "engine/io/store/Encoding.h"
#include "engine/io/study/FolderStudy.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/io/SomeSeries.h"

namespace limn::io::study_test {

using namespace limn::test;
using namespace std::string_literals;

Edit someEdit(unsigned seed) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned end) { return static_cast<LabelValue>(random() % end); };
    Edit edit{.joinsPrevious = below(2) == 1, .origin = static_cast<Edit::Origin>(seed % 3)};
    for (std::uint64_t row = below(5); row < 30; row += 1 + below(5))
        edit.runs.push_back(
            {row * 7 + below(3), 1U + below(4), below(65536), below(65536), below(2) == 1, below(2) == 1});
    for (auto* prompts : {&edit.promptsAdded, &edit.promptsRemoved})
        for (int n = below(3); n > 0; --n)
            prompts->push_back({static_cast<PromptKind>(below(4)),
                                below(65536),
                                below(2) == 1,
                                {{below(7), -1, 300}},
                                static_cast<PromptId>(random())});
    return edit;
}

/// A study of the cases a, b, c...
struct Folder : Scratch {
    explicit Folder(int cases = 2) {
        for (int n = 0; n < cases; ++n) writeImage(path() / std::format("{:c}.nii.gz", 'a' + n), someImage(1 + 10 * n));
    }
    [[nodiscard]] fs::path label(const std::string& id) const { return path() / "labels/final" / (id + ".nii.gz"); }
    void putLabel(const std::string& id, unsigned seed) const { writeLabels(label(id), someLabels(seed), someImage()); }
    [[nodiscard]] std::unique_ptr<Study> open() const { return openStudy(path()); }
};

template <class Work>
pid_t inAnotherProcess(const Work& work) {
    const pid_t child = fork();
    if (child != 0) return child;
    try {
        _exit(work() ? 0 : 1);
    } catch (...) {
        _exit(2);
    }
}

/// Permissions do not bind root.
bool giveUpRoot() {
    constexpr uid_t nobody = 65534;
    return geteuid() != 0 || setuid(nobody) == 0;
}

int statusOf(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

class StudyTest : public QObject {
    Q_OBJECT

private slots:
    void encodesEditsAndNoticesDamage() {
        for (unsigned seed = 0; seed < 200; ++seed) {
            Blob bytes = encodeEdit(someEdit(seed));
            QVERIFY(decodeEdit(bytes, someGrid()) == someEdit(seed));
            QVERIFY(!decodeEdit(bytes, {.size = {2, 2, 2}}));
            bytes.resize(seed % bytes.size());
            QVERIFY(!decodeEdit(bytes, someGrid()));
        }
        QVERIFY(!decodeMask(encodeMask(someLabels()), {.size = {7, 6, 6}}));
        QCOMPARE(encodeMask(LabelMap({.size = {100, 100, 100}})), (Blob{0, 0xc0, 0x84, 0x3d}));
    }

    void encodesLayersAndWhatAnEditDerives() {
        const SpansByLabel overlapping{{4, {{0, 1, 3}, {5, 0, 7}}}, {300, {{5, 2, 4}}}};
        const Flattened decoded = decodeMask(encodeMask(someLabels(), overlapping), someGrid()).value();
        QVERIFY(decoded.mask.voxels == someLabels().voxels && decoded.overlapping == overlapping);
        const Edit edit{.runs = {{2, 4, 0, 4}, {3, 2, 300, 0}},
                        .derivedFrom = {{4, ~std::uint64_t{7}}},
                        .contours = {{300, {{{{{0.1, -2, 3e5}, {4, 5, 6}}}, true}, 99}}}};
        QVERIFY(decodeEdit(encodeEdit(edit), someGrid()) == edit);
    }

    void keepsCorrectionsAndNewScores() {
        const Folder folder;
        const Corrections corrections{{1, {3, 1000, true}}, {300, {500, 1000, false}}};
        const CaseScore score{.id = "b", .truth = "t", .accepted = {{1, 0.5}}};
        {
            const auto study = folder.open();
            const StoredCase loaded = study->load("a");
            study->setProposer("a", "version 2");
            study->promiseSubmit("a", {"me", 1, "version 2", corrections});
            QCOMPARE(study->submit("a", LayeredMask(loaded.base), loaded.image).accepted, std::vector<LabelValue>{1});
            study->promiseSubmit("a", {"me", 2, "version 2"});
            study->withdrawPromise("a");
            study->putVersions({{.id = 2, .file = "v2", .rescored = {score}}});
        }
        fs::rename(folder / "a.nii.gz", folder / "z.nii.gz");
        const auto study = folder.open();
        QVERIFY(study->summary("z").submission->corrections == corrections && study->proposerOf("z") == "version 2");
        QCOMPARE(study->submitted().at(0).accepted, std::vector<LabelValue>{1});
        QVERIFY(study->versions().at(0).rescored.at(0).accepted == score.accepted);
    }

    void noticesEveryFlippedBitOfAnEdit() {
        const Folder folder;
        const auto study = folder.open();
        for (unsigned n = 0; n < 3; ++n) study->record("a", n, someEdit(n));
        Database store(folder / ".limn/study.sqlite", Database::Access::Write);
        store.runScript("PRAGMA synchronous = OFF");
        for (std::size_t at = 0; at < encodeEdit(someEdit(1)).size(); ++at) {
            Blob bytes = encodeEdit(someEdit(1));
            bytes[at] ^= 1U << at % 8;
            store.run("UPDATE edits SET runs = ? WHERE position = 1", bytes);
            const StoredCase loaded = study->load("a");
            QVERIFY(loaded.edits == (std::vector{someEdit(0), Edit(), someEdit(2)}));
            VERIFY_HAS(loaded.image.warnings.at(0), "Edit 2 of 3");
        }
    }

    void bringsBackEditsLabelsAndVersions() {
        const Folder folder;
        const LabelScheme labels{{"l'; DROP TABLE labels; -- 肝", 65535, {1, 2, 255}, true, "SCT^10200004^Liver"},
                                 {"b", 1}};
        {
            const auto study = folder.open();
            study->setLabels(labels);
            QVERIFY(study->load("a").edits.empty());
            for (unsigned n = 0; n < 4; ++n) study->record("a", n, someEdit(n));
            study->record("a", 2, someEdit(9));
            study->setApplied("a", 1);
            VERIFY_ERROR(study->record("a", 4, someEdit(0)), "fewer than 4");
            VERIFY_ERROR(study->setApplied("b", 1), "fewer than 1");
            VERIFY_ERROR(study->record("z", 0, someEdit(0)), "no case \"z\"");
            for (const int id : {1, 2}) {
                const fs::path file = study->versionFolder() / std::to_string(id);
                writeText(file, "weights");
                study->putVersions({{id, file, 70, 0.5, true}});
            }
            study->removeVersion(1);
        }
        const Scratch elsewhere;
        fs::rename(folder.path(), elsewhere / "moved");
        const auto study = openStudy(elsewhere / "moved");
        const StoredCase loaded = study->load("a");
        QVERIFY(loaded.edits == (std::vector{someEdit(0), someEdit(1), someEdit(9)}));
        QCOMPARE(loaded.applied, 1U);
        QVERIFY(study->cases()[0].state == CaseState::InProgress && study->cases()[1].state == CaseState::New);
        QVERIFY(study->labels() == labels);
        QVERIFY(readDataset(elsewhere / "moved").labels == labels);
        QCOMPARE(study->versions().size(), 1U);
        QCOMPARE(contentOf(study->versions()[0].file), "weights"s);
        QVERIFY(study->versions()[0].dice == 0.5);
        QVERIFY(!fs::exists(study->versionFolder() / "1"));
    }

    void keepsTheBaseThroughASubmit() {
        const Folder folder;
        folder.putLabel("a", 1);
        const auto study = folder.open();
        const auto edited = [&] { return study->cases()[0].editedSinceSubmit; };
        const Image image = study->load("a").image;
        study->record("a", 0, someEdit(0));
        QVERIFY(edited());
        study->submit("a", LayeredMask(someLabels(2)), image);
        QVERIFY(!edited());
        QVERIFY(readLabels(folder.label("a"), image).voxels == someLabels(2).voxels);
        const StoredCase loaded = folder.open()->load("a");
        QVERIFY(loaded.base.voxels == someLabels(1).voxels);
        QVERIFY(loaded.image.warnings.empty());
        study->setApplied("a", 0);
        QVERIFY(edited());
        study->setApplied("a", 1);
        QVERIFY(!edited());
        study->record("a", 0, someEdit(1));
        QVERIFY(edited());
    }

    void losesNeitherSideOfAnOutsideChange() {
        const Folder folder;
        folder.putLabel("a", 1);
        const auto study = folder.open();
        const StoredCase opened = study->load("a");
        const Image& image = opened.image;
        folder.putLabel("a", 2);
        study->record("a", 0, someEdit(0));
        StoredCase loaded = study->load("a");
        QVERIFY(loaded.base.voxels == someLabels(1).voxels);
        VERIFY_HAS(loaded.image.warnings.at(0), "unsubmitted draft");
        study->submit("a", LayeredMask(someLabels(3)), image);
        QVERIFY(readLabels(volumesIn(folder / ".limn/replaced").at(0), image).voxels == someLabels(2).voxels);

        folder.putLabel("a", 4);
        loaded = study->load("a");
        QVERIFY(loaded.base.voxels == someLabels(4).voxels && loaded.edits.empty());
        VERIFY_HAS(loaded.image.warnings.at(0), "That label is shown");
    }

    void aLabelInTwoFormatsIsAFaultUnlessItsSubmitIsUnfinished() {
        const Folder folder;
        {
            const auto study = folder.open();
            study->record("a", 0, someEdit(0));
            study->promiseSubmit("a", {"someone", 77});
        }
        for (const std::string id : {"a", "b"}) {
            folder.putLabel(id, 2);
            saveLabels(folder / "labels/final" / (id + ".seg.nrrd"), LayeredMask(someLabels(3)), {{"x", 1}, {"y", 2}},
                       someImage());
        }
        const std::vector<std::string> notices = folder.open()->review({}).notices;
        const auto names = [&](const char* file) {
            return std::ranges::any_of(notices,
                                       [&](const std::string& one) { return one.find(file) != std::string::npos; });
        };
        QVERIFY(names("b.seg.nrrd: labels the same case") && !names("a.seg.nrrd: labels the same case"));
    }

    void aPromiseHoldsOnlyForTheVeryCaseThatWasSubmitted() {
        const Folder folder(4);
        const Submission made{"someone", 77, "version 2"};
        {
            const auto study = folder.open();
            for (const char* id : {"a", "b", "c", "d"}) {
                study->record(id, 0, someEdit(0));
                study->promiseSubmit(id, made);
            }
            study->record("b", 1, someEdit(1));
            study->setApplied("c", 0);
        }
        folder.putLabel("a", 2);  // As if the kill had come between the label and the store.
        writeImage(folder / "d.nii.gz", someImage(2));
        const auto study = folder.open();
        QVERIFY(study->promised() == (std::vector{"a"s, "d"s}) && study->summary("d").state == CaseState::Done);
        QVERIFY(!study->load("d").promised && study->summary("d").state == CaseState::New);
        const StoredCase loaded = study->load("a");
        QVERIFY(loaded.promised && loaded.image.warnings.empty() && loaded.applied == 1);
        study->submit("a", LayeredMask(someLabels(2)), loaded.image);
        QVERIFY(study->promised().empty() && study->summary("a").submission == made);
    }

    void bringsBackTheViewAndTheLastCase() {
        const Folder folder;
        const std::string view = "{\"slice\": 3}\0'"s;
        folder.open()->setView("a", view);
        folder.open()->setLastCase("b");
        const auto study = folder.open();
        QVERIFY(study->info().view == view && study->info().viewCase == "a" && study->lastCase() == "b");
    }

    void saysAtOnceWhenAFolderTurnsReadOnly() {
        const Folder folder;
        fs::permissions(folder.path(), fs::perms::all);
        QCOMPARE(statusOf(inAnotherProcess([&] {
                     if (!giveUpRoot()) return false;
                     const auto study = folder.open();
                     study->submit("a", LayeredMask(someLabels()), someImage());
                     return std::ranges::all_of(
                         std::array{".limn", ".limn/study.sqlite", "labels/final"}, [&](auto name) {
                             study->requireWritable();
                             fs::permissions(folder / name, fs::perms::owner_write, fs::perm_options::remove);
                             const std::string error = errorOf([&] { study->requireWritable(); });
                             fs::permissions(folder / name, fs::perms::owner_write, fs::perm_options::add);
                             return error.find(name + ": cannot be written"s) != std::string::npos;
                         });
                 })),
                 0);
    }

    void setsEditsAsideWhileTheImageIsAnother() {
        const Folder folder;
        folder.open()->record("a", 0, someEdit(0));
        Image moved = someImage(), retouched = someImage();
        moved.grid.origin.x += 1;
        retouched.voxels.back() += 1;
        for (const Image& other : {moved, retouched}) {
            writeImage(folder / "a.nii.gz", other);
            const auto study = folder.open();
            const StoredCase loaded = study->load("a");
            QVERIFY(loaded.edits.empty());
            VERIFY_HAS(loaded.image.warnings.at(0), "image has changed");
            study->record("a", 0, someEdit(1));
        }
        fs::remove(folder / "a.nii.gz");
        writeImage(folder / "a.nii", someImage());
        QVERIFY(folder.open()->load("a").edits == std::vector{someEdit(0)});
    }

    void fixesTheSplitForGood() {
        const Folder folder(14);
        for (const char* id : {"k", "l", "m", "n"}) folder.putLabel(id, 1);
        for (char id = 'a'; id <= 'j'; ++id)
            folder.open()->submit({id}, LayeredMask(someLabels()), someImage(1 + 10 * (id - 'a')));
        fs::remove(folder.label("k"));
        const auto study = folder.open();
        QVERIFY(study->submit("n", LayeredMask(someLabels()), study->load("n").image).validation);
        std::string heldOut;
        for (const TrainingCase& item : study->submitted()) heldOut += item.validation ? item.id : "";
        QCOMPARE(heldOut, "ejn"s);
    }

    void neverWritesADecathlonsOwnLabels() {
        const Scratch folder;
        writeImage(folder / "imagesTr/a.mhd", someImage());
        writeLabels(folder / "labelsTr/a.nii", someLabels(1), someImage());
        const auto before = snapshotOf(folder / "labelsTr");
        const auto study = openStudy(folder.path());
        QVERIFY(study->cases()[0].state == CaseState::Done);
        QVERIFY(study->load("a").base.voxels == someLabels(1).voxels);
        study->submit("a", LayeredMask(someLabels(2)), someImage());
        QVERIFY(snapshotOf(folder / "labelsTr") == before);
        QCOMPARE(readDataset(folder.path()).cases[0].label, folder / "labels/final/a.mha");
        QVERIFY(openStudy(folder.path())->load("a").base.voxels == someLabels(2).voxels);
    }

    void listsAPairOfFoldersUnlessTheTopLevelHasVolumes() {
        const Scratch folder;
        for (const char* name : {"Images/a.nii.gz", "Images/b.nrrd"}) writeImage(folder / name, someImage());
        for (const char* name : {"labels/a.mha", "labels/z.nii"}) writeLabels(folder / name, someLabels(), someImage());
        const Dataset pair = readDataset(folder.path());
        QCOMPARE(pair.cases.size(), 2U);
        QVERIFY(pair.cases[0].label == folder / "labels/a.mha" && pair.cases[1].label.empty());
        QCOMPARE(pair.faults.size(), 1U);
        writeImage(folder / "c.nii", someImage());
        QVERIFY(readDataset(folder.path()).cases.front().id == "c");
    }

    void refusesToOverwriteAnyCasesFiles() {
        const Scratch folder;
        for (const char* name : {"imagesTr/a.nii", "imagesTs/b.nii"}) writeImage(folder / name, someImage());
        for (const char* name : {"labelsTr/a.nii", "labels/final/a.nii", "export.nii"})
            writeLabels(folder / name, someLabels(), someImage());
        fs::create_directory_symlink(folder / "imagesTs", folder / "link");
        const auto study = openStudy(folder.path());
        study->submit("b", LayeredMask(someLabels()), study->load("b").image);
        for (const char* name : {"imagesTr/a.nii", "imagesTs/b.nii", "link/b.nii", "labelsTr/a.nii",
                                 "labels/final/a.nii", "labels/final/b.nii"})
            VERIFY_ERROR(study->refuseToOverwrite(folder / name), "of the case");
        for (const char* name : {"export.nii", "new/b.nii"})
            VERIFY_ERROR(study->refuseToOverwrite(folder / name), "no error");
    }

    void keepsACasesIdWhenANamesakeArrives() {
        const Folder folder(1);
        folder.open()->submit("a", LayeredMask(someLabels(1)), someImage());
        writeImage(folder / "a.mha", someImage(2));
        folder.open()->submit("a.mha", LayeredMask(someLabels(2)), someImage(2));
        const auto study = folder.open();
        QVERIFY(study->load("a").image.voxels == someImage(1).voxels);
        QVERIFY(study->load("a").base.voxels == someLabels(1).voxels);
        QVERIFY(study->load("a.mha").base.voxels == someLabels(2).voxels);
    }

    void createsNothingWhereThereIsNoStudy() {
        const Scratch folder;
        VERIFY_ERROR(openStudy(folder / "absent"), "does not exist");
        VERIFY_ERROR(openStudy(folder.path()), "holds no volumes");
        QVERIFY(fs::is_empty(folder.path()));
    }

    void leavesANewerOrDamagedStoreUntouched() {
        const Folder folder;
        folder.open().reset();
        const fs::path store = folder / ".limn/study.sqlite";
        Database(store, Database::Access::Write).runScript("PRAGMA user_version = 3");
        fs::remove(folder / ".limn/lock");
        auto before = snapshotOf(folder.path());
        VERIFY_ERROR(folder.open(), "newer Limn");
        QVERIFY(snapshotOf(folder.path()) == before);
        writeText(store, std::string(5000, 'x'));
        before = snapshotOf(folder.path());
        VERIFY_ERROR(folder.open(), "is damaged");
        QVERIFY(snapshotOf(folder.path()) == before);
    }

    void keepsItsLockWhileItsFolderIsSearchedForDicom() {
        const Folder folder;
        folder.open().reset();
        const fs::path file = folder / ".limn/study.sqlite";
        Database store(file, Database::Access::Write);
        store.transaction([&] {
            QVERIFY(!holdsDicom(folder.path()) && DicomScan(folder.path()).list().series.empty());
            QCOMPARE(statusOf(inAnotherProcess([&] {
                         struct flock lock{};
                         lock.l_type = F_WRLCK;
                         return fcntl(open(file.c_str(), O_RDWR), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
                     })),
                     0);
        });
    }

    void keepsAPatientsNameToTheSidecarAndToDicom() {
        const Scratch series, folder;
        writeSomeSeries(series.path());
        fs::create_directory(folder / "study");
        const std::string id = DicomScan(series.path()).addToStudy(1, folder / "study");
        const auto study = openStudy(folder / "study");
        const StoredCase loaded = study->load(id);
        LabelMap mask = someLabels();
        mask.grid = loaded.image.grid;
        study->setLabels({{"liver", 1}, {"spleen", 2}});
        study->record(id, 0, someEdit(1));
        study->submit(id, LayeredMask(mask), loaded.image);
        // Read straight from DICOM, an image has the name with it.
        const Image direct = readImage(series.path());
        writeImage(folder / "image.nii", direct);
        for (const char* name : {"l.nii", "l.mha", "l.seg.nrrd", "l.stl", "l.dcm", "l.rtstruct.dcm"})
            exportSegmentation(folder / name, mask, study->labels(), direct, series.path());
        std::ignore = exportDataset(readDataset(folder / "study"), Layout::MonaiLabel, folder / "out", [](double) {});

        std::vector<std::string> naming;
        for (const auto& [file, content] : snapshotOf(folder.path()))
            if ((file.string() + content).find("Nobodyknows") != std::string::npos) naming.push_back(file.filename());
        QCOMPARE(naming, (std::vector{"l.dcm"s, "l.rtstruct.dcm"s, id + ".dicom.json"}));
    }

    void knowsARenamedSeriesPatient() {
        const Scratch series, folder;
        writeSomeSeries(series.path());
        const std::string id = DicomScan(series.path()).addToStudy(1, folder.path());
        openStudy(folder.path())->setFlag(id, true);
        fs::copy_file(folder / (id + ".dicom.json"), folder / "sibling.dicom.json");
        writeImage(folder / "sibling.nii", someImage());
        fs::rename(folder / (id + ".nii.gz"), folder / "renamed.nii.gz");
        QVERIFY(openStudy(folder.path())->summary("renamed").flagged);
        const Dataset dataset = readDataset(folder.path());
        QCOMPARE(dataset.cases.at(0).patient, dataset.cases.at(1).patient);
    }

    void changesNothingOnAFullDisk() {
        const Folder folder;
        const auto study = folder.open();
        study->record("a", 0, someEdit(0));
        std::string recording, submitting;
        {
            const FullDisk full(100);
            recording = errorOf([&] { study->record("a", 0, someEdit(1)); });
            submitting = errorOf([&] { study->promiseSubmit("a", {}); });
        }
        VERIFY_HAS(recording, "disk has room");
        VERIFY_HAS(submitting, "disk has room");
        QVERIFY(study->submitted().empty() && !fs::exists(folder.label("a")));
        study->record("a", 1, someEdit(2));
        QVERIFY(folder.open()->load("a").edits == (std::vector{someEdit(0), someEdit(2)}));
    }

    void keepsOthersOutAndSurvivesKills() {
        const Folder folder;
        for (unsigned round = 1; round <= 8; ++round) {
            std::array<int, 2> acknowledgements{};
            QCOMPARE(pipe(acknowledgements.data()), 0);
            const pid_t writer = inAnotherProcess([&] {
                const auto study = folder.open();
                for (auto n = static_cast<unsigned>(study->load("a").applied);; ++n) {
                    study->record("a", n, someEdit(n));
                    if (write(acknowledgements[1], &n, sizeof n) < 0) return false;
                    if (n % 3 == 0) study->submit("a", LayeredMask(someLabels(n)), someImage());
                }
            });
            close(acknowledgements[1]);
            unsigned last = 0;
            bool acknowledged = true;
            for (unsigned n = 0; n < round; ++n)
                acknowledged = acknowledged && read(acknowledgements[0], &last, sizeof last) > 0;
            const std::string refusal = round == 1 ? errorOf([&] { folder.open().reset(); }) : "already open";
            kill(writer, SIGKILL);
            statusOf(writer);
            while (read(acknowledgements[0], &last, sizeof last) > 0) acknowledged = true;
            close(acknowledgements[0]);
            QVERIFY(acknowledged);
            VERIFY_HAS(refusal, "already open");

            const auto study = folder.open();
            const StoredCase loaded = study->load("a");
            QVERIFY(loaded.applied > last);
            for (unsigned n = 0; n < loaded.applied; ++n) QVERIFY(loaded.edits.at(n) == someEdit(n));
            for (const TrainingCase& item : study->submitted())
                QVERIFY(readLabels(item.label, loaded.image).grid.matches(someGrid()));
        }
    }

    void keepsAReadOnlyStudysStateAmongTheUsersData() {
        const Folder folder;
        const Scratch data;
        folder.open()->record("a", 0, someEdit(0));
        fs::permissions(data.path(), fs::perms::all);
        const auto before = snapshotOf(folder.path());
        for (const fs::path& path : {folder.path(), folder / ".limn"})
            fs::permissions(path, static_cast<fs::perms>(0555));
        const int status = statusOf(inAnotherProcess([&] {
            if (!giveUpRoot()) return false;
            setenv("XDG_DATA_HOME", data.path().c_str(), 1);
            folder.open()->record("a", 1, someEdit(1));
            folder.open()->submit("a", LayeredMask(someLabels()), someImage());
            return folder.open()->load("a").edits == std::vector{someEdit(0), someEdit(1)} &&
                   readDataset(folder.path()).cases[0].label.string().starts_with(data.path().string());
        }));
        for (const fs::path& path : {folder.path(), folder / ".limn"}) fs::permissions(path, fs::perms::owner_all);
        QCOMPARE(status, 0);
        QVERIFY(snapshotOf(folder.path()) == before);
    }
};

}  // namespace limn::io::study_test

LIMN_SUITE(limn::io::study_test, StudyTest)
#include "StudyTest.moc"
