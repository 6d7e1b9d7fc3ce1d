#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QRegularExpressionValidator>
#include <algorithm>

#include "engine/core/runs/ShellWords.h"
#include "ui/runs/Parts.h"

namespace limn::ui {
namespace {

QString pathIn(const QLineEdit& field) {
    QString text = field.text();
    if (text.isEmpty()) return text;
    return QDir::cleanPath(QDir().absoluteFilePath(text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text));
}

class RunForm : public QWidget {
public:
    RunForm(RunBoard& board, Setting<QString>& offeredDataset) : board_(board) {
        layOutFields();
        command_->setObjectName("command");
        command_->setAccessibleName("Command");
        command_->setReadOnly(true);
        command_->setTabChangesFocus(true);
        command_->setFixedHeight(76);
        start_->setProperty("primary", true);
        form_->addRow(makeLabel("Command", "muted"), command_);
        const auto copy = [this] { QApplication::clipboard()->setText(commandText()); };
        form_->addRow(" ", makeRow({{hint_, 1}, makePushButton("Copy the command", nullptr, copy), start_}));

        board.gpusFound.connect([this](const std::vector<RunBoard::Gpu>& gpus) {
            for (const auto& [index, name] : gpus)
                device_->addItem(QString("GPU %1: ").arg(index) + toQt(name), QString("cuda:%1").arg(index));
        });
        follow([this, &offeredDataset] { offer(*dataset_, offeredDataset()); }, offeredDataset.changed);
        follow([this] { refresh(); }, board.changed);
    }

private:
    enum class Origin : std::uint8_t { Starter, Random, File };

    QLineEdit* makeField(const char* name, const QString& placeholder = {}, bool numeric = false) {
        auto* field = new QLineEdit;
        field->setObjectName(name);
        field->setPlaceholderText(placeholder);
        if (numeric) field->setValidator(new QRegularExpressionValidator(QRegularExpression("[1-9][0-9]{0,5}"), field));
        if (numeric) field->setFixedWidth(110);
        connect(field, &QLineEdit::textChanged, this, [this] { refresh(); });
        return field;
    }

    QComboBox* makeChoice(const char* name, std::initializer_list<std::pair<const char*, const char*>> items) {
        auto* choice = new QComboBox;
        choice->setObjectName(name);
        for (const auto& [text, value] : items) choice->addItem(text, value);
        connect(choice, &QComboBox::currentIndexChanged, this, [this] { refresh(); });
        return choice;
    }

    QWidget* withBrowser(QLineEdit* field, const QString& title, QFileDialog::FileMode mode) {
        const auto browse = [=, this] {
            choosePath(this, title, mode, mode == QFileDialog::Directory ? "" : "safetensors",
                       [field](const QString& path) { field->setText(path); });
        };
        return makeRow({{field, 1}, makePushButton("Browse…", nullptr, browse)});
    }

    void layOutFields() {
        setMaximumWidth(860);
        form_->setContentsMargins(pageMargins);
        form_->setHorizontalSpacing(14);
        form_->setVerticalSpacing(9);
        form_->addRow(makeLabel("New run", "title"));
        const auto add = [this](const char* name, QWidget* field) {
            form_->addRow(makeLabel(name, "muted"), field);
            for (QWidget* part : field->findChildren<QWidget*>(Qt::FindDirectChildrenOnly) + QList{field})
                if (!part->inherits("QAbstractButton") && !part->inherits("QLabel")) part->setAccessibleName(name);
            return field;
        };
        length_->setText("50");
        add("Recipe", recipe_);
        datasetRow_ = add("Dataset", withBrowser(dataset_, "Choose a dataset", QFileDialog::Directory));
        add("Start from", origin_);
        initRow_ = add("Model file", withBrowser(init_, "Choose a model to fine-tune", QFileDialog::ExistingFile));
        add("Network", network_);
        add("Device",
            makeRow({{device_, 1}, makeLabel("  Ranks", "muted"), ranks_, makeLabel("  Threads", "muted"), threads_}));
        ranks_->setAccessibleName("Ranks");
        threads_->setAccessibleName("Threads");
        add("Length", makeRow({length_, {unit_, 1}}));
        add("Output", withBrowser(out_, "Name the model to write", QFileDialog::AnyFile));
        add("More options", more_);
    }

    /// Fills a field in, unless it holds something of the user's.
    static void offer(QLineEdit& field, const QString& text) {
        const QString before = field.property("offered").toString();
        field.setProperty("offered", text);
        if (field.text() == before && before != text) field.setText(text);
    }

    [[nodiscard]] bool usesDataset() const { return recipe_->currentData() != "starter"; }
    [[nodiscard]] bool startsFrom(Origin origin) const {
        return usesDataset() && origin_->currentIndex() == static_cast<int>(origin);
    }

    [[nodiscard]] bool choosesNetwork() const { return usesDataset() && !startsFrom(Origin::File); }

