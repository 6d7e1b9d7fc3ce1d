#include <algorithm>

#include "ui/panels/CaseRows.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Popups.h"
#include "ui/widgets/TextField.h"

namespace limn::ui {
namespace {

bool isRanked(const Session& session) { return session.study() && session.study()->leastSureFirst; }

QString rankingNote(const Session& session) {
    const auto waiting = std::ranges::count_if(session.cases(), &CaseSummary::awaitsRanking);
    if (!isRanked(session) || waiting == 0) return {};
    return session.newestPromoted() != nullptr ? countOf(waiting, "case") + " not ranked yet."
                                               : "Cases are ranked once the study has a model.";
}

QWidget* makeSearch(Workbench& bench, CaseRows* rows) {
    auto* field = new TextField("caseSearch", "Search");
    QObject::connect(field, &QLineEdit::textChanged, [rows](const QString& text) { rows->search.set(text.trimmed()); });
    field->entered.connect([rows] {
        if (rows->count() == 1) rows->open(0);
    });
    field->escaped.connect([field] { field->clear(); });
    bench.on(Action::FindCase, [field] {
        field->setFocus();
        field->selectAll();
    });
    QComboBox* states = makeChoice("caseStates", "Cases to list", rows->state, CaseRows::states());
    states->setFixedWidth(96);
    return makeRow({field, states});
}

/// A comment belongs to the case that was open when it was typed. One that cannot be stored is tried again later.
class CommentField : public TextField {
public:
    explicit CommentField(Session& session) : TextField("comment", "Comment"), session_(session) {
        connect(this, &QLineEdit::editingFinished, [this] { store(); });
        session.leavingCase.connect([this] { store(); });
        session.storageProblem.changed.connect([this] {
            if (session_.storageProblem().empty() && !hasFocus()) store();
        });
        session.caseOpened.connect([this] {
            store();
            caseId_ = session_.caseId();
            setText(session_.summary() != nullptr ? toQt(session_.summary()->comment) : QString());
            setCursorPosition(0);
        });
    }

private:
    void store() {
        if (!isModified()) return;
        setModified(false);
        session_.send(SetComment{caseId_, text().trimmed().toStdString()}, [this, caseId = caseId_](bool saved) {
            if (!saved && caseId == caseId_ && !session_.changingCase()) setModified(true);
        });
    }

    Session& session_;
    std::string caseId_;
};

QWidget* makeCaseNotes(Workbench& bench) {
    Session& session = bench.session;
    QToolButton* flag = makeToolButton(bench, Action::Flag);
    const auto flagged = [&session] { return session.summary() != nullptr && session.summary()->flagged; };
    bench.on(Action::Flag, [&session, flagged] { session.send(SetFlag{session.caseId(), !flagged()}); });
    follow([=] { flag->setIcon(theme::icon(flagged() ? "flagged" : "flag")); }, session.studyChanged,
           session.caseOpened);
    return makeRow({new CommentField(session), flag, makeToolButton(bench, Action::Skip)}, 2);
}

}  // namespace

QWidget* makeCaseList(Workbench& bench) {
    Session& session = bench.session;
    QLabel* progress = makeLabel({}, "muted", "progress");
    QLabel* synthetic = makeLabel("SYNTHETIC", "badge", "synthetic");
    synthetic->setToolTip("These images are generated. They are not patients.");
    QLabel* ranking = makeWrappedLabel({}, "muted", "ranking");
    ranking->setIndent(6);

    QToolButton* order = makeSmallButton("leastSureFirst", "Least sure first", "sort");
    order->setToolTip("Put the cases that the model is least sure of first: it has the most to learn from them");
    order->setCheckable(true);
    QObject::connect(order, &QToolButton::clicked, [order, &session](bool on) {
        session.send(SetCaseOrder{on}, [order, &session](bool /*succeeded*/) { order->setChecked(isRanked(session)); });
    });
    QToolButton* effort = makeIconButton("effort", "Effort", "effort");
    effort->setToolTip("Clicks and minutes per case, and how much of each proposal was changed");
    addPopover(effort, makeEffortPlots(bench));

    auto* rows = new CaseRows(session);
    QBoxLayout* heading = layRow(nullptr, {makeLabel("CASES", "heading"), spareRoom, progress}, {6, 0, 6, 0});
    QWidget* panel = makeColumn(
        {heading,
         makeSearch(bench, rows),
         layRow(nullptr, {order, spareRoom, effort}),
         {rows, 1},
         ranking,
         {synthetic, 0, Qt::AlignHCenter},
         makeCaseNotes(bench),
         makeRow({makeToolButton(bench, Action::ShowSeries, true), makeToolButton(bench, Action::ShowReview, true),
                  makeToolButton(bench, Action::ShowHistory)},
                 2)},
        {6, 8, 6, 6}, 4);

    follow(
        [=, &session] {
            const auto done = std::ranges::count_if(session.cases(), [](const CaseSummary& item) {
                return item.state == CaseState::Done && !item.editedSinceSubmit;
            });
            progress->setText(session.study() ? QString("%1 of %2 done").arg(done).arg(session.cases().size()) : "");
            synthetic->setVisible(session.study() && session.study()->synthetic);
            order->setChecked(isRanked(session));
            ranking->setText(rankingNote(session));
            ranking->setVisible(!ranking->text().isEmpty());
        },
        session.studyChanged, session.learningChanged);
    return panel;
}

}  // namespace limn::ui
