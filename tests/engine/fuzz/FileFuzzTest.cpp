#include <functional>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/fuzz/Fuzz.h"
#include "tests/engine/io/SomeSeries.h"

namespace limn::io::file_fuzz_test {

using namespace limn::test;
using namespace std::string_literals;

/// A reader may accept a damaged file, or throw an Error that names it.
class FileFuzzTest : public QObject {
    Q_OBJECT

    /// Keeps every length, so that DCMTK mostly accepts the file, and the values reach Limn's own code.
    static std::string withOtherValues(std::string bytes, std::mt19937& random) {
        static const std::string letters = "0199-.e\\ \0\1\xff"s;
        for (auto left = 1 + random() % 6; left > 0; --left) {
            std::size_t at = random() % bytes.size();
            if (random() % 4 > 0) at = std::min(bytes.find_first_of("0123456789\1\2\3", at), bytes.size() - 1);
            bytes[at] = letters[random() % letters.size()];
        }
        return bytes;
    }

    static void fuzz(const fs::path& file, const std::function<void()>& read, decltype(&damaged) damage = damaged) {
        const std::string sound = contentOf(file);
        const auto accepts = [&](const std::string& bytes) {
            writeText(file, bytes);
            try {
                read();
                return true;
            } catch (const Error& failure) {
                const std::string message = failure.what();
                if (message.find(file.parent_path().string()) == std::string::npos)
                    throw std::logic_error("This names no file: " + message);
                if (message.find(somePatient) != std::string::npos)
                    throw std::logic_error("This names the patient: " + message);
                return false;
            }
        };
        fuzzBytes(file.filename(), sound, accepts, damage);
        writeText(file, sound);
    }

    static Segmentation overlapping(const Grid& grid = someGrid()) {
        Segmentation segmentation = segmentsOf(someLabels(), {{"liver", 1, {1, 2, 3}}, {"left kidney", 2, {4, 5, 6}}});
        segmentation.segments.push_back({"lesion", 1, {}, spansOf(Box{{1, 1, 1}, {4, 4, 4}}, segmentation.grid)});
        segmentation.grid = grid;
        return segmentation;
    }

private slots:
    void volumes() {
        const Scratch folder;
        Image image = someImage(1, 2);
        image.unmeasured = {{3, 1, 4}, {9, 0, 7}};
        image.acquiredSlices = {{0, 0, 1}, {4, 2, 4}};
        for (const char* name : {"a.nii", "a.nii.gz", "a.nrrd", "a.nhdr", "a.mha", "a.mhd"}) {
            writeImage(folder / name, image);
            fuzz(folder / name, [&] { std::ignore = readImage(folder / name); });
        }
        std::string mgh(284 + 8, '\0');
        for (const auto& [at, value] : {std::pair{3, 1}, {7, 2}, {11, 2}, {15, 2}, {19, 1}})
            mgh[at] = static_cast<char>(value);
        writeText(folder / "a.mgh", mgh);
        fuzz(folder / "a.mgh", [&] { std::ignore = readImage(folder / "a.mgh"); });
    }

    void segmentations() {
        const Scratch folder;
        for (const char* name : {"a.seg.nrrd", "b.nii"}) {
            writeSegmentation(folder / name, overlapping(), someImage(),
                              {.overlap = name[0] == 'a' ? Overlap::Keep : Overlap::Smaller});
            fuzz(folder / name, [&] { std::ignore = importSegmentation(folder / name, someImage(), {{"Liver", 4}}); });
        }
    }

    void dicomSegmentations() {
        const Scratch folder;
        const fs::path series = folder / "series";
        writeSomeSeries(series);
        const Image image = readImage(series);
        const Image coronal{.grid = {.size = {9, 16, 12}, .direction = {1, 0, 0, 0, 0, 1, 0, 1, 0}}};
        for (const fs::path& file : {folder / "a.dcm", folder / "a.rtstruct.dcm"}) {
            writeSegmentation(file, overlapping(image.grid), image, {.imageFile = series});
            const auto read = [&] {
                std::ignore = importSegmentation(file, image, {{"Liver", 4}}, {.imageFile = series});
                std::ignore = importSegmentation(file, coronal, {});
                std::ignore = readSegmentation(file, nullptr);
            };
            fuzz(file, read);
            // Another program's file is placed by the source's slices.
            std::string foreign = contentOf(file);
            for (std::size_t at = 0; (at = foreign.find("Limn", at)) != std::string::npos;) foreign[at] = 'H';
            writeText(file, foreign);
            fuzz(file, read, withOtherValues);
        }
    }

