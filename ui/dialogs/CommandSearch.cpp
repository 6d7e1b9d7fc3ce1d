#include <QKeyEvent>
#include <QLineEdit>
#include <algorithm>

#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

/// Those that hold every typed word. First come those that can be done now, and of them those that start so.
std::vector<Action> actionsMatching(const QString& typed, const Workbench& bench) {
    const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
    std::vector<Action> found;
    for (const BindingGroup& group : bindingGroups())
        for (const Binding& binding : group.bindings) {
            const QString known = QStringList{binding.name, binding.id, group.name}.join(' ');
            const auto isKnown = [&](const QString& word) { return known.contains(word, Qt::CaseInsensitive); };
            if (suits(Trigger{}, binding.input) && binding.action != Action::FindCommand &&
                std::ranges::all_of(words, isKnown))
                found.push_back(binding.action);
        }
    std::ranges::stable_sort(found, std::greater(), [&](Action action) {
        const QString name = bindingFor(action).name;
        return std::tuple(bench.isPossible(action), name.compare(typed, Qt::CaseInsensitive) == 0,
                          name.startsWith(typed, Qt::CaseInsensitive), name.contains(typed, Qt::CaseInsensitive));
    });
    return found;
}

class CommandSearch : public QDialog {
public:
    CommandSearch(Workbench& bench, QWidget* parent) : QDialog(parent), bench_(bench) {
        setObjectName("commandSearch");
        setWindowTitle("Find a command");
        setAttribute(Qt::WA_DeleteOnClose);
        resize(480, 380);
        auto* field = new QLineEdit;
        field->setObjectName("commandName");
        field->setAccessibleName("Command");
        field->setPlaceholderText("Type what you want to do");
        list_->setFocusPolicy(Qt::NoFocus);  // The arrows work from the field.
        list_->setPlaceholder("No command has that in its name.");
        layColumn(this, {field, {list_, 1}}, {10, 10, 10, 10}, 8);
        connect(field, &QLineEdit::textChanged, this, &CommandSearch::search);
        list_->rowClicked.connect([this](int row) { carryOut(row); });
        search({});
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) return carryOut(chosen_);
        if (event->key() != Qt::Key_Down && event->key() != Qt::Key_Up) return QDialog::keyPressEvent(event);
        choose(chosen_ + (event->key() == Qt::Key_Down ? 1 : -1));
    }

private:
    void search(const QString& typed) {
        found_ = actionsMatching(typed.simplified(), bench_);
        choose(0);
    }

    void choose(int row) {
        chosen_ = std::max(0, std::min(row, static_cast<int>(found_.size()) - 1));
        std::vector<RowList::Row> rows;
        for (const Action action : found_) {
            const Binding& binding = bindingFor(action);
            const char* lacking = binding.needs == Needs::Study ? "needs an open study" : "needs an open case";
            rows.push_back({.text = binding.name,
                            .detail = bench_.isPossible(action) ? bench_.keys().describeFirst(action) : lacking,
                            .icon = binding.icon,
                            .swatch = Qt::transparent,
                            .current = std::ssize(rows) == chosen_});
        }
        list_->setRows(std::move(rows));
    }

    void carryOut(int row) {
        if (row >= std::ssize(found_) || !bench_.isPossible(found_[row])) return;
        accept();
        bench_.trigger(found_[row]);
    }

    Workbench& bench_;
    RowList* list_ = new RowList("commands", "Commands");
    std::vector<Action> found_;
    int chosen_ = 0;
};

}  // namespace

void showCommandSearch(Workbench& bench, QWidget* parent) { (new CommandSearch(bench, parent))->open(); }

}  // namespace limn::ui
