#include <QFileInfo>

#include "ui/dialogs/Dialogs.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

QWidget* makeRecent(Preferences& preferences, const Opener& open) {
    auto* list = new RowList("recent");
    list->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    list->rowClicked.connect([&preferences, open](int row) { open(preferences.recent().at(row).toStdString()); });
    QLabel* heading = makeLabel("RECENT", "heading");
    heading->setIndent(6);
    QWidget* panel = makeColumn({heading, list}, {0, 14, 0, 0}, 4);
    panel->setFixedWidth(460);
    follow(
        [=, &preferences] {
            std::vector<RowList::Row> rows;
            for (const QString& path : preferences.recent()) {
                const QFileInfo file(path);  // Only its name is used: a share that is gone must not hold the window up.
                const QString within = list->fontMetrics().elidedText(file.path(), Qt::ElideMiddle, 240);
                rows.push_back({.text = file.fileName(), .detail = within, .icon = "folder", .tip = path});
            }
            list->setRows(std::move(rows));
            list->setFixedHeight(list->count() * list->sizeHintForRow(0) + 4);
            for (QWidget* part : std::initializer_list<QWidget*>{heading, list}) part->setVisible(list->count() > 0);
        },
        preferences.recent.changed);
    return panel;
}

}  // namespace

QWidget* makeWelcome(Workbench& bench, const Opener& open) {
    auto* logo = new QLabel;
    logo->setPixmap(theme::icon("limn").pixmap(72, 72));
    QLabel* title = makeLabel({}, "title", "welcomeTitle");
    QLabel* steps = makeLabel(
        "1.  Open a folder of CT, MR or PET volumes, or drop one here. Its files are never changed.\n"
        "2.  Name a structure and click inside it. Touch the outline up with the brush.\n"
        "3.  Press Submit & next. The model can learn from each case that you finish.",
        "muted");
    QWidget* buttons = makeRow({makeButton(bench, Action::OpenFolder, true), makeButton(bench, Action::OpenFile),
                                makeButton(bench, Action::Runs)});
    const auto centred = [](QWidget* part) { return LayoutPart(part, 0, Qt::AlignHCenter); };
    QWidget* choices =
        makeColumn({centred(steps), centred(buttons), centred(makeRecent(bench.preferences, open))}, {}, 18);

    QWidget* page = makePanel("welcome");
    QLabel* finePrint = makeLabel(researchOnly, "fine");
    layColumn(page, {spareRoom, centred(logo), centred(title), centred(choices), spareRoom, centred(finePrint)},
              {0, 0, 0, 12}, 12);

    follow(
        [=, &bench] {
            const bool opening = bench.session.changingCase();
            title->setText(opening ? "Opening…" : "Click, and the outline follows");
            choices->setVisible(!opening);
        },
        bench.session.progressed);
    return page;
}

}  // namespace limn::ui
