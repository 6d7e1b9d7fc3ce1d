#include <QLabel>
#include <QPointer>
#include <QPushButton>
#include <QThread>
#include <QTreeWidget>
#include <latch>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/study/SeriesImport.h"
#include "tests/engine/io/Scratch.h"
#include "tests/ui/Rig.h"
#include "ui/import/SeriesPicker.h"

namespace limn::ui::series_picker_test {

namespace fs = std::filesystem;

struct Picking {
    Picking(const ScanSeries& scan, const fs::path& folder, const fs::path& study)
        : dialog(new SeriesPicker(nullptr, scan, folder, study)) {
        dialog->added.connect([this](const std::vector<std::string>& ids) { cases = ids; });
        dialog->show();
    }
    ~Picking() { delete dialog.data(); }
    Picking(const Picking&) = delete;
    Picking& operator=(const Picking&) = delete;

    [[nodiscard]] QString said(const char* name) const { return dialog->findChild<QLabel*>(name)->text(); }
    [[nodiscard]] QTreeWidget* tree() const { return dialog->findChild<QTreeWidget*>(); }
    [[nodiscard]] QTreeWidgetItem* row(int heading, int index) const {
        return tree()->topLevelItem(heading)->child(index);
    }
    void click(const char* name) const { QTest::mouseClick(dialog->findChild<QPushButton*>(name), Qt::LeftButton); }

    QPointer<SeriesPicker> dialog;
    std::vector<std::string> cases;
};

SeriesSource threeSeries() {
    return {.list = {.series = {{.number = 1,
                                 .patient = 1,
                                 .modality = "CT",
                                 .description = "<b>chest</b>",
                                 .warnings = {"A gap."}},
                                {.number = 2, .patient = 1, .modality = "PT"},
                                {.number = 3, .patient = 1, .modality = "CT", .setAside = "It is a scout."}},
                     .patients = {"Doe Jane"}},
            .preview =
                [](int number, int side) {
                    return SeriesPreview{side, side,
                                         std::vector<std::uint8_t>(static_cast<std::size_t>(side) * side, 50 * number)};
                },
            .addToStudy = [](int number, const fs::path&, CaseNames) -> std::string {
                if (number == 2) throw Error("The disk is full.");
                return "first";
            }};
}

class SeriesPickerTest : public QObject {
    Q_OBJECT

private slots:
    void showsPreviewsAndReasonsAndKeepsWhatWasAdded() {
        Picking picking([](const fs::path&, const ScanProgress&) { return threeSeries(); }, {}, {});
        QTRY_COMPARE(picking.said("reasons"), "A gap.");
        QVERIFY(picking.said("details").startsWith("CT · <b>chest</b>"));
        QVERIFY(!picking.dialog->findChild<QPushButton*>("add")->isEnabled());

        picking.tree()->setCurrentItem(picking.row(1, 0));
        QCOMPARE(picking.said("reasons"), "It is a scout.");
        QVERIFY(!picking.row(1, 0)->flags().testFlag(Qt::ItemIsUserCheckable));
        QTRY_COMPARE(picking.dialog->findChild<QLabel*>("preview")->pixmap().toImage().pixelColor(9, 9).red(), 150);

        for (const int index : {0, 1}) picking.row(0, index)->setCheckState(0, Qt::Checked);
        picking.click("add");
        QTRY_COMPARE(picking.said("failure"), "The disk is full.");
        picking.click("cancel");
        QCOMPARE(picking.cases, std::vector<std::string>{"first"});
    }

    void scansOffTheWindowsThreadUntilItIsClosed() {
        std::latch closed(1);
        bool onWindowThread = true, goOn = true;
        Picking picking(
            [&](const fs::path&, const ScanProgress& progress) {
                onWindowThread = QThread::isMainThread();
                progress(1, 900);
                closed.wait();
                goOn = progress(2, 900);
                return SeriesSource{};
            },
            {}, {});
        const bool showedProgress = QTest::qWaitFor([&] { return picking.said("status") == "Reading file 1 of 900…"; });
        picking.click("cancel");
        closed.count_down();
        QTRY_VERIFY(picking.dialog.isNull());
        QVERIFY(showedProgress && !onWindowThread && !goOn);
    }

    void addsRealSeriesThatExportWithoutTheirFiles() {
        const fs::path disc = fs::path(qgetenv("LIMN_DATA").toStdString()) / "formats/dicomdir";
        if (!fs::exists(disc)) QSKIP("LIMN_DATA does not name a folder of real scans");
        const test::Scratch scratch;
        const fs::path study = scratch / "study", seg = scratch / "seg.dcm";
        fs::copy(disc, scratch / "disc", fs::copy_options::recursive);
        Picking picking(io::scanSeries, scratch / "disc", study);
        QTRY_VERIFY(picking.said("status").startsWith("2 volumes"));
        for (const int patient : {0, 1}) picking.row(patient, 0)->setCheckState(0, Qt::Checked);
        picking.click("add");
        QTRY_COMPARE_WITH_TIMEOUT(picking.cases.size(), 2, 60'000);
        fs::remove_all(scratch / "disc");

        const io::DicomScan scan(disc);
        QCOMPARE(scan.addToStudy(1, study, CaseNames::Pseudonymous), picking.cases[0]);
        const io::Dataset dataset = io::readDataset(study);
        QCOMPARE(dataset.cases.size(), 2);
        QVERIFY(dataset.cases[0].patient != dataset.cases[1].patient);
        QVERIFY(!QString::fromStdString(picking.cases[0] + picking.cases[1]).contains("doe", Qt::CaseInsensitive));

        const fs::path file = study / (picking.cases[0] + ".nii.gz");
        const Image image = io::readImage(file), original = scan.read(1);
        QVERIFY(image.voxels == original.voxels && image.grid.matches(original.grid));
        QVERIFY(image.modality == "CT" && image.storedWindow && image.storedWindow == original.storedWindow);
        QVERIFY(!image.warnings.empty() && image.warnings == original.warnings);
        const Segmentation drawn{image.grid, {{.name = "liver", .voxels = {{3, 2, 9}}}}};
        io::writeDicomSeg(seg, drawn, {image, file});
        VERIFY_HAS(test::contentOf(seg), scan.list().series[0].seriesUid);
        QVERIFY(placedOn(io::readDicomSegmentation(seg), image.grid).segments[0].voxels == drawn.segments[0].voxels);

        test::writeText(study / (picking.cases[0] + ".dicom.json"), "{");
        const Image alone = io::readImage(file);
        VERIFY_HAS(alone.warnings.at(0), "cannot be exported");
        VERIFY_ERROR(io::writeDicomSeg(seg, drawn, {image, file}), ".dicom.json");
    }
};

}  // namespace limn::ui::series_picker_test

LIMN_WINDOW_SUITE(limn::ui::series_picker_test, SeriesPickerTest)
#include "SeriesPickerTest.moc"
