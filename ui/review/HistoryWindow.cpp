#include <QDateTime>
#include <QDialog>

#include "ui/review/ReviewWindows.h"
#include "ui/theme/Text.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

class HistoryWindow : public QDialog {
public:
    HistoryWindow(Workbench& bench, QWidget* parent) : QDialog(parent) {
        setObjectName("historyWindow");
        setWindowTitle("History of this case");
        resize(760, 320);
        Session& session = bench.session;
        restore_ = makeButton("restore", "Restore this label", [this, &session] {
            session.send(RestoreLabel{chosen_ + 1});
            session.send(ListHistory{});
        });
        restore_->setToolTip("Puts it in place of your draft, as one step that can be undone. Submit it to keep it.");
        layColumn(this, {{table_, 1}, makeRow({makeButton(bench, Action::ExportHistory), spareRoom, restore_})},
                  {12, 12, 12, 10}, 8);
        for (QPushButton* button : findChildren<QPushButton*>()) button->setAutoDefault(false);
        connect(table_, &QTreeWidget::clicked, [this](const QModelIndex& at) { list(at.row()); });
        bench.on(Action::ShowHistory, [&session] { session.send(ListHistory{}); });
        session.caseOpened.connect([this] { hide(); });
        session.historyListed.connect([this](const HistoryListed& listed) {
            history_ = listed.history;
            list(history_.size());
            show();
            raise();
        });
    }

private:
    void list(std::size_t chosen) {
        chosen_ = chosen;
        std::vector<Table::Row> rows;
        for (const CaseEvent& event : history_) {
            const QColor colour = rows.size() == chosen_ ? theme::accent : theme::text;
            const QString time = event.unixSeconds == 0
                                     ? ""
                                     : QDateTime::fromSecsSinceEpoch(event.unixSeconds).toString("yyyy-MM-dd HH:mm");
            rows.push_back({{QString::number(rows.size() + 1), colour},
                            {time, colour},
                            {toQt(event.reader), colour},
                            {nameOf(event.action), colour},
                            {toQt(event.model), colour},
                            {toQt((event.to.empty() ? "" : "To " + event.to + ": ") + event.detail), colour}});
        }
        table_->setRows(rows);
        restore_->setEnabled(chosen_ < history_.size() && history_[chosen_].hasLabel());
    }

    History history_;
    std::size_t chosen_ = 0;
    Table* table_ = new Table("historyTable", "History",
                              {{"", 32}, {"Time", 130}, {"Reader", 120}, {"Action", 84}, {"Model", 100}, {"Detail"}});
    QPushButton* restore_ = nullptr;
};

}  // namespace

void addHistory(Workbench& bench, QWidget* parent) { new HistoryWindow(bench, parent); }

}  // namespace limn::ui
