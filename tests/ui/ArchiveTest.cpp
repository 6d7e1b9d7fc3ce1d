#include <QComboBox>
#include <QLineEdit>
#include <QProcess>
#include <QProgressBar>
#include <QPushButton>
#include <QTreeWidget>
#include <latch>

#include "engine/core/platform/Addresses.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/Sockets.h"
#include "engine/io/pacs/Pacs.h"
#include "tests/engine/io/SomeSeries.h"
#include "tests/ui/Rig.h"

namespace limn::ui::archive_test {

namespace fs = std::filesystem;

class ArchiveTest : public QObject {
    Q_OBJECT

    QTemporaryDir cache_;

private slots:
    void pullsAPatientFromOrthancAndSendsTheOutlineBack() {
        if (!QFile::exists(qEnvironmentVariable("LIMN_ORTHANC") + "/ready")) QSKIP("LIMN_ORTHANC names no Orthanc");
        const QString build = executablePath().parent_path().parent_path().c_str();
        QProcess orthanc;
        orthanc.start("python", {"-B", build + "/../../tests/app/orthanc.py", build});
        const auto stopOrthanc = qScopeGuard([&] {
            orthanc.closeWriteChannel();
            orthanc.waitForFinished();
        });
        QVERIFY2(orthanc.waitForReadyRead(60'000), orthanc.readAllStandardError());
        const QString dimse = orthanc.readLine().trimmed(), web = orthanc.readLine().trimmed();

        Rig rig;
        qputenv("XDG_CACHE_HOME", cache_.path().toUtf8());
        test::writeSomeSeries(rig.outside("series"));
        std::vector<OutgoingFile> slices;
        for (const auto& file : fs::directory_iterator(rig.outside("series"))) slices.push_back(io::readOutgoing(file));
        io::sendFiles({dimse.toStdString()}, slices, {});
        rig.options.archives = io::archiveServices();
        rig.show({});

        rig.bench().trigger(Action::GetFromArchive);
        rig.chooseFile(rig.folder());
        rig.find<QComboBox>("address").setCurrentText(web);
        rig.type("user", "reader");
        rig.type("password", "open-sesame");
        rig.type("patientName", "Nobody");
        rig.press("search");
        QTRY_COMPARE(rig.text("status"), "Tick what to add.");
        QTreeWidgetItem* patient = rig.find<QTreeWidget>("archiveTree").topLevelItem(0);
        QCOMPARE(patient->text(0), "Nobodyknows Zelda");
        QVERIFY(!rig.find("pull").isEnabled());
        patient->setCheckState(0, Qt::Checked);
        rig.press("pull");
        QTRY_COMPARE_WITH_TIMEOUT(rig.bench().session.cases().size(), 1, 30'000);
        rig.settle();
        QTRY_VERIFY(rig.window->findChild<QWidget*>("pullDialog") == nullptr);

        rig.addLabel("lesion");
        rig.key(Qt::Key_4);
        QTest::mouseClick(&rig.find("axial"), Qt::LeftButton);
        rig.settle();
        rig.bench().trigger(Action::SendToArchive);
        QTRY_VERIFY(rig.find("send").isEnabled());
        QCOMPARE(rig.text("patient"), "Nobodyknows Zelda");
        QCOMPARE(rig.text("destination"), web);
        QCOMPARE(rig.find<QLineEdit>("password").text(), "");
        QCOMPARE(io::findSeries({web.toStdString()}, "1.2.4", {}).size(), 1);
        rig.find<QComboBox>("address").setCurrentText(dimse);
        rig.press("send");
        QTRY_VERIFY(rig.banners().contains(dimse + " has stored the RTSTRUCT."));
        const std::vector<ArchivedSeries> series = io::findSeries({web.toStdString()}, "1.2.4", {});
        QCOMPARE(std::ranges::count(series, "RTSTRUCT", &ArchivedSeries::modality), 1);

        rig.window.reset();
        const std::string settings = test::contentOf(rig.outside("preferences") / "settings.ini");
        VERIFY_HAS(settings, dimse.toStdString());
        QVERIFY(settings.find("sesame") == std::string::npos && settings.find("reader") == std::string::npos);
    }

    void showsProgressAndCancelsATransferThatHasStalled() {
        // It lists one series, and then never delivers it.
        Rig rig;
        rig.options.archives = {
            .findExaminations = [](auto&&...) { return std::vector<ArchivedExamination>{{.uid = "1.2"}}; },
            .findSeries = [](auto&&...) { return std::vector<ArchivedSeries>{{.uid = "1.2.3"}}; },
            .pull = [](auto&&, auto&&, auto&&, auto&&, const TransferMonitor& monitor) -> PullResult {
                monitor.progress(0.25, "<b>Series 1</b>");
                std::latch cancelled(1);
                const std::stop_callback onStop(monitor.stop, [&] { cancelled.count_down(); });
                cancelled.wait();
                throw TransferCancelled();
            }};
        rig.showStudy();
        rig.bench().trigger(Action::GetFromArchive);
        rig.press("search");
        QTRY_COMPARE(rig.text("status"), "Tick what to add.");
        rig.find<QTreeWidget>("archiveTree").topLevelItem(0)->setCheckState(0, Qt::Checked);
        rig.press("pull");
        QTRY_COMPARE(rig.text("status"), "25% · <b>Series 1</b>");
        QCOMPARE(rig.find<QProgressBar>("transferProgress").value(), 250);
        rig.press("cancel");
        QTRY_COMPARE(rig.text("status"), "Stopped.");
        QVERIFY(rig.find("pull").isEnabled());
    }

    void cancellingEndsTheWaitForASilentArchive_data() {
        QTest::addColumn<QString>("scheme");
        for (const char* scheme : {"dicom://A@", "dicoms://A@", "http://"}) QTest::newRow(scheme) << scheme;
    }
    void cancellingEndsTheWaitForASilentArchive() {
        QFETCH(QString, scheme);
        const Descriptor silent(listenOnLoopback(0));
        Rig rig;
        rig.options.archives = io::archiveServices();
        rig.showStudy();
        rig.bench().trigger(Action::GetFromArchive);
        rig.find<QComboBox>("address").setCurrentText(scheme + QString("127.0.0.1:%1").arg(portOf(silent.number())));
        rig.press("search");
        QVERIFY(waitForInput(std::array{silent.number()}, std::chrono::seconds(30)));
        rig.press("cancel");
        QTRY_COMPARE(rig.text("status"), "Stopped.");  // The timeout would take a minute.
    }
};

}  // namespace limn::ui::archive_test

LIMN_WINDOW_SUITE(limn::ui::archive_test, ArchiveTest)
#include "ArchiveTest.moc"
