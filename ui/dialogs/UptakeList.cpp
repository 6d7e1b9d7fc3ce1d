#include <algorithm>

#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

/// All uptake over a threshold. Nothing is outlined until it is accepted, since much of it is the brain or the bladder.
class UptakeList : public QDialog {
public:
    UptakeList(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("uptake");
        setWindowTitle("Uptake");
        resize(440, 340);
        QPushButton* again = makeButton("findUptake", "Find", [this] { search(); });
        QPushButton* accept = makeButton("acceptUptake", "Accept", [this] { decide({current_}, Decision::Accepted); });
        QPushButton* reject = makeButton("rejectUptake", "Reject", [this] { rejectCurrent(); });
        QPushButton* rest =
            makeButton("acceptAllUptake", "Accept the rest", [this] { decide(undecided(), Decision::Accepted); });
        for (QPushButton* button : {again, accept, reject, rest}) button->setAutoDefault(false);
        layColumn(
            this,
            {layRow(nullptr,
                    {makeLabel("From", "muted"), makeNumber("uptakeThreshold", "Least uptake", threshold_, 0, 1e9),
                     units_, makeLabel("and", "muted"),
                     makeNumber("uptakeLeast", "Least volume", leastMl_, 0, 1000, "mL"), spareRoom, again},
                    {}, 6),
             {table_, 1},
             layRow(nullptr, {{note_, 1}, reject, accept, rest}, {}, 8)},
            {12, 12, 12, 10}, 8);
        connect(table_, &QTreeWidget::clicked, [this](const QModelIndex& at) { goTo(at.row()); });

        Session& session = bench.session;
        session.uptakeFound.connect([this](const UptakeFound& found) {
            pieces_ = found.pieces;
            decisions_.assign(pieces_.size(), Decision::Open);
            goTo(0);
        });
        follow(
            [this] {
                forgetPieces();
                hide();
            },
            session.caseOpened, bench.display.fusion.changed, bench.display.channel.changed);
        bench.on(Action::FindUptake, [this] {
            showBeside(*this);
            search();
        });
    }

private:
    enum class Decision : std::uint8_t { Open, Accepted, Rejected };

    void search() {
        const ReadImage pet = bench_.petImage();
        units_->setText(unitsOf(pet.image));
        asked_ = {static_cast<float>(threshold_()), leastMl_(), pet.channel, pet.fused};
        forgetPieces();
        bench_.session.send(asked_);
    }

    void forgetPieces() {
        pieces_.clear();
        decisions_.clear();
        list();
    }

    [[nodiscard]] std::vector<std::size_t> undecided() const {
        std::vector<std::size_t> open;
        for (std::size_t n = 0; n < decisions_.size(); ++n)
            if (decisions_[n] == Decision::Open) open.push_back(n);
        return open;
    }

    void rejectCurrent() {
        if (current_ >= pieces_.size()) return;
        if (decisions_[current_] == Decision::Accepted) return decide({current_}, Decision::Rejected);
        decisions_[current_] = Decision::Rejected;
        goToNext();
    }

    /// Outlines the pieces, or erases them.
    void decide(const std::vector<std::size_t>& chosen, Decision decision) {
        if (chosen.empty() || chosen.back() >= pieces_.size()) return;
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        OutlineLesion outline{
            label->name, {}, asked_.threshold, false, asked_.channel, asked_.fused, decision == Decision::Rejected};
        for (const std::size_t n : chosen) outline.voxels.push_back(pieces_[n].hottest);
        bench_.session.send(std::move(outline), [=, this](bool succeeded) {
            if (!succeeded || chosen.back() >= pieces_.size()) return;
            for (const std::size_t n : chosen) decisions_[n] = decision;
            goToNext();
        });
    }

    void goToNext() {
        const std::vector<std::size_t> open = undecided();
        const auto next = std::ranges::upper_bound(open, current_);
        goTo(open.empty() ? current_ : (next != open.end() ? *next : open.front()));
    }

    void goTo(std::size_t row) {
        current_ = row;
        if (row < pieces_.size()) bench_.crosshair.set(pieces_[row].hottest);
        list();
        table_->scrollToItem(table_->topLevelItem(static_cast<int>(row)));
    }

    void list() {
        std::vector<Table::Row> rows;
        for (std::size_t n = 0; n < pieces_.size(); ++n) {
            const auto decision = static_cast<std::size_t>(decisions_[n]);
            const QColor colour =
                n == current_ ? theme::accent : std::array{theme::text, theme::good, theme::muted}.at(decision);
            rows.push_back({{(n == current_ ? "▸ " : "") + QString::number(n + 1), colour},
                            {shortNumber(pieces_[n].maximum), colour},
                            {shortNumber(pieces_[n].volumeMl), colour},
                            {std::array{"", "Accepted", "Rejected"}.at(decision), colour}});
        }
        table_->setRows(rows);
        note_->setText(pieces_.empty() ? "Nothing found" : QString("%1 to decide").arg(undecided().size()));
    }

    Workbench& bench_;
    Setting<double> threshold_{4}, leastMl_{0.5};
    FindUptake asked_;
    std::vector<UptakeFound::Piece> pieces_;
    std::vector<Decision> decisions_;
    std::size_t current_ = 0;
    Table* table_ = new Table("uptakeTable", "Pieces of uptake",
                              {{"Piece", 70, Qt::AlignRight},
                               {"Max", 80, Qt::AlignRight},
                               {"Volume, mL", 100, Qt::AlignRight},
                               {"", 0, Qt::AlignRight}});
    QLabel *units_ = makeLabel({}, "muted"), *note_ = makeLabel({}, "muted", "uptakeNote");
};

}  // namespace

void addUptakeList(Workbench& bench, QWidget* parent) { new UptakeList(bench, parent); }

}  // namespace limn::ui
