#include <map>

#include "ui/panels/Panels.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

struct Instruction {
    QString title, text;
};

QString clicksOfLastCases(const Session& session) {
    constexpr qsizetype most = 6;
    std::map<int, int> inOrder;
    for (const CaseSummary& item : session.cases())
        if (item.submission) inOrder[item.submitOrder] = item.effort.clicks;
    QStringList clicks;
    for (const auto& [order, count] : inOrder) clicks << QString::number(count);
    if (clicks.isEmpty()) return {};
    return "Your clicks for each case: " + clicks.last(std::min(most, clicks.size())).join(" → ") + ". ";
}

Instruction instructionFor(Guide::Step step, const Workbench& bench) {
    const Session& session = bench.session;
    const Label* active = findLabel(session.labels(), bench.activeLabel());
    switch (step) {
        case Guide::Step::Click:
            if (active == nullptr) return {"Click", "Type a structure's name under Labels, and press Enter."};
            return {"Click", "Click once in the middle of the " + toQt(active->name) +
                                 ", in any view. The mouse wheel goes through the slices."};
        case Guide::Step::Correct:
            return {"Correct",
                    "Left-click where the outline falls short, and right-click where it goes too far. When it is "
                    "right, choose the next structure under Labels and click in that."};
        case Guide::Step::Submit:
            return {"Submit",
                    "Outline as many of the structures as you like in the same way. Then press Submit & next."};
        case Guide::Step::Learn:
            return {"Learn", session.learning().isOn()
                                 ? "A model is learning from the submitted cases. Its first version will propose the "
                                   "outlines for you. You can wait for that, or go on working."
                                 : "Press Start learning, under Model. A model then learns from the submitted cases."};
        case Guide::Step::Proposal:
            return {"Proposal",
                    "The model now outlines each new case by itself, and this one when you press Propose. Check "
                    "its proposal, correct it with clicks, and press Submit & next."};
        default:
            return {"Training", clicksOfLastCases(session) +
                                    "Below, Epoch time shows where the training's time goes, and Resources shows how "
                                    "busy the GPU and the CPU are. Details tells more."};
    }
}

}  // namespace

QWidget* makeGuideBar(Workbench& bench) {
    QLabel *title = makeLabel({}, "strong", "guideStep"), *text = makeWrappedLabel({}, "", "guideText");
    title->setFixedWidth(128);
    QPushButton* skip = makeButton("guideNext", "Skip", [&bench] { bench.guide.skip(); });
    QToolButton* dismiss = makeIconButton("closeGuide", "Close the guide", "close");
    QObject::connect(dismiss, &QToolButton::clicked, [&bench] { bench.guide.step.set({}); });
    QWidget* bar = makePanel("guideBar");
    bar->setFixedHeight(40);  // Whatever the step, so that the views stay where they are.
    layRow(bar, {title, {text, 1}, skip, dismiss}, {14, 0, 8, 1}, 8);

    Session& session = bench.session;
    follow(
        [=, &bench] {
            const std::optional<Guide::Step> step = bench.guide.step();
            if (!step && bar->isAncestorOf(bar->window()->focusWidget())) bar->window()->setFocus();
            bar->setVisible(step.has_value());
            if (!step) return;
            const Instruction instruction = instructionFor(*step, bench);
            title->setText(QString("%1 of %2 · ").arg(static_cast<int>(*step) + 1).arg(Guide::steps) +
                           instruction.title);
            text->setText(instruction.text);
            skip->setText(*step == Guide::Step::Panels ? "Done" : "Skip");
        },
        bench.guide.step.changed, bench.activeLabel.changed, session.labelsChanged, session.learningChanged,
        session.studyChanged);
    return bar;
}

}  // namespace limn::ui
