#include <algorithm>
#include <cmath>
#include <future>
#include <limits>

#include "engine/core/platform/AtomicFile.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/ValueRange.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

namespace limn::io::volume_files_test {

using namespace limn::test;
using namespace std::string_literals;

class VolumeFilesTest : public QObject {
    Q_OBJECT

    static void addEndings() {
        QTest::addColumn<std::string>("ending");
        for (const char* ending : {".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".NII.GZ", ".Nhdr", ".MHD"})
            QTest::newRow(ending) << std::string(ending);
    }

    /// The file that holds the voxels: the only other one, if there is another.
    static fs::path dataOf(const fs::path& file) {
        for (const auto& entry : fs::directory_iterator(file.parent_path()))
            if (entry.path() != file) return entry.path();
        return file;
    }

private slots:
    void namesCases() {
        QCOMPARE(caseIdOf("a/ct.07.NII.gz"), "ct.07"s);
        QCOMPARE(caseIdOf("ct07.seg.nrrd"), "ct07"s);
        QVERIFY(isVolumeFile("x.MHA"));
        QVERIFY(!isVolumeFile("x.raw.gz"));
    }

    void keepsImagesAndLabels_data() { addEndings(); }
    void keepsImagesAndLabels() {
        QFETCH(std::string, ending);
        const Scratch folder;
        const fs::path file = folder / ("new folder/LIST 50%d 肝" + ending);
        for (const int channels : {1, 3}) {
            const Image image = someImage(1, channels);
            writeImage(file, image, "a note");
            const Image read = readImage(file);
            QVERIFY(read.grid.matches(image.grid));
            QCOMPARE(read.channels, channels);
            QVERIFY(read.voxels == image.voxels);
            QCOMPARE(read.min, std::ranges::min(image.voxels));
            QCOMPARE(read.max, std::ranges::max(image.voxels));
            QVERIFY(read.warnings.empty());
        }
        for (const unsigned largest : {255U, 32767U, 65535U}) {
            const LabelMap labels = someLabels(2, largest);
            writeLabels(file, labels, someImage());
            QVERIFY(readLabels(file, someImage()).voxels == labels.voxels);
        }
    }

    void keepsRunsOfEveryLength() {
        const Scratch folder;
        std::mt19937 random(1);
        for (const int width : {1, 2, 3, 5, 64, 257, 1000, 16384, 20000})
            for (const unsigned values : {256U, 65536U}) {
                LabelMap labels(Grid{.size = {width, 1 + 30000 / width, 5}});
                for (std::size_t at = 0; at < labels.voxels.size();) {
                    const auto value = static_cast<LabelValue>(random() % values);
                    const bool likeRowBefore = at >= static_cast<std::size_t>(width) && random() % 2 == 0;
                    for (auto left = random() % (2 << random() % 10); left > 0 && at < labels.voxels.size();
                         --left, ++at)
                        labels.voxels[at] = likeRowBefore ? labels.voxels[at - width] : value;
                }
                for (const char* name : {"l.nii.gz", "l.mha"}) {
                    writeLabels(folder / name, labels, {.grid = labels.grid});
                    QVERIFY(readLabelsAsStored(folder / name).voxels == labels.voxels);
                }
            }
    }

    void refusesEveryTruncation_data() { addEndings(); }
    void refusesEveryTruncation() {
        QFETCH(std::string, ending);
        const Scratch folder;
        const fs::path file = folder / ("cut" + ending);
        writeImage(file, someImage());
        const fs::path data = dataOf(file);
        const std::string whole = contentOf(data);
        for (std::size_t missing = 1; missing <= whole.size(); missing += 1 + missing / 40) {
            writeText(data, whole.substr(0, whole.size() - missing));
            VERIFY_ERROR(readImage(file), (folder / "cut").string());
        }
        fs::remove(data);
        VERIFY_ERROR(readImage(file), data == file ? "does not exist" : "is missing");
    }

    void noticesOneWrongBit() {
        for (const std::string& ending : {".nii.gz"s, ".nrrd"s, ".mha"s}) {
            const Scratch folder;
            const fs::path file = folder / ("bit" + ending);
            writeImage(file, someImage());
            const std::string whole = contentOf(file);
            for (std::size_t fromEnd = 20; fromEnd < 300; fromEnd += 9) {
                std::string damaged = whole;
                damaged[whole.size() - fromEnd] ^= 4;
                writeText(file, damaged);
                VERIFY_ERROR(readImage(file), "Copy it again");
            }
        }
    }

    void marksWhatIsNoNumber_data() { addEndings(); }
    void marksWhatIsNoNumber() {
        QFETCH(std::string, ending);
        const Scratch folder;
        for (const float bad : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
            Image image = someImage(1, 2);
            image.voxels[image.grid.voxelCount() + image.grid.offsetOf({3, 2, 1})] = bad;
            writeImage(folder / ("nan" + ending), image);
            const Image read = readImage(folder / ("nan" + ending));
            VERIFY_HAS(read.warnings.at(0), "1 NaN or infinite voxel(s)");
            QVERIFY(read.unmeasured == Spans{Span::of({3, 2, 1}, image.grid)});
            QCOMPARE(read.channel(1)[image.grid.offsetOf({3, 2, 1})], std::ranges::min(read.channel(1)));
            std::ranges::fill(image.voxels, bad);
            writeImage(folder / ("nan" + ending), image);
            VERIFY_ERROR(readImage(folder / ("nan" + ending)), "no number in it");
        }
    }

    void aRangeSeesAValueAtEveryPlace() {
        constexpr float largest = std::numeric_limits<float>::max();
        for (const float odd : {-largest, largest, HUGE_VALF, -HUGE_VALF, std::numeric_limits<float>::quiet_NaN()})
            for (std::size_t place = 0; place < 19; ++place) {
                std::vector<float> values(19, 5);
                values[place] = odd;
                ValueRange range;
                range.add(values);
                range.add(std::array{4.F, 6.F});
                QCOMPARE(range.finite, std::isfinite(odd));
                QVERIFY(!range.finite || (range.min == std::min(odd, 4.F) && range.max == std::max(odd, 6.F)));
            }
    }

    void refusesOtherFiles_data() { addEndings(); }
    void refusesOtherFiles() {
        QFETCH(std::string, ending);
        const Scratch folder;
        const fs::path file = folder / ("other" + ending);
        writeText(file, "<html>Please sign in</html>\n");
        VERIFY_ERROR(readImage(file), "is not a");
        writeText(file, std::string(128, '\0') + "DICM");
        VERIFY_ERROR(readImage(file), file.string());
    }

    void readsHandWrittenHeaders_data() {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("content");
        QTest::addColumn<int>("channels");
        const std::string big = "\0\1\0\2\0\3\1\0"s, interleaved = "\1\0\3\0\2\0\0\1"s, little = "\1\0\2\0\3\0\0\1"s;
        const std::string nrrd = "NRRD0004\ntype: short\nspace: RAS\nspace origin: (1,2,3)\n",
                          axes = "(2,0,0) (0,3,0) (0,0,4)";
        const std::string plain = nrrd + "dimension: 3\nsizes: 2 1 2\nspace directions: " + axes + "\n";
        const std::string raw = "encoding: raw\nendian: little\n";
        QTest::newRow("big-endian NRRD") << "a.nrrd"s << plain + "encoding: raw\nendian: big\n\n" + big << 1;
        QTest::newRow("text NRRD") << "a.nrrd"s << plain + "encoding: ascii\n\n1 2 3 256\n" << 1;
        QTest::newRow("byte skip") << "a.nrrd"s << plain + raw + "byte skip: 3\n\nabc" + little << 1;
        QTest::newRow("data at the end") << "a.nrrd"s << plain + raw + "byte skip: -1\n\nabcde" + little << 1;
        QTest::newRow("custom field") << "a.nrrd"s << plain + raw + "endian:=big\n\n" + little << 1;
        QTest::newRow("channels first")
            << "a.nrrd"s
            << nrrd + raw + "dimension: 4\nsizes: 2 2 1 1\nkinds: list domain domain domain\nspace directions: none " +
                   axes + "\n\n" + interleaved
            << 2;
        QTest::newRow("channels last")
            << "a.nrrd"s
            << nrrd + raw +
                   "dimension: 4\nsizes: 2 1 1 2\nkinds: domain domain domain list\nspace directions: " + axes +
                   " none\n\n" + little
            << 2;
        const std::string meta =
            "NDims = 3\r\nOffset = -1 -2 3\r\nElementSpacing = 2 3 4\r\nTransformMatrix = -1 0 0 0 -1 0 0 0 1\r\n";
        const std::string local = "ElementType = MET_SHORT\r\nElementDataFile = LOCAL\r\n";
        QTest::newRow("big-endian MetaImage")
            << "a.mha"s << meta + "DimSize = 2 1 2\r\nElementByteOrderMSB = True\r\n" + local + big << 1;
        QTest::newRow("vector MetaImage")
            << "a.mha"s << meta + "DimSize = 2 1 1\r\nElementNumberOfChannels = 2\r\n" + local + interleaved << 2;
    }
    void readsHandWrittenHeaders() {
        QFETCH(std::string, name);
        QFETCH(std::string, content);
        QFETCH(int, channels);
        const Scratch folder;
        writeText(folder / name, content);
        const Image image = readImage(folder / name);
        QCOMPARE(image.voxels, (std::vector<float>{1, 2, 3, 256}));
        QCOMPARE(image.channels, channels);
        const WorldPoint point = image.grid.pointAt({1, 1, 1});
        QCOMPARE((std::array{point.x, point.y, point.z}), (std::array<double, 3>{-3, -5, 7}));
    }

    void readsAFileForEachSlice() {
        const Scratch folder;
        writeText(folder / "a.mhd",
                  "NDims = 3\nDimSize = 2 1 2\nElementType = MET_UCHAR\nElementDataFile = LIST\n1.raw\n2.raw\n");
        writeText(folder / "a.nhdr",
                  "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 2\nencoding: raw\ndata file: %d.raw 1 2 1\n");
        writeText(folder / "1.raw", "\1\2");
        for (const char* name : {"a.mhd", "a.nhdr"}) {
            writeText(folder / "2.raw", "\3\4");
            QCOMPARE(readImage(folder / name).voxels, (std::vector<float>{1, 2, 3, 4}));
            writeText(folder / "2.raw", "\3");
            VERIFY_ERROR(readImage(folder / name), name);
            fs::remove(folder / "2.raw");
            VERIFY_ERROR(readImage(folder / name), name);
        }
    }

    void refusesHeadersThatClaimTooMuch() {
        const Scratch folder;
        for (const std::string& encoding : {"raw"s, "gzip"s, "ascii"s}) {
            writeText(folder / "a.nrrd",
                      "NRRD0004\ntype: double\ndimension: 3\nsizes: 2000 2000 2000\nendian: little\nencoding: " +
                          encoding + "\n\n1 2");
            VERIFY_ERROR(readImage(folder / "a.nrrd"), "claims 2000x2000x2000 voxels");
        }
        writeText(folder / "a.mha",
                  "NDims = 3\nDimSize = 30000 30000 30000\nElementType = MET_FLOAT\nElementDataFile = LOCAL\n12");
        VERIFY_ERROR(readImage(folder / "a.mha"), "The limits are");
    }

    void takesOnlyWholeNumbersAsLabels() {
        const Scratch folder;
        Image values = someImage();
        for (const float bad : {0.5F, -1.0F, 65536.0F, 2.9F, HUGE_VALF}) {
            std::ranges::fill(values.voxels, 3.0F);
            values.voxels[8] = bad;
            writeImage(folder / "l.nii", values);
            VERIFY_ERROR(readLabels(folder / "l.nii", values), "not a label map: voxel [1, 1, 0]");
        }
        values.voxels[8] = std::nextafter(2.0F, 0.0F);
        writeImage(folder / "l.nii", values);
        QCOMPARE(readLabels(folder / "l.nii", values).voxels[8], 2);
        writeImage(folder / "l.nii", someImage(1, 2));
        VERIFY_ERROR(readLabels(folder / "l.nii", values), "2 channels");
    }

    void reordersLabelsFromAllAxisOrders() {
        const Scratch folder;
        const LabelMap truth = someLabels(3, 999);
        const Grid& grid = truth.grid;
        std::array order{0, 1, 2};
        for (int variant = 0; variant < 48; ++variant) {
            if (variant % 8 == 0) std::ranges::next_permutation(order);
            Grid other;
            VoxelIndex corner;
            for (int axis = 0; axis < 3; ++axis) {
                const bool flip = ((variant >> axis) & 1) != 0;
                const int from = order[axis];
                other.size[axis] = grid.size[from];
                other.spacingMm[axis] = grid.spacingMm[from];
                corner[from] = flip ? grid.size[from] - 1 : 0;
                for (int row = 0; row < 3; ++row)
                    other.direction[row * 3 + axis] = grid.direction[row * 3 + from] * (flip ? -1 : 1);
            }
            other.origin = grid.pointAt(corner);
            LabelMap stored(other);
            for (std::size_t n = 0; n < stored.voxels.size(); ++n)
                stored.voxels[n] = truth.at(grid.voxelAt(other.pointAt(other.voxelOf(n))).value_or(VoxelIndex{}));
            writeLabels(folder / "l.nii", stored, {.grid = other});
            QVERIFY(readLabels(folder / "l.nii", someImage()).voxels == truth.voxels);
            const Flattened imported = importSegmentation(folder / "l.nii", someImage(), {});
            QVERIFY(imported.mask.voxels == truth.voxels && imported.notes.empty());
        }
    }

    void refusesALabelOnAnotherGrid() {
        const Scratch folder;
        writeLabels(folder / "l.nii", someLabels(), someImage());
        Image shifted = someImage();
        shifted.grid.origin.z += 1;
        VERIFY_ERROR(readLabels(folder / "l.nii", shifted),
                     "label has 7x6x5 voxels of 0.5x1.25x3 mm from (10, -20, 30.5)");
        VERIFY_ERROR(readLabels(folder / "l.nii", shifted),
                     "image has 7x6x5 voxels of 0.5x1.25x3 mm from (10, -20, 31.5)");
        VERIFY_ERROR(writeLabels(folder / "l.nii", someLabels(), shifted), "another grid");
    }

    void keepsTheOldFileOnAFullDisk_data() { addEndings(); }
    void keepsTheOldFileOnAFullDisk() {
        QFETCH(std::string, ending);
        const Scratch folder;
        const fs::path file = folder / ("l" + ending);
        writeLabels(file, someLabels(), someImage());
        const auto before = snapshotOf(folder.path());
        VERIFY_HAS(errorOf([&] {
                       const FullDisk full(400);
                       writeLabels(file, someLabels(2, 65535), someImage());
                   }),
                   file.string() + ": cannot be written");
        QVERIFY(snapshotOf(folder.path()) == before);
    }

    void leavesNothingWhenAWriterGivesUp() {
        const Scratch folder;
        const auto giveUp = [](const fs::path& temporary) {
            writeText(temporary, "half");
            throw Error("gave up");
        };
        VERIFY_ERROR(writeAtomically(folder / "file", giveUp), "gave up");
        QVERIFY(fs::is_empty(folder.path()));
    }

    void knowsWhatAWriteWouldReplace() {
        const Scratch folder;
        writeImage(folder / "ct.mhd", someImage());
        fs::rename(folder / "ct.mhd", folder / "renamed.mhd");
        fs::create_directory_symlink(folder.path(), folder / "link");
        QVERIFY(wouldOverwrite(folder / "link/renamed.mhd", folder / "renamed.mhd"));
        QVERIFY(wouldOverwrite(folder / "ct.mhd", folder / "renamed.mhd"));
        QVERIFY(!wouldOverwrite(folder / "ct.nhdr", folder / "renamed.mhd"));
    }

    void worksOnManyThreads() {
        const Scratch folder;
        std::vector<std::future<bool>> threads;
        for (const char* name : {"a.nii.gz", "b.nrrd", "c.nrrd", "d.mha", "e.mha"})
            threads.push_back(std::async(std::launch::async, [file = folder / name] {
                const Image image = someImage(file.filename().string().front());
                writeImage(file, image);
                bool same = true;
                for (int n = 0; n < 50; ++n) same = same && readImage(file).voxels == image.voxels;
                return same;
            }));
        for (auto& thread : threads) QVERIFY(thread.get());
    }
};

}  // namespace limn::io::volume_files_test

LIMN_SUITE(limn::io::volume_files_test, VolumeFilesTest)
#include "VolumeFilesTest.moc"