    void dicomSidecars() {
        const Scratch folder;
        writeSomeSeries(folder / "series");
        fs::create_directory(folder / "study");
        const std::string id = DicomScan(folder / "series").addToStudy(1, folder / "study");
        const fs::path volume = folder / "study" / (id + ".nii.gz");
        fuzz(folder / "study" / (id + ".dicom.json"), [&] {
            const Image image = readImage(volume);
            QVERIFY(!image.storedWindow || std::isnormal(image.storedWindow->front()));
            for (const fs::path& file : {folder / "study/a.dcm", folder / "study/a.rtstruct.dcm"}) {
                fs::remove(file);
                writeSegmentation(file, overlapping(image.grid), image, {.imageFile = volume});
                std::ignore = importSegmentation(file, image, {}, {.imageFile = volume});
            }
        });
    }

    void tables() {
        const Scratch folder;
        for (const char* name : {"a.txt", "a.ctbl"}) writeSegmentation(folder / name, overlapping(), someImage());
        writeText(folder / "a.csv",
                  "LabelValue,Name,Color_R,Color_G,Color_B\n1,\x22liver, left\x22,1,2,3\n2,cyst,4,5,6\n");
        for (const char* name : {"a.txt", "a.ctbl", "a.csv"})
            fuzz(folder / name, [&] { std::ignore = readLabelTable(folder / name); });
    }

    void datasets_data();
    void datasets() {
        QFETCH(std::string, files);
        QFETCH(std::string, name);
        QFETCH(std::string, content);
        const Scratch folder;
        for (const QString& file : QString::fromStdString(files).split(' '))
            writeLabels(folder / file.toStdString(), someLabels(), someImage(), {}, "");
        writeText(folder / name, content);
        fuzz(folder / name, [&] {
            if (const auto faults = readDataset(folder.path()).faults; !faults.empty()) throw Error(faults.front());
        });
    }
};

void FileFuzzTest::datasets_data() {
    QTest::addColumn<std::string>("files");
    QTest::addColumn<std::string>("name");
    QTest::addColumn<std::string>("content");
    const std::string nnUnet = "imagesTr/a_0000.nii imagesTr/a_0001.nii labelsTr/a.nii";
    QTest::newRow("Decathlon")
        << "a.nii b.nii l/a.nii"s << "dataset.json"s
        << R"({"modality": {"0": "CT"}, "labels": {"1": "a", "2": "b"}, "training": [{"image": ["a.nii"], "label": "l/a.nii"}], "test": ["b.nii"]})"s;
    QTest::newRow("nnU-Net")
        << nnUnet << "dataset.json"s
        << R"({"channel_names": {"0": "T2", "1": "ADC"}, "labels": {"a": [1, 2], "b": 2, "ignore": 3}})"s;
    QTest::newRow("splits") << nnUnet << "splits_final.json"s
                            << R"([{"train": ["a"], "val": []}, {"train": [], "val": ["a"]}])"s;
    QTest::newRow("datastore")
        << "a.nii labels/final/a.nii"s << "datastore_v2.json"s
        << R"({"objects": {"a": {"labels": {"final": {"info": {"label_info": [{"name": "a", "idx": 1}, {"name": "b", "idx": 2}]}}}}}})"s;
    QTest::newRow("patients") << "a.nii b.nii"s << "patients.csv"s << "case;patient\na;1\nb;\"2\"\n"s;
}

}  // namespace limn::io::file_fuzz_test

LIMN_SUITE(limn::io::file_fuzz_test, FileFuzzTest)
#include "FileFuzzTest.moc"
