#include <QListWidget>
#include <QPointer>
#include <QPushButton>
#include <fstream>

#include "tests/ui/Rig.h"

namespace limn::ui::model_picker_test {

void openPicker(Rig& rig, const std::vector<FoundModel>& found) {
    rig.options.services.findModels = [found](const Rig::Path& /*folder*/) { return found; };
    rig.options.services.importModel = [](const Rig::Path& /*source*/, const std::string& /*labels*/,
                                          const Rig::Path& out) {
        std::ofstream(out) << "weights";
        return std::vector<std::string>();
    };
    rig.showStudy();
    rig.bench().trigger(Action::ChooseModel);
    QTRY_COMPARE(rig.find<RowList>("foundModels").count(), std::ssize(found));
}

class ModelPickerTest : public QObject {
    Q_OBJECT

private slots:
    void proposesTheChosenLabelsInOneAction() {
        Rig rig;
        FoundModel total{"TotalSegmentator", "total", "weights", "<b>Apache-2.0", {"Organ"}};
        for (int rib = 1; rib <= 24; ++rib) total.labels.push_back("rib " + std::to_string(rib));
        openPicker(rig, {total});
        QVERIFY(rig.text("aboutModel").contains("<b>Apache-2.0"));
        QCOMPARE(rig.find<QLabel>("aboutModel").textFormat(), Qt::PlainText);
        QCOMPARE(rig.find<QPushButton>("useModel").text(), "Propose 1 label");
        rig.find<QListWidget>("modelOrgans").item(0)->setCheckState(Qt::Unchecked);
        QVERIFY(!rig.find("useModel").isEnabled());
        rig.find<QListWidget>("modelOrgans").item(0)->setCheckState(Qt::Checked);
        rig.press("useModel");
        QTRY_VERIFY(std::ranges::count(rig.mask().voxels, 1) > 0);
        QCOMPARE(rig.bench().session.labels().size(), 1U);
    }

    void offersToStopOnlyATeacherThatThereIs() {
        Rig rig;
        openPicker(rig, {{"nnU-Net", "organs", "weights", "", {"Organ"}}});
        for (const bool teaches : {true, false}) {
            QCOMPARE(rig.find("noTeacher").isVisible(), !teaches);
            const QPointer<QWidget> picker = &rig.find("modelPicker");
            rig.press(teaches ? "teach" : "noTeacher");
            QTRY_VERIFY(picker.isNull() && rig.bench().session.learning().hasTeacher == teaches);
            rig.bench().trigger(Action::ChooseModel);
            QTRY_COMPARE(rig.find<RowList>("foundModels").count(), 1);
        }
        QVERIFY(!rig.find("noTeacher").isVisible());
    }

    void saysWhyAModelCannotBeUsed() {
        Rig rig;
        openPicker(rig, {{.tool = "nnU-Net", .name = "old", .folder = "old", .problem = "It is of nnU-Net v1."}});
        QCOMPARE(rig.text("aboutModel"), "It is of nnU-Net v1.");
        QVERIFY(!rig.find("useModel").isEnabled() && !rig.find("teach").isEnabled());
    }
};

}  // namespace limn::ui::model_picker_test

LIMN_WINDOW_SUITE(limn::ui::model_picker_test, ModelPickerTest)
#include "ModelPickerTest.moc"
