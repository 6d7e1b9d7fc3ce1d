#include "ui/panels/Panels.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {

QWidget* makeAlerts(Workbench& bench) {
    Session& session = bench.session;
    auto* alerts = new QWidget;
    alerts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout* column = layColumn(alerts, {}, {}, 1);
    const auto add = [&](const char* name, Setting<std::string>& problem, QPushButton* remedy) {
        QWidget* alert = makePanel("standingAlert");
        QLabel* text = makeWrappedLabel({}, "", name);
        layRow(alert, {{text, 1}, remedy}, {14, 6, 8, 6}, 10);
        column->addWidget(alert);
        follow(
            [=, &problem] {
                text->setText(toQt(problem()));
                alert->setHidden(problem().empty());
            },
            problem.changed);
    };

    QPushButton* copy = makeButton("saveCopy", "Save a copy…", [&bench] { bench.trigger(Action::SaveAs); });
    QPushButton* reload =
        makeButton("reload", "Read it again", [&session] { session.send(OpenCase{session.caseId()}); });
    add("storageProblem", session.storageProblem, copy);
    add("sourceProblem", session.sourceProblem, reload);
    follow([reload, &session] { reload->setVisible(session.study().has_value()); }, session.studyChanged);
    return alerts;
}

}  // namespace limn::ui
