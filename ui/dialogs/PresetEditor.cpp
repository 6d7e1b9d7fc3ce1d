#include <QHeaderView>
#include <QTableWidget>

#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// Edits the presets of fixed intensities for the open kind of scan. Each change takes effect at once.
class PresetEditor : public QObject {
public:
    PresetEditor(Workbench& bench, QDialog* dialog)
        : QObject(dialog), bench_(bench), kind_(render::kindOf(bench.session.shown()->image())) {
        table_->setObjectName("presetTable");
        table_->setAccessibleName("Presets");
        table_->setHorizontalHeaderLabels({"Name", "Width", "Level"});
        table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
        table_->verticalHeader()->hide();
        table_->setSelectionMode(QAbstractItemView::SingleSelection);
        table_->setEditTriggers(QAbstractItemView::AllEditTriggers);
        connect(table_, &QTableWidget::cellChanged, this, [this](int row) { edit(row); });

        const auto button = [dialog](const char* name, const QString& text, const std::function<void()>& pressed) {
            QPushButton* made = makeButton(name, text, [=] {
                dialog->setFocus();  // Ends the editing of a cell.
                pressed();
            });
            made->setAutoDefault(false);
            return made;
        };
        QPushButton* adding = button("addPreset", "Add the present window", [this] { add(); });
        QPushButton* removing = button("removePreset", "Remove", [this] { remove(table_->currentRow()); });
        QPushButton* reset =
            button("resetPresets", "Restore Limn's", [this] { adopt(render::standardPresets(kind_)); });
        QPushButton* close = button("close", "Close", [dialog] { dialog->accept(); });
        QBoxLayout* buttons = layRow(nullptr, {adding, removing, reset, spareRoom, close}, {}, 6);
        layColumn(dialog, {{table_, 1}, note_, buttons}, {14, 14, 14, 12}, 8);
        list(
            QString(presets().empty() ? "Set a window that you like, and add it here." : "Click a cell to change it.") +
            " Presets serve every scan of this kind, in every study.");
    }

private:
    [[nodiscard]] render::ContrastPresets presets() const { return bench_.preferences.presets().at(kind_); }
    [[nodiscard]] bool isTaken(const std::string& name) const {
        return std::ranges::count(bench_.display.presets(), name, &render::ContrastPreset::name) > 0;
    }

    void add() {
        std::string name;
        for (int number = 1; name.empty() || isTaken(name); ++number) name = "My window " + std::to_string(number);
        render::ContrastPresets all = presets();
        all.push_back({name, bench_.display.contrast().black(), bench_.display.contrast().white()});
        adopt(all, name);
    }

    void remove(int row) {
        render::ContrastPresets all = presets();
        if (row < 0 || row >= std::ssize(all)) return;
        all.erase(all.begin() + row);
        adopt(all);
    }

    void edit(int row) {
        const auto cell = [&](int column) { return table_->item(row, column)->text().trimmed(); };
        bool hasWidth = false, hasLevel = false;
        const render::Contrast window{cell(1).toDouble(&hasWidth), cell(2).toDouble(&hasLevel)};
        const std::string name = cell(0).toStdString();
        render::ContrastPresets all = presets();
        if (name.empty() || (name != all[row].name && isTaken(name)))
            return list("Each preset needs a name of its own.");
        if (!hasWidth || !hasLevel || !std::isfinite(window.white()) || !(window.white() > window.black()))
            return list("Write the width and the level like 400 or 0.5. The width must be above 0.");
        all[row] = {name, window.black(), window.white()};
        adopt(all, name);
    }

    void adopt(const render::ContrastPresets& changed, const std::string& chosen = {}) {
        auto all = bench_.preferences.presets();
        all[kind_] = changed;
        bench_.preferences.presets.set(all);
        Display& display = bench_.display;
        if (!chosen.empty() || !display.preset().empty())
            display.choosePreset(chosen.empty() ? display.preset() : chosen);
        list({});
    }

    void list(const QString& note) {
        const QSignalBlocker quiet(table_);
        const render::ContrastPresets all = presets();
        table_->setRowCount(static_cast<int>(all.size()));
        for (int row = 0; row < table_->rowCount(); ++row) {
            const auto window = render::Contrast::between(all[row].low, all[row].high);
            const QStringList cells{toQt(all[row].name), QString::number(window.width), QString::number(window.level)};
            for (int column = 0; column < cells.size(); ++column) {
                if (table_->item(row, column) == nullptr) table_->setItem(row, column, new QTableWidgetItem);
                table_->item(row, column)->setText(cells[column]);
            }
        }
        note_->setText(note);
    }

    Workbench& bench_;
    render::ScanKind kind_;
    QTableWidget* table_ = new QTableWidget(0, 3);
    QLabel* note_ = makeWrappedLabel({}, "muted", "presetNote");
};

}  // namespace

void showPresetEditor(Workbench& bench, QWidget* parent) {
    QDialog* dialog = makePassingDialog("presetEditor", "Window presets", parent);
    new PresetEditor(bench, dialog);
    dialog->resize(520, 360);
    dialog->open();
    dialog->setFocus();
}

}  // namespace limn::ui
