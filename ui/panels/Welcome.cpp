#include <QFileInfo>
#include <QProgressBar>

#include "ui/dialogs/Dialogs.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

QWidget* makeRecent(Preferences& preferences, const Opener& open) {
    auto* list = new RowList("recent", "Recent studies");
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
    const auto centred = [](QWidget* part) { return LayoutPart(part, 0, Qt::AlignHCenter); };
    QLabel* purpose = makeLabel(
        "Outline structures in CT, MR and PET, while a model learns from each case that you finish.", "muted");
    QWidget* sources = makeRow({makeButton(bench, Action::OpenFolder), makeButton(bench, Action::OpenFile),
                                makeButton(bench, Action::ImportDicom), makeButton(bench, Action::GetFromArchive)});
    QLabel* dropping = makeLabel("You can also drop a folder or a scan here. Limn never changes your scans.", "fine");
    QWidget* choices = makeColumn(
        {centred(purpose), centred(makeButton(bench, Action::OpenDemo, true)), centred(sources), centred(dropping),
         centred(makeToolButton(bench, Action::Runs, true)), centred(makeRecent(bench.preferences, open))},
        {}, 14);
    auto* progress = new QProgressBar;
    progress->setObjectName("demoProgress");
    progress->setAccessibleName("Progress");
    progress->setTextVisible(false);
    progress->setFixedSize(300, 6);

    QWidget* page = makePanel("welcome");
    layColumn(page,
              {spareRoom, centred(logo), centred(title), centred(progress), centred(choices),
               centred(makeNotes(bench, 560)), spareRoom, centred(makeLabel(researchOnly, "fine"))},
              {0, 0, 0, 12}, 12);

    follow(
        [=, &bench] {
            const std::optional<double> made = bench.demoProgress();
            const bool opening = bench.session.changingCase();
            const char* ready = opening ? "Opening…" : "Click, and the outline follows";
            title->setText(made ? "Making the demo's scans…" : ready);
            progress->setValue(static_cast<int>(100 * made.value_or(0)));
            progress->setVisible(made.has_value());
            choices->setVisible(!opening && !made);
        },
        bench.session.progressed, bench.demoProgress.changed);
    return page;
}

}  // namespace limn::ui
