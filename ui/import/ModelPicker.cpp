#include "ui/import/ModelPicker.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>

#include "ui/widgets/Controls.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {

ModelPicker::ModelPicker(QWidget* parent, Session& session, Find find)
    : QDialog(parent),
      session_(session),
      find_(std::move(find)),
      models_(new RowList("foundModels", "Models")),
      labels_(new QListWidget),
      about_(makeWrappedLabel({}, "", "aboutModel")),
      use_(makeButton("useModel", "Propose", [this] { take(false); })),
      teach_(makeButton("teach", "Let it teach", [this] { take(true); })) {
    setObjectName("modelPicker");
    setWindowTitle("Models on this machine");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(860, 520);
    labels_->setObjectName("modelOrgans");
    labels_->setAccessibleName("Labels");
    about_->setMinimumHeight(54);
    about_->setAlignment(Qt::AlignTop);
    teach_->setToolTip(
        "The study's own model also learns from this one's proposals for the cases that have no label yet");
    auto* filter = new QLineEdit;
    filter->setPlaceholderText("Find a label");
    filter->setAccessibleName("Find a label");
    connect(filter, &QLineEdit::textChanged, [this](const QString& text) {
        for (int row = 0; row < labels_->count(); ++row)
            labels_->setRowHidden(row, !labels_->item(row)->text().contains(text, Qt::CaseInsensitive));
    });
    QPushButton* elsewhere = makeButton("otherFolder", "Look in a folder…", [this] {
        auto* dialog = new QFileDialog(this, "Choose a trained-model folder, or one above it");
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setFileMode(QFileDialog::Directory);
        connect(dialog, &QFileDialog::fileSelected, [this](const QString& folder) { search(folder.toStdString()); });
        dialog->open();
    });
    QPushButton* untaught = makeButton("noTeacher", "Stop teaching", [this] {
        session_.send(ImportModel{.source = {}, .teaches = true});
        accept();
    });
    QBoxLayout* choice = layRow(nullptr,
                                {{filter, 1},
                                 makeButton("allLabels", "All", [this] { tick(true); }),
                                 makeButton("noLabels", "None", [this] { tick(false); })},
                                {}, 6);
    layColumn(
        this,
        {{layRow(nullptr, {{models_, 3}, {layColumn(nullptr, {choice, {labels_, 1}}, {}, 6), 2}}, {}, 12), 1},
         about_,
         layRow(nullptr,
                {elsewhere, untaught, spareRoom, makeButton("cancel", "Cancel", [this] { reject(); }), teach_, use_},
                {}, 8)},
        {12, 12, 12, 12}, 10);
    untaught->setVisible(session.learning().hasTeacher);
    for (QPushButton* button : findChildren<QPushButton*>()) button->setAutoDefault(false);
    models_->rowClicked.connect([this](int row) { choose(row); });
    connect(labels_, &QListWidget::itemChanged, [this] { refresh(); });
    search({});
}

void ModelPicker::search(const std::filesystem::path& folder) {
    found_.clear();
    choose(-1);
    models_->setPlaceholder("Looking…");
    tasks_.run(
        [this, folder]() -> TaskQueue::Result {
            return [this, found = find_(folder), usual = folder.empty()] {
                found_ = found;
                models_->setPlaceholder(
                    QString("No model of nnU-Net, TotalSegmentator or nnInteractive lies in %1. Limn downloads none.")
                        .arg(usual ? "their usual folders" : "that folder"));
                choose(found_.empty() ? -1 : 0);
            };
        },
        [this](const QString& message) { models_->setPlaceholder(message); });
}

void ModelPicker::choose(int model) {
    chosen_ = model;
    std::vector<RowList::Row> rows;
    rows.reserve(found_.size());
    for (const FoundModel& one : found_)
        rows.push_back({.text = toQt(one.name),
                        .detail = toQt(one.problem.empty() ? one.tool : "cannot be used"),
                        .icon = one.problem.empty() ? "propose" : "case-failed",
                        .current = std::ssize(rows) == model});
    models_->setRows(std::move(rows));

    // Of a long list, only what the study has already is ticked.
    labels_->clear();
    const std::vector<std::string> names = model < 0 ? std::vector<std::string>() : found_.at(model).labels;
    for (const std::string& name : names) {
        auto* item = new QListWidgetItem(toQt(name));
        item->setCheckState(names.size() <= 20 || findLabel(session_.labels(), name) != nullptr ? Qt::Checked
                                                                                                : Qt::Unchecked);
        labels_->addItem(item);
    }
    refresh();
}

void ModelPicker::tick(bool all) {
    for (int row = 0; row < labels_->count(); ++row)
        if (!labels_->isRowHidden(row)) labels_->item(row)->setCheckState(all ? Qt::Checked : Qt::Unchecked);
}

std::vector<std::string> ModelPicker::ticked() const {
    std::vector<std::string> names;
    for (int row = 0; row < labels_->count(); ++row)
        if (labels_->item(row)->checkState() == Qt::Checked) names.push_back(found_.at(chosen_).labels.at(row));
    return names;
}

void ModelPicker::refresh() {
    const FoundModel* model = chosen_ < 0 ? nullptr : &found_.at(chosen_);
    const bool usable = model != nullptr && model->problem.empty(), answersPrompts = usable && model->labels.empty();
    const std::size_t count = ticked().size();
    use_->setText(answersPrompts ? QString("Use it for prompts")
                                 : (count == 0 ? QString("Propose") : "Propose " + countOf(count, "label")));
    use_->setEnabled(answersPrompts || (usable && count > 0));
    teach_->setEnabled(usable && count > 0);
    if (!usable) return about_->setText(model == nullptr ? QString() : toQt(model->problem));
    about_->setText(QString("Licence: %1. It passes on to whatever is learned from this model.%2\n%3")
                        .arg(model->licence.empty() ? QString("not stated") : toQt(model->licence),
                             answersPrompts ? " It makes no proposals, and takes the place of the study's model." : "",
                             toQt(model->folder.string())));
}

void ModelPicker::take(bool asTeacher) {
    const FoundModel& model = found_.at(chosen_);
    const std::string notice =
        model.tool + " " + model.name +
        (asTeacher ? " now teaches the study's model, whenever that learns." : " is now the study's model.");
    const bool proposes = !asTeacher && !model.labels.empty();
    session_.send(ImportModel{model.folder, {}, ticked(), asTeacher},
                  [&session = session_, notice, proposes, meantFor = session_.caseId()](bool succeeded) {
                      if (succeeded) session.noticed(notice);
                      if (succeeded && proposes && session.caseId() == meantFor) session.send(Propose{});
                  });
    accept();
}

}  // namespace limn::ui
