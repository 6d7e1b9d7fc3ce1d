#include <QComboBox>
#include <algorithm>
#include <ranges>

#include "ui/panels/Panels.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

Table::Cell diceCell(std::optional<double> dice) {
    return dice ? Table::Cell{QString::number(*dice, 'f', 3)} : Table::Cell{"n/a", theme::muted};
}

Table::Cell changeCell(double change) {
    const QString size = QString::number(std::abs(change), 'f', 3);
    if (size == "0.000") return {size, theme::muted};
    return change > 0 ? Table::Cell{"+" + size, theme::good} : Table::Cell{"−" + size, theme::bad};
}

Table::Cell outcomeOf(const ModelVersion& version, const Session& session) {
    const QString mark = version.provisional ? ", provisional" : "";
    if (version.id == session.learning().liveVersion) return {"live" + mark, theme::good};
    if (&version == session.newestPromoted()) return {"next" + mark, theme::accent};
    return version.promoted ? Table::Cell{"went live" + mark} : Table::Cell{"set aside", theme::muted};
}

Table::Row rowOf(const ModelVersion& version, const Session& session) {
    const bool stale = isStale(version, *session.learning().versions);
    const auto scoreCell = [stale](std::optional<double> dice) {
        return stale && dice ? Table::Cell{"(" + diceCell(dice).text + ")", theme::muted} : diceCell(dice);
    };
    const std::optional<DicePair> mean = meanOf(version.latestScores());
    const std::optional<double> changed = meanShareOf(changedSharesOf(session.cases(), nameOfVersion(version.id)));
    return {{QString::number(version.id)},
            scoreCell(version.dice),
            scoreCell(mean ? std::optional(mean->clicked) : std::nullopt),
            {changed ? percent(*changed) : QString()},
            outcomeOf(version, session),
            {toQt(version.reason), theme::muted}};
}

/// A row for each label. Both scorecards hold the same cases.
std::vector<Table::Row> compare(const Scorecard& chosen, const Scorecard& other, const LabelScheme& labels) {
    const std::map<LabelValue, DicePair> ours = meansByLabel(chosen), theirs = meansByLabel(other);
    std::vector<Table::Row> rows;
    for (const Label& label : labels) {
        const auto cases =
            std::ranges::count_if(chosen, [&](const CaseScore& one) { return one.labels.contains(label.value); });
        Table::Row& row = rows.emplace_back(Table::Row{{toQt(label.name)}, {QString::number(cases)}});
        for (const auto kind : {&DicePair::alone, &DicePair::clicked}) {
            const auto diceIn = [&](const std::map<LabelValue, DicePair>& means) {
                return means.contains(label.value) ? std::optional(means.at(label.value).*kind) : std::nullopt;
            };
            const std::optional<double> now = diceIn(ours), was = diceIn(theirs);
            row.insert(row.end(), {diceCell(now), diceCell(was), now && was ? changeCell(*now - *was) : diceCell({})});
        }
    }
    return rows;
}

/// Versions come and go while it is open, so it knows the user's choices by their ids.
class VersionList : public QWidget {
public:
    explicit VersionList(Session& session) : session_(session) {
        setFixedSize(780, 500);
        versions_->setSelectionMode(QAbstractItemView::SingleSelection);
        rivals_->setObjectName("rival");
        rivals_->setAccessibleName("Compared with");
        rivals_->setMinimumWidth(160);

        QBoxLayout* against = layRow(nullptr, {makeLabel("Compared with"), rivals_, {shared_, 1}}, {}, 8);
        QLabel* hint = makeLabel("A version takes over between cases, and learning goes on from it.", "muted");
        QLabel* legend = makeLabel(
            "Figures in brackets are from earlier held-out cases. "
            "Changed: how much of its proposals you changed.",
            "muted");
        QBoxLayout* foot = layRow(nullptr, {{hint, 1}, use_}, {}, 8);
        layColumn(this, {{versions_, 5}, legend, reason_, against, {comparison_, 4}, foot}, {}, 8);

        connect(versions_, &Table::currentItemChanged, [this](QTreeWidgetItem* item) {
            if (item == nullptr) return;
            chosen_ = listed_.at(versions_->indexOfTopLevelItem(item));
            showChosen();
        });
        connect(rivals_, &QComboBox::activated, [this] {
            rival_ = rivals_->currentData().toInt();
            showChosen();
        });
        follow(
            [this] {
                if (isVisible()) showVersions();
            },
            session.learningChanged, session.labelsChanged, session.studyChanged);
    }

protected:
    void showEvent(QShowEvent* /*event*/) override {
        chosen_ = kept().empty() ? 0 : kept().back().id;
        rival_ = 0;
        showVersions();
        versions_->scrollToTop();
    }

private:
    [[nodiscard]] const std::vector<ModelVersion>& kept() const { return *session_.learning().versions; }

