#include "ui/runs/ReportWindow.h"

#include "engine/core/score/WorstCases.h"
#include "ui/runs/ComparisonPage.h"
#include "ui/runs/Parts.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

class ReportWindow : public QWidget {
public:
    ReportWindow(const WindowOptions& options, const std::filesystem::path& report, QWidget* parent)
        : QWidget(parent, Qt::Window), comparison_(new ComparisonPage(options, "Close")) {
        setObjectName("reportWindow");
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(toQt(report.filename().string()).replace("[*]", "[*][*]") + " – Limn");
        resize(1240, 680);
        QWidget* side = makePanel("side");
        side->setFixedWidth(270);
        layColumn(side, {makeLabel(" WORST CASES", "heading"), {list_, 1}}, {8, 12, 8, 8}, 8);
        layRow(this, {side, {comparison_, 1}});
        comparison_->clear();
        comparison_->left.connect([this] { close(); });
        list_->rowClicked.connect([this](int row) { showCase(row); });
        tasks_.run(
            [this, report]() -> TaskQueue::Result {
                return [this, worst = readWorstCases(report)] {
                    worst_ = worst;
                    list_->setPlaceholder("No case has a score.");
                    if (!worst_.cases.empty()) showCase(0);
                };
            },
            [this](const QString& message) { list_->setPlaceholder(message); });
    }

private:
    void showCase(int shown) {
        std::vector<RowList::Row> rows;
        rows.reserve(worst_.cases.size());
        for (const WorstCases::Case& item : worst_.cases)
            rows.push_back({.text = toQt(item.id),
                            .detail = QString("Dice %1").arg(item.dice, 0, 'f', 3),
                            .icon = "shown",
                            .current = std::ssize(rows) == shown});
        list_->setRows(std::move(rows));
        comparison_->open({worst_.dataset, worst_.cases.at(shown).id, worst_.model, worst_.cases.at(shown).prediction});
    }

    WorstCases worst_;
    RowList* list_ = new RowList("worstCases", "Worst cases");
    ComparisonPage* comparison_;
    TaskQueue tasks_;
};

}  // namespace

void askForReport(const WindowOptions& options, QWidget* parent) {
    choosePath(
        parent, "Open a report of limn evaluate", QFileDialog::ExistingFile, {},
        [options, parent](const QString& file) { (new ReportWindow(options, file.toStdString(), parent))->show(); });
}

}  // namespace limn::ui
