#include "ui/archive/ArchiveTree.h"

#include <QHeaderView>

#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

constexpr int uidRole = Qt::UserRole;

QTreeWidgetItem* makeTickRow(const std::string& title, const QString& detail, Qt::CheckState ticked) {
    auto* row = new QTreeWidgetItem({toQt(title), detail});
    row->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable | Qt::ItemIsUserCheckable | Qt::ItemIsAutoTristate);
    row->setCheckState(0, ticked);
    row->setForeground(1, theme::muted);
    return row;
}

}  // namespace

ArchiveTree::ArchiveTree() {
    setObjectName("archiveTree");
    setAccessibleName("Examinations");
    setColumnCount(2);
    setHeaderHidden(true);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    connect(this, &QTreeWidget::itemExpanded, this, [this](const QTreeWidgetItem* row) {
        if (row->childCount() == 0) seriesWanted(row->data(0, uidRole).toString().toStdString());
    });
}

void ArchiveTree::list(const std::vector<ArchivedExamination>& examinations) {
    clear();
    examinations_.clear();
    series_.clear();
    std::map<std::string, QTreeWidgetItem*> patients;
    for (const ArchivedExamination& examination : examinations) {
        if (examinations_.contains(examination.uid)) continue;
        QTreeWidgetItem*& patient = patients[patientOf(examination) + '\n' + examination.issuer];
        if (patient == nullptr) {
            patient =
                makeTickRow(patientOf(examination),
                            examination.issuer.empty() ? "" : toQt("ID from " + examination.issuer), Qt::Unchecked);
            patient->setFont(0, theme::font(12, true));
            addTopLevelItem(patient);
        }
        QTreeWidgetItem* row = makeTickRow(titleOf(examination), toQt(examination.modalities), Qt::Unchecked);
        row->setData(0, uidRole, toQt(examination.uid));
        row->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
        patient->addChild(row);
        patient->setExpanded(true);
        examinations_[examination.uid] = row;
    }
    if (examinations_.size() == 1) examinations_.begin()->second->setExpanded(true);
}

void ArchiveTree::listSeries(const std::string& examinationUid, const std::vector<ArchivedSeries>& series) {
    QTreeWidgetItem* examination = examinations_.at(examinationUid);
    const bool whole = examination->checkState(0) == Qt::Checked;
    for (const ArchivedSeries& one : series) {
        if (!one.isOfUse()) continue;
        QTreeWidgetItem* row = makeTickRow(titleOf(one), one.instances > 0 ? countOf(one.instances, "file") : "",
                                           whole ? Qt::Checked : Qt::Unchecked);
        examination->addChild(row);
        series_[row] = one;
    }
}

ArchiveTree::Choice ArchiveTree::ticked() const {
    Choice choice;
    for (const auto& [uid, examination] : examinations_) {
        if (examination->childCount() == 0 && examination->checkState(0) == Qt::Checked)
            choice.examinations.push_back(uid);
        for (int n = 0; n < examination->childCount(); ++n)
            if (examination->child(n)->checkState(0) == Qt::Checked)
                choice.series.push_back(series_.at(examination->child(n)));
    }
    return choice;
}

}  // namespace limn::ui