    void showVersions() {
        const QSignalBlocker quiet(versions_);
        std::vector<Table::Row> rows;
        listed_.clear();
        for (const ModelVersion& version : std::views::reverse(kept())) {
            rows.push_back(rowOf(version, session_));
            listed_.push_back(version.id);
        }
        versions_->setRows(rows);
        versions_->setCurrentItem(versions_->topLevelItem(std::ranges::find(listed_, chosen_) - listed_.begin()));
        showChosen();
    }

    /// The one that the user named, or else the live one, or else the newest of the others that went live.
    [[nodiscard]] const ModelVersion* rival() const {
        const auto rank = [this](const ModelVersion& version) {
            return std::tuple(version.id != chosen_, version.id == rival_,
                              version.id == session_.learning().liveVersion, version.promoted, version.id);
        };
        return kept().size() > 1 ? &*std::ranges::max_element(kept(), {}, rank) : nullptr;
    }

    void showChosen() {
        const ModelVersion *chosen = session_.version(chosen_), *due = session_.newestPromoted();
        const bool older = due != nullptr && chosen_ < due->id && chosen != nullptr && chosen->promoted;
        use_->setText(QString(older ? "Roll back to version %1" : "Use version %1").arg(chosen_));
        use_->setEnabled(chosen != nullptr && chosen != due);
        const QString name = QString("Version %1").arg(chosen_);
        if (chosen == nullptr) {
            reason_->setText(name + " is no longer kept.");
            shared_->clear();
            return comparison_->setRows({});
        }
        reason_->setText(name + " learned from " + countOf(chosen->trainingCases, "case") + ". " +
                         toQt(chosen->reason));
        showComparison(*chosen, rival());
    }

    void showComparison(const ModelVersion& chosen, const ModelVersion* other) {
        if (!rivals_->view()->isVisible()) {
            rivals_->clear();
            for (const int id : listed_)
                if (id != chosen.id) rivals_->addItem(QString("version %1").arg(id), id);
            if (other != nullptr) rivals_->setCurrentIndex(rivals_->findData(other->id));
            rivals_->setEnabled(other != nullptr);
        }
        const QString ours = QString("v%1").arg(chosen.id), theirs = other ? QString("v%1").arg(other->id) : "";
        comparison_->setHeaderLabels(
            {"Label", "Cases", "Dice: " + ours, theirs, "Change", "With clicks: " + ours, theirs});
        if (other == nullptr) {
            shared_->setText("There is no other version yet.");
            return comparison_->setRows(compare(chosen.latestScores(), {}, session_.labels()));
        }
        const Scorecard shared = sharedWith(chosen.latestScores(), other->latestScores());
        shared_->setText(shared.empty()
                             ? "They were scored on no case in common."
                             : "on " + countOf(shared.size(), "held-out case") + " that both were scored on");
        comparison_->setRows(compare(shared, sharedWith(other->latestScores(), shared), session_.labels()));
    }

    Session& session_;
    Table* versions_ = new Table("versionTable", "Versions",
                                 {{"Version", 60},
                                  {"Dice", 64, Qt::AlignRight},
                                  {"With clicks", 84, Qt::AlignRight},
                                  {"Changed", 72, Qt::AlignRight},
                                  {"Outcome", 144},
                                  {"Why"}});
    QLabel* reason_ = makeWrappedLabel({}, "", "reason");
    QComboBox* rivals_ = new QComboBox;
    QLabel* shared_ = makeLabel({}, "muted", "sharedCases");
    Table* comparison_ = new Table("comparison", "Comparison",
                                   {{},
                                    {"", 52, Qt::AlignRight},
                                    {"", 100, Qt::AlignRight},
                                    {"", 60, Qt::AlignRight},
                                    {"", 66, Qt::AlignRight},
                                    {"", 140, Qt::AlignRight},
                                    {"", 60, Qt::AlignRight},
                                    {"Change", 66, Qt::AlignRight}});
    QPushButton* use_ = makeButton("useVersion", "Use this version", [this] { session_.send(UseVersion{chosen_}); });
    std::vector<int> listed_;
    int chosen_ = 0, rival_ = 0;
};

}  // namespace

QWidget* makeVersionList(Workbench& bench) { return new VersionList(bench.session); }

}  // namespace limn::ui
