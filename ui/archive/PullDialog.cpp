#include "ui/archive/PullDialog.h"

#include <QLineEdit>

#include "ui/archive/ArchiveTree.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

QLineEdit* makeSearchField(const char* name, const char* placeholder) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setAccessibleName(placeholder);
    field->setPlaceholderText(placeholder);
    return field;
}

}  // namespace

PullDialog::PullDialog(QWidget* parent, Preferences& preferences, ArchiveServices archives, std::filesystem::path study)
    : TransferDialog(parent, preferences, true),
      archives_(std::move(archives)),
      study_(std::move(study)),
      name_(makeSearchField("patientName", "Name, family name first")),
      patientId_(makeSearchField("patientId", "Patient ID")),
      date_(makeSearchField("date", "2024-01-31, or 2024-01-01..2024-06-30")),
      tree_(new ArchiveTree),
      pull_(makeButton("pull", "Add to the study", [this] { pull(); })) {
    setObjectName("pullDialog");
    setWindowTitle("Get from an archive");
    resize(860, 620);
    QPushButton* find = makeButton("search", "Search", [this] { search(); });
    find->setDefault(true);
    QBoxLayout* fields = layRow(nullptr, {{name_, 3}, {patientId_, 2}, {date_, 4}, find}, {}, 8);
    QBoxLayout* query = layColumn(nullptr, {makeLabel("Patient and date", "fine"), fields}, {}, 2);
    layOut(makeColumn({&form(), query, {tree_, 1}, realNames_}, {}, 10), pull_);

    form().addressChanged.connect([this] {
        tree_->list({});  // They are another archive's.
        showState();
    });
    tree_->seriesWanted.connect([this](const std::string& uid) { fetchSeries(uid); });
    connect(tree_, &QTreeWidget::itemChanged, this, [this] { showState(); });
    connect(this, &QDialog::finished, this, [this] {
        if (!cases_.empty()) added(std::exchange(cases_, {}));
    });
    (form().access().address.empty() ? static_cast<QWidget*>(&form()) : name_)->setFocus();
    pull_->setEnabled(false);
}

void PullDialog::search() {
    if (busy()) return;
    const ArchiveQuery query{name_->text().toStdString(), patientId_->text().toStdString(),
                             date_->text().toStdString()};
    tree_->list({});
    start("Searching…", [this, query, archives = archives_, access = form().access()](const TransferMonitor& monitor) {
        return [this, found = archives.findExaminations(access, query, monitor)] {
            form().remember();
            say(found.empty() ? "No examination matches."
                              : countOf(found.size(), "examination") + ". Tick what to add.");
            tree_->list(found);
        };
    });
}

void PullDialog::fetchSeries(const std::string& examinationUid) {
    if (busy()) return;
    start("Listing the series…",
          [this, examinationUid, archives = archives_, access = form().access()](const TransferMonitor& monitor) {
              return [this, examinationUid, found = archives.findSeries(access, examinationUid, monitor)] {
                  tree_->listSeries(examinationUid, found);
                  say("Tick what to add.");
              };
          });
}

void PullDialog::pull() {
    start("Pulling…", [this, choice = tree_->ticked(), study = study_, names = namesChosenIn(*realNames_),
                       archives = archives_, access = form().access()](const TransferMonitor& monitor) {
        std::vector<ArchivedSeries> series = choice.series;
        for (const std::string& examination : choice.examinations)
            for (const ArchivedSeries& one : archives.findSeries(access, examination, monitor))
                if (one.isOfUse()) series.push_back(one);
        if (series.empty()) throw Error("What is ticked has no images or outlines.");
        return [this, result = archives.pull(access, series, study, names, monitor)] { showResult(result); };
    });
}

void PullDialog::showResult(const PullResult& result) {
    form().remember();
    cases_.insert(cases_.end(), result.cases.begin(), result.cases.end());
    if (result.failures.empty() && !warned()) return accept();
    QStringList failures;
    for (const std::string& failure : result.failures) failures << toQt(failure);
    if (!failures.isEmpty()) showFailure(failures.join('\n'));
    if (!result.cases.empty()) say(countOf(result.cases.size(), "case") + " added. Close this to open the study.");
}

void PullDialog::showState() {
    const ArchiveTree::Choice choice = tree_->ticked();
    pull_->setEnabled(!busy() && !(choice.examinations.empty() && choice.series.empty()));
}

}  // namespace limn::ui
