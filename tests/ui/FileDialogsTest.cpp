#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <tuple>

#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/ui/Rig.h"

namespace limn::ui::file_dialogs_test {

template <class Dialog>
Dialog& awaitDialog() {
    const auto open = [] { return qobject_cast<Dialog*>(QApplication::activeModalWidget()); };
    if (!QTest::qWaitFor([&] { return open() != nullptr; }, 30'000)) throw std::runtime_error("No dialog opened.");
    return *open();
}

/// Returns what was asked.
QString answerWith(Rig& rig, const QString& answer) {
    const QMessageBox& question = awaitDialog<QMessageBox>();
    const QString text = question.text();
    for (QAbstractButton* button : question.buttons())
        if (button->text().contains(answer)) QTest::mouseClick(button, Qt::LeftButton);
    rig.settle();
    return text;
}

void pickFormat(const QString& name) {
    auto* formats = awaitDialog<QFileDialog>().findChild<QComboBox*>("fileTypeCombo");
    const int wanted = formats->findText(name, Qt::MatchStartsWith);
    QVERIFY(wanted >= 0);
    while (formats->currentIndex() != wanted)
        QTest::keyClick(formats, formats->currentIndex() < wanted ? Qt::Key_Down : Qt::Key_Up);
}

void paintOrgan(Rig& rig) {
    rig.bench().session.send(Paint{"organ", {{10, 10, 5}}, 3});
    rig.settle();
}

class FileDialogsTest : public QObject {
    Q_OBJECT

private slots:
    void theChosenFormatIsWritten_data() {
        QTest::addColumn<QString>("format");
        QTest::addColumn<QString>("typed");
        QTest::addColumn<QString>("written");
        QTest::newRow("the suggested name follows") << "DICOM RTSTRUCT" << "" << "a_labels.rtstruct.dcm";
        QTest::newRow("no ending") << "DICOM RTSTRUCT" << "plan.v2" << "plan.v2.rtstruct.dcm";
        QTest::newRow("DICOM's usual ending") << "DICOM RTSTRUCT" << "plan.DCM" << "plan.rtstruct.dcm";
        QTest::newRow("SEG") << "DICOM SEG" << "" << "a_labels.dcm";
        QTest::newRow("a format's second ending") << "NIfTI" << "plan.nii" << "plan.nii";
        QTest::newRow("the ending picks, until a format is") << "Slicer" << "plan.stl" << "plan.stl";
    }
    void theChosenFormatIsWritten() {
        QFETCH(QString, format);
        QFETCH(QString, typed);
        QFETCH(QString, written);
        Rig rig;
        Rig::Path exported;
        rig.options.services.exportSegmentation = [&](const Rig::Path& file, const auto&...) {
            exported = file;
            return std::vector<std::string>();
        };
        rig.showStudy();
        rig.choose("file", "Export the segmentation…");
        pickFormat(format);
        if (typed.isEmpty()) typed = awaitDialog<QFileDialog>().findChild<QLineEdit*>("fileNameEdit")->text();
        rig.chooseFile(rig.outside(qPrintable(typed)));
        rig.settle();
        QCOMPARE(exported, rig.outside(qPrintable(written)));
    }

    void aNameThatContradictsTheChosenFormatIsRefused() {
        Rig rig;
        rig.showStudy();
        rig.choose("file", "Export the segmentation…");
        pickFormat("STL");
        rig.chooseFile(rig.outside("plan.nii.gz"));
        const QMessageBox& note = awaitDialog<QMessageBox>();
        QVERIFY(note.text().contains("NIfTI") && note.text().contains("STL"));
        QVERIFY(!std::filesystem::exists(rig.outside("plan.nii.gz")) && rig.bench().session.idle());
    }

    void aFileIsReplacedOnlyAfterAQuestion() {
        Rig rig;
        rig.showPhantom();
        paintOrgan(rig);
        const Rig::Path other = rig.addCase("other");
        const auto saveAndAnswer = [&](const QString& answer) {
            rig.bench().trigger(Action::SaveAs);
            rig.chooseFile(other);
            return answerWith(rig, answer);
        };
        QVERIFY(saveAndAnswer("Cancel").contains("other.nii.gz: holds a scan"));
        QVERIFY(io::readImage(other).voxels == phantom::make().voxels && !rig.bench().session.stored());
        saveAndAnswer("Replace it");
        QVERIFY(io::readLabelsAsStored(other).voxels == rig.mask().voxels);

        // Save asks no more about that file, but Save as does.
        rig.bench().session.send(Undo{});
        rig.bench().trigger(Action::Save);
        rig.settle();
        QVERIFY(io::readLabelsAsStored(other).voxels == rig.mask().voxels && rig.bench().session.stored());
        QVERIFY(saveAndAnswer("Cancel").contains("what you wrote there before"));
    }

    void anImportAsksAboutTheLabelsInItsWay() {
        Rig rig;
        rig.showPhantom();
        paintOrgan(rig);
        rig.addLabel("tissue");
        const LabelMap painted = rig.mask();
        LabelMap everywhere(painted.grid);
        std::ranges::fill(everywhere.voxels, 2);
        io::saveLabels(rig.outside("tissue.seg.nrrd"), LayeredMask(everywhere), {{"tissue", 2}}, phantom::make());
        const auto importAndAnswer = [&](const QString& answer) {
            rig.bench().trigger(Action::ImportSegmentation);
            rig.chooseFile(rig.outside("tissue.seg.nrrd"));
            return answerWith(rig, answer);
        };
        const auto organ = std::ranges::count(painted.voxels, 1);
        QVERIFY(importAndAnswer("Cancel").contains(QString("%1 voxels").arg(organ)));
        QVERIFY(rig.mask().voxels == painted.voxels);
        importAndAnswer("Leave");
        QCOMPARE(std::ranges::count(rig.mask().voxels, 2), std::ssize(painted.voxels) - organ);
        importAndAnswer("Take");
        QVERIFY(rig.mask().voxels == everywhere.voxels);
    }

    void aFolderOfMasksIsImportedByItsNames() {
        Rig rig;
        rig.showPhantom();
        const Image image = phantom::make();
        LabelMap both(image.grid);
        for (const auto& [name, intensity, value] : {std::tuple{"masks/organ.nii.gz", phantom::organValue, 1},
                                                     std::tuple{"masks/lump.nii.gz", phantom::lumpValue, 2}}) {
            Image mask = image;
            for (std::size_t n = 0; n < mask.voxels.size(); ++n) {
                mask.voxels[n] = image.voxels[n] == intensity ? 1 : 0;
                if (mask.voxels[n] > 0) both.voxels[n] = static_cast<LabelValue>(value);
            }
            io::writeImage(rig.outside(name), mask);
        }
        rig.choose("file", "Import a folder of masks…");
        rig.chooseFile(rig.outside("masks"));
        rig.settle();
        QVERIFY(rig.mask().voxels == both.voxels);
        QCOMPARE(rig.bench().session.labels().back().name, "lump");
    }

    void theOpenDialogListsEveryFormatThatIsRead() {
        Rig rig;
        rig.showPhantom();
        rig.bench().trigger(Action::OpenFile);
        const QString filter = awaitDialog<QFileDialog>().nameFilters().front();
        for (const char* ending : {"nii.gz", "hdr", "mgz", "mnc", "gipl", "mrc", "vtk", "h5", "tif", "pic", "dcm"})
            QVERIFY2(filter.contains(QString("*.%1 ").arg(ending)), ending);
    }
};

}  // namespace limn::ui::file_dialogs_test

LIMN_WINDOW_SUITE(limn::ui::file_dialogs_test, FileDialogsTest)
#include "FileDialogsTest.moc"
