#include <algorithm>
#include <span>

#include "engine/core/messages/Advice.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Popups.h"

namespace limn::ui {
namespace {

struct Wording {
    const char* word;
    QColor colour;
    const char* sentence;
};

Wording wordingOf(LearningState state) {
    switch (state) {
        case LearningState::WaitingForCases:
            return {"waiting", theme::warning, "Learning starts when you submit a case."};
        case LearningState::Running:
            return {"learning", theme::good, "Learning from the submitted cases."};
        case LearningState::Resting:
            return {"resting", theme::accent, "It has stopped improving, and wakes at your next submit."};
        case LearningState::Failed:
            return {"failed", theme::bad, "Learning failed. Your labels are safe."};
        default:
            return {"off", theme::muted, "Learning is off."};
    }
}

bool usesChosenModel(const LearningChanged& learning) { return learning.canPropose && !learning.liveVersion; }

QString stateOf(const Session& session) {
    const LearningChanged& learning = session.learning();
    if (!session.study()) return "Open a folder to let the model learn from your cases.";
    const ModelVersion* due = session.newestPromoted();
    if (due != nullptr && due->id != learning.liveVersion && !usesChosenModel(learning))
        return QString("Version %1 takes over at the next case.").arg(due->id);
    return wordingOf(learning.state).sentence;
}

/// Only while the newest version was refused for a label that fell: that is how wrong labels show.
QString fallOf(const LearningChanged& learning) {
    if (learning.versions->empty() || learning.versions->back().fallenLabel == 0) return {};
    const ModelVersion& newest = learning.versions->back();
    return QString("Version %1 did not go live: ").arg(newest.id) + toQt(newest.reason);
}

void showDice(QLabel& label, const ModelVersion* live, const LearningChanged& learning) {
    if (live == nullptr) return label.clear();
    if (!live->dice) {
        label.setText("No Dice");
        return label.setToolTip("It has not been scored on a held-out case that is more than an accepted proposal");
    }
    const bool stale = isStale(*live, *learning.versions);
    label.setText(QString(stale ? "Dice (%1)" : "Dice %1").arg(*live->dice, 0, 'f', 2));
    label.setToolTip(stale ? "Without clicks, on the cases that were held out when it was last scored"
                           : "Without clicks, on the held-out cases. Accepted proposals do not count");
}

/// How much of the latest proposals was changed, beside the first ones.
void showChanges(QLabel& label, const std::vector<CaseSummary>& cases) {
    const std::vector<double> all = changedSharesOf(cases);
    label.setVisible(!all.empty());
    if (all.empty()) return;
    const std::size_t few = std::clamp<std::size_t>(all.size() / 2, 1, 5);
    const QString latest = percent(meanShareOf(std::span(all).last(few)).value_or(0));
    const QString first = percent(meanShareOf(std::span(all).first(few)).value_or(0));
    label.setText("You changed " + latest + (all.size() > 1 ? ", at first " + first : QString()));
    label.setToolTip("The share of the proposal that you changed, over the last " + countOf(few, "case"));
}

void showPlan(QLabel& label, const QString& plan) {
    constexpr int width = 224;
    label.setText(label.fontMetrics().elidedText("Plan: " + plan.simplified(), Qt::ElideRight, width));
    label.setToolTip(plainTip(plan));
    label.setVisible(!plan.isEmpty());
}

// A fault's message can be of any length, and must not push the labels out of sight.
void showAlert(QLabel& alert, const QString& text) {
    constexpr int longest = 200;
    alert.setText(text.size() > longest ? text.simplified().left(longest) + "…" : text.simplified());
    alert.setToolTip(plainTip(text));
    alert.setVisible(!text.isEmpty());
}

}  // namespace

QWidget* makeModelPanel(Workbench& bench) {
    Session& session = bench.session;
    QLabel* provisional = makeLabel("provisional", "badge", "provisional");
    QLabel* activity = makeLabel({}, "", "learningWord");
    QLabel* version = makeLabel({}, "figure", "version");
    QLabel* dice = makeLabel({}, "figure", "dice");
    QLabel *changes = makeLabel({}, "", "changes"), *plan = makeLabel({}, "muted", "plan");
    for (QLabel* label : {changes, plan}) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QLabel* state = makeWrappedLabel({}, "muted", "learningState");
    state->setAlignment(Qt::AlignTop);
    state->setFixedHeight(34);
    QLabel *failure = makeWrappedLabel({}, "failure", "failure"), *incident = makeWrappedLabel({}, "alert", "incident");
    QLabel* fall = makeWrappedLabel({}, "alert", "fall");
    QPushButton* toggle = makeButton("learn", {}, [&bench] { bench.trigger(Action::Learn); });
    QPushButton* versions = makeButton("versions", "Versions…", {});
    addPopover(versions, makeVersionList(bench));

    const auto line = [](QWidget* wide, std::initializer_list<QWidget*> others) {
        QBoxLayout* row = layRow(nullptr, {{wide, 1}}, {}, 6);
        for (QWidget* other : others) row->addWidget(other, 0, Qt::AlignVCenter);
        return row;
    };
    QWidget* panel = makeColumn({line(makeLabel("MODEL", "heading"), {provisional, activity}), line(version, {dice}),
                                 changes, state, plan, failure, incident, fall, line(toggle, {versions})},
                                {12, 10, 12, 10}, 4);

    follow(
        [=, &session] {
            const LearningChanged& learning = session.learning();
            const ModelVersion* live = session.version(learning.liveVersion.value_or(0));
            const char* unversioned = usesChosenModel(learning) ? "Chosen model" : "Starter";
            version->setText(learning.liveVersion ? QString("Version %1").arg(*learning.liveVersion) : unversioned);
            showDice(*dice, live, learning);
            showChanges(*changes, session.cases());
            showPlan(*plan, toQt(learning.plan));
            provisional->setVisible(live != nullptr && live->provisional);
            if (live != nullptr) provisional->setToolTip(plainTip(toQt(live->reason)));

            const Wording wording = wordingOf(learning.state);
            activity->setText(session.study() ? QString("● ") + wording.word : QString());
            activity->setStyleSheet("font-size: 12px; color: " + wording.colour.name());
            state->setText(stateOf(session));
            showAlert(*failure, toQt(withoutOptions(learning.failure)));
            showAlert(*incident, toQt(withoutOptions(learning.incident)));
            showAlert(*fall, fallOf(learning));
            toggle->setText(learning.isOn() ? "Stop learning" : "Start learning");
            toggle->setEnabled(session.study().has_value());
            versions->setVisible(!learning.versions->empty());
        },
        session.learningChanged, session.studyChanged);
    return panel;
}

}  // namespace limn::ui