    [[nodiscard]] QString unusedOutput() const {
        const QString stem = usesDataset() ? QFileInfo(pathIn(*dataset_)).fileName() : "starter";
        if (stem.isEmpty()) return {};
        for (int number = 1;; ++number) {
            const QString name = stem + "-" + QString::number(number);
            if (std::ranges::count(board_.runs(), name.toStdString(), &RunInfo::name) == 0)
                return QDir::homePath() + "/limn-models/" + name + ".safetensors";
        }
    }

    [[nodiscard]] std::vector<std::string> arguments() const {
        QStringList words{"train"};
        const auto add = [&](const char* option, const QString& value) {
            if (!value.isEmpty()) words << option << value;
        };
        if (recipe_->currentIndex() > 0) add("--recipe", recipe_->currentData().toString());
        if (usesDataset() && !dataset_->text().isEmpty()) words << pathIn(*dataset_);
        add("--out", pathIn(*out_));
        if (startsFrom(Origin::File)) add("--init", pathIn(*init_));
        if (startsFrom(Origin::Random)) words << "--fresh";
        if (choosesNetwork()) add("--network", network_->currentData().toString());
        const bool timed = unit_->currentData() == "--seconds";
        if (const int length = length_->text().toInt(); length > 0)
            words << unit_->currentData().toString() << QString::number(timed ? 60 * length : length);
        add("--device", device_->currentData().toString());
        add("--ranks", ranks_->text());
        add("--threads", threads_->text());
        std::vector<std::string> all;
        for (const QString& word : words + QProcess::splitCommand(more_->text())) all.push_back(word.toStdString());
        return all;
    }

    [[nodiscard]] QString commandText() const { return toQt(commandLine(arguments())); }

    [[nodiscard]] QString obstacle() const {
        if (board_.starting()) return "Starting…";
        if (usesDataset() && dataset_->text().isEmpty()) return "Choose a dataset.";
        if (startsFrom(Origin::File) && init_->text().isEmpty()) return "Choose the model to start from.";
        if (length_->text().isEmpty()) return "Give a length.";
        return out_->text().isEmpty() ? "Name the model to write." : "";
    }

    void refresh() {
        if (initRow_ == nullptr) return;
        offer(*out_, unusedOutput());
        form_->setRowVisible(datasetRow_, usesDataset());
        form_->setRowVisible(origin_, usesDataset());
        form_->setRowVisible(network_, choosesNetwork());
        form_->setRowVisible(initRow_, startsFrom(Origin::File));
        if (command_->toPlainText() != commandText()) command_->setPlainText(commandText());
        hint_->setText(obstacle());
        start_->setEnabled(obstacle().isEmpty());
    }

    RunBoard& board_;
    QFormLayout* form_ = new QFormLayout(this);
    QWidget *datasetRow_ = nullptr, *initRow_ = nullptr;
    QComboBox* recipe_ = makeChoice("recipe", {{"Study: learn the labels of a dataset", "study"},
                                               {"Starter: learn to follow clicks, from generated scenes", "starter"},
                                               {"DeepEdit: as MONAI Label trains it", "deepedit"},
                                               {"BraTS: brain-tumour regions in several MR channels", "brats"}});
    QComboBox* network_ = makeChoice(
        "network", {{"The recipe's own", ""}, {"DynUNet", "dynunet"}, {"SegResNet", "segresnet"}, {"UNet", "unet"}});
    QLineEdit* dataset_ = makeField("dataset", "A study, or a dataset's folder");
    QComboBox* origin_ =
        makeChoice("origin", {{"The starter model", ""}, {"Random weights", ""}, {"A model of your own", ""}});
    QLineEdit* init_ = makeField("init", "Its labels are matched by name");
    QComboBox* device_ = makeChoice("device", {{"Automatic: a GPU if there is one", ""}, {"CPU", "cpu"}});
    QLineEdit* ranks_ = makeField("ranks", "One device", true);
    QLineEdit* threads_ = makeField("threads", "Automatic", true);
    QLineEdit* length_ = makeField("length", {}, true);
    QComboBox* unit_ = makeChoice("unit", {{"epochs", "--epochs"}, {"minutes", "--seconds"}});
    QLineEdit* out_ = makeField("out", "The model to write");
    QLineEdit* more_ = makeField("more", "Any others of limn train, such as --seed 1 --validation 0.2");
    QPlainTextEdit* command_ = new QPlainTextEdit;
    QLabel* hint_ = makeLine("muted", "formHint");
    QPushButton* start_ =
        makePushButton("Start", "run-start", [this] { board_.start(arguments(), pathIn(*out_).toStdString()); });
};

}  // namespace

QWidget* makeRunForm(RunBoard& board, Setting<QString>& dataset) {
    return makeColumn({new RunForm(board, dataset), spareRoom});
}

}  // namespace limn::ui
