#include <QPainter>
#include <QScrollArea>
#include <QTextDocument>
#include <QTimer>
#include <algorithm>
#include <cmath>

#include "engine/core/messages/Advice.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// QLabel breaks lines only between words, and would cut a long file name off.
class NoteText : public QLabel {
public:
    explicit NoteText(const char* name, const QString& words = {}) {
        setObjectName(name);
        setTextFormat(Qt::PlainText);
        setText(words);
        setWordWrap(true);
    }
    [[nodiscard]] QSize minimumSizeHint() const override { return {}; }
    [[nodiscard]] int heightForWidth(int room) const override {
        return static_cast<int>(std::ceil(laidOut(room)->size().height()));
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        laidOut(width())->drawContents(&painter);
    }

private:
    [[nodiscard]] std::unique_ptr<QTextDocument> laidOut(int room) const {
        auto document = std::make_unique<QTextDocument>();
        document->setDefaultFont(theme::font(12));
        document->setDocumentMargin(2);
        document->setPlainText(text());
        document->setTextWidth(room);
        return document;
    }
};

/// A notice goes by itself. A failure stays until it is dismissed, pushed out, or the user moves on to another case.
/// Above them stands what stays wrong until something is done.
class Notes : public QScrollArea {
public:
    Notes(Workbench& bench, int room) : column_(layColumn(new QWidget, {}, {6, 4, 6, 6}, 4)) {
        setObjectName("notes");
        setFixedWidth(room);
        setFrameShape(NoFrame);
        setFocusPolicy(Qt::NoFocus);
        setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        setWidget(column_->parentWidget());
        setWidgetResizable(true);

        Session& session = bench.session;
        QPushButton* reload =
            makeButton("reload", "Read it again", [&session] { session.send(OpenCase{session.caseId()}); });
        addAlert("storageProblem", session.storageProblem,
                 makeButton("saveCopy", "Save a copy…", [&bench] { bench.trigger(Action::SaveAs); }));
        addAlert("sourceProblem", session.sourceProblem, reload);
        follow([reload, &session] { reload->setVisible(session.study().has_value()); }, session.studyChanged);

        session.noticed.connect([this](const std::string& message) { add(toQt(withoutOptions(message)), false); });
        session.failed.connect([this](const std::string& message) { add(toQt(withoutOptions(message)), true); });
        session.leavingCase.connect([this] {
            while (!notes_.empty()) remove(notes_.back().widget);
        });
    }

    [[nodiscard]] QSize sizeHint() const override { return {width(), wanted_}; }
    [[nodiscard]] QSize minimumSizeHint() const override { return {width(), 0}; }

private:
    struct Note {
        QWidget* widget;
        QString message;
        bool failure;
    };

    void addAlert(const char* name, Setting<std::string>& problem, QPushButton* remedy) {
        QWidget* alert = makePanel("standingAlert");
        auto* text = new NoteText(name);
        layColumn(alert, {text, {remedy, 0, Qt::AlignRight}}, {8, 4, 6, 6}, 4);
        column_->addWidget(alert);
        follow(
            [=, this, &problem] {
                text->setText(toQt(problem()));
                alert->setHidden(problem().empty());
                fit();
            },
            problem.changed);
    }

    void add(const QString& message, bool failure) {
        constexpr std::size_t most = 3;
        if (const auto same = std::ranges::find(notes_, message, &Note::message); same != notes_.end())
            remove(same->widget);
        if (notes_.size() == most) remove(std::ranges::min(notes_, {}, &Note::failure).widget);

        QWidget* widget = makePanel("banner");
        widget->setProperty("failure", failure);
        QToolButton* dismiss = makeIconButton("dismiss", "Dismiss", "close");
        connect(dismiss, &QToolButton::clicked, [this, widget] { remove(widget); });
        if (!failure) QTimer::singleShot(4000 + 50 * static_cast<int>(message.size()), dismiss, &QToolButton::click);
        layRow(widget, {{new NoteText("message", message), 1}, {dismiss, 0, Qt::AlignTop}}, {8, 4, 2, 4});

        column_->insertWidget(column_->count() - static_cast<int>(notes_.size()), widget);
        widget->show();
        notes_.push_back({widget, message, failure});
        fit();
    }

    void remove(QWidget* widget) {
        std::erase_if(notes_, [widget](const Note& note) { return note.widget == widget; });
        if (widget->isAncestorOf(window()->focusWidget())) window()->setFocus();
        column_->removeWidget(widget);
        widget->hide();
        widget->deleteLater();
        fit();
    }

    // What is more scrolls, so that the window never has to grow.
    void fit() {
        constexpr int tallest = 260;
        column_->invalidate();
        wanted_ = column_->isEmpty() ? 0 : std::min(column_->totalHeightForWidth(width()), tallest);
        setMaximumHeight(wanted_);
        updateGeometry();
    }

    QBoxLayout* column_;
    int wanted_ = 0;
    std::vector<Note> notes_;
};

}  // namespace

QWidget* makeNotes(Workbench& bench, int width) { return new Notes(bench, width); }

}  // namespace limn::ui
