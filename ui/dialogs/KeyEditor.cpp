#include <QKeySequenceEdit>
#include <QLineEdit>

#include "engine/core/Error.h"
#include "ui/dialogs/Dialogs.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

/// Each change takes effect at once.
class KeyEditor : public QObject {
public:
    KeyEditor(Preferences& preferences, QDialog* dialog) : QObject(dialog), preferences_(preferences) {
        for (const BindingGroup& group : bindingGroups())
            for (const Binding& binding : group.bindings) listed_.emplace_back(group.name, binding.action);
        table_->setSelectionMode(QAbstractItemView::SingleSelection);
        words_->setObjectName("keyWords");
        words_->setAccessibleName("Keys");
        capture_->setAccessibleName("Press a key to use it");
        words_->setPlaceholderText("Such as Ctrl+K, or Alt+left-drag");
        capture_->setObjectName("keyCapture");
        capture_->setMaximumSequenceLength(1);
        capture_->setFixedWidth(130);
        capture_->findChild<QLineEdit*>()->setPlaceholderText("Or press a key");
        outcome_->setFixedHeight(36);
        QComboBox* profile = makeChoice("profile", "Profile");
        for (const Profile& known : profiles()) profile->addItem(known.name);
        profile->setCurrentText(preferences.keys().profile());
        QPushButton* close = makeButton("close", "Close", [dialog] { dialog->accept(); });
        close->setAutoDefault(false);

        connect(profile, &QComboBox::activated, this, [this](int index) { adopt(Keymap(profiles()[index]), {}); });
        connect(table_, &QTreeWidget::currentItemChanged, this, [this] { words_->setText(keys().words(chosen())); });
        connect(words_, &QLineEdit::editingFinished, this, [this] { bind(words_->text()); });
        connect(capture_, &QKeySequenceEdit::editingFinished, this, [this] { addCaptured(); });

        QWidget* habits = makeRow({makeLabel("Start afresh from the habits of"), profile});
        QWidget* entry = makeRow({makeLabel("Keys"), words_, capture_});
        layColumn(dialog, {{habits, 0, Qt::AlignLeft}, {table_, 1}, entry, outcome_, {close, 0, Qt::AlignRight}},
                  {14, 14, 14, 12}, 8);
        adopt(keys(), "Choose a row, and edit its keys. They are kept in " + toQt(preferences.keyFile().string()));
        table_->setCurrentItem(table_->topLevelItem(0));
    }

private:
    [[nodiscard]] const Keymap& keys() const { return preferences_.keys(); }
    [[nodiscard]] Action chosen() const { return listed_[std::max(0, table_->currentIndex().row())].second; }

    void addCaptured() {
        const QKeySequence pressed = capture_->keySequence();
        capture_->clear();
        capture_->findChild<QLineEdit*>()->setPlaceholderText("Or press a key");
        if (!pressed.isEmpty()) bind(keys().words(chosen()) + " " + Trigger::of(pressed[0]).word());
    }

    void bind(const QString& words) {
        if (words == keys().words(chosen())) return;
        try {
            Keymap changed = keys();
            QStringList losers;
            for (const Action loser : changed.bind(chosen(), words)) losers << bindingFor(loser).name;
            adopt(changed, losers.isEmpty() ? QString() : "Taken from: " + losers.join(", "));
        } catch (const Error& error) {
            outcome_->setText(error.what());
        }
    }

    void adopt(const Keymap& changed, const QString& outcome) {
        preferences_.keys.set(changed);
        std::vector<Table::Row> rows;
        rows.reserve(listed_.size());
        for (const auto& [group, action] : listed_)
            rows.push_back({{group, theme::muted}, {bindingFor(action).name}, {keys().describe(action)}});
        table_->setRows(rows);
        words_->setText(keys().words(chosen()));
        outcome_->setText(outcome);
    }

    Preferences& preferences_;
    std::vector<std::pair<const char*, Action>> listed_;
    Table* table_ = new Table("keyTable", "Keys", {{"Group", 70}, {"Action", 200}, {"Keys and gestures"}});
    QLineEdit* words_ = new QLineEdit;
    QKeySequenceEdit* capture_ = new QKeySequenceEdit;
    QLabel* outcome_ = makeWrappedLabel({}, "muted", "keyOutcome");
};

}  // namespace

void showKeyEditor(Workbench& bench, QWidget* parent) {
    bench.preferences.readKeys();  // The file may have been edited meanwhile.
    QDialog* dialog = makePassingDialog("keyEditor", "Change keys", parent);
    new KeyEditor(bench.preferences, dialog);
    dialog->resize(600, 560);
    dialog->open();
}

}  // namespace limn::ui
