#include "ui/views/ViewGrid.h"

#include <QClipboard>
#include <QEvent>
#include <QGridLayout>
#include <QGuiApplication>
#include <QTimer>
#include <utility>

#include "ui/dialogs/SaveDialog.h"
#include "ui/views/MipView.h"
#include "ui/views/SliceView.h"
#include "ui/views/SurfaceView.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

class ViewGrid : public QWidget {
public:
    ViewGrid(Workbench& bench, Toolbox& toolbox) : bench_(bench), grid_(new QGridLayout(this)) {
        setObjectName("divider");
        setAttribute(Qt::WA_StyledBackground);
        grid_->setContentsMargins(1, 0, 1, 0);
        grid_->setSpacing(1);
        for (const auto& [view, name] : {std::pair(View::Axial, "axial"), std::pair(View::Sagittal, "sagittal"),
                                         std::pair(View::Coronal, "coronal"), std::pair(View::Beside, "beside")})
            add(view, new SliceView(bench, toolbox, view, this), name);
        add(View::Surfaces, new SurfaceView(bench, toolbox, this), "surfaces");
        add(View::Mip, new MipView(bench, toolbox, this), "mip");
        for (const View view : {View::Axial, View::Sagittal, View::Coronal}) {
            slices(view).cameraMoved.connect([this, view] { slices(View::Beside).followCamera(slices(view)); });
            slices(View::Beside).cameraMoved.connect([this, view] {
                if (slices(View::Beside).isVisible()) slices(view).followCamera(slices(View::Beside));
            });
        }
        follow([this] { arrange(); }, bench.display.arrangement.changed, bench.display.enlarged.changed,
               bench.display.mipShown.changed);

        bench.on(Action::NextSlice, [this] { pointedSlices().scroll(1); });
        bench.on(Action::PreviousSlice, [this] { pointedSlices().scroll(-1); });
        bench.on(Action::NudgeLeft, [this] { pointedSlices().nudge(-1, 0); });
        bench.on(Action::NudgeRight, [this] { pointedSlices().nudge(1, 0); });
        bench.on(Action::NudgeUp, [this] { pointedSlices().nudge(0, -1); });
        bench.on(Action::NudgeDown, [this] { pointedSlices().nudge(0, 1); });
        bench.on(Action::RemovePrompt, [this] { pointedSlices().removePromptUnderPointer(); });
        bench.on(Action::Enlarge, [this] { toggleEnlarged(last_); });
        bench.on(Action::AddKeyImage, [this] { addKeyImage(); });
        bench.on(Action::CopyPicture, [this] {
            QGuiApplication::clipboard()->setImage(picture());
            bench_.session.noticed("The view is on the clipboard.");
        });
        bench.on(Action::SavePicture, [this] { askToSavePicture(picture(), bench_.session, this); });
        bench.session.promptAnswered.connect([this](Session::Clock::time_point made) { clickMade_ = made; });

        // No one reacts to a new image this fast: input that arrives sooner was aimed at the case before.
        reactionTime_.setSingleShot(true);
        reactionTime_.setInterval(100);
        reactionTime_.callOnTimeout([this] { bench_.session.markSeen(); });
        bench.session.caseOpened.connect([this] {
            reactionTime_.stop();
            caseIsNew_ = true;
        });
    }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() != QEvent::Enter && event->type() != QEvent::MouseMove) return false;
        for (const auto& [view, widget] : views_)
            if (widget == watched) point(view);
        return false;
    }

private:
    void add(View view, SceneWidget* widget, const char* name) {
        views_[view] = widget;
        widget->setObjectName(name);
        widget->setAccessibleName(QString(name) + " view");
        widget->installEventFilter(this);
        widget->painted.connect([this] { notePainted(); });

        QToolButton* enlarge = makeIconButton("enlarge", "Enlarge this view", "enlarge");
        enlarge->setFocusPolicy(Qt::NoFocus);  // It has a key.
        enlarge->setIconSize({13, 13});
        enlarge->setCursor(Qt::ArrowCursor);
        followKeys(bench_, Action::Enlarge, *enlarge);
        connect(enlarge, &QToolButton::clicked, [this, view] { toggleEnlarged(view); });
        layColumn(widget, {{enlarge, 0, Qt::AlignTop | Qt::AlignRight}}, {3, 3, 3, 3});
    }

    [[nodiscard]] SliceView& slices(View view) const { return static_cast<SliceView&>(*views_.at(view)); }
    [[nodiscard]] SliceView& pointedSlices() const { return slices(lastSlices_); }

    void point(View view) {
        last_ = view;
        if (view != View::Surfaces && view != View::Mip) lastSlices_ = view;
    }

    /// Of the view that the pointer was last over, without its button.
    [[nodiscard]] QImage picture() const {
        SceneWidget& view = *views_.at(last_);
        QImage drawn(view.size() * view.devicePixelRatio(), QImage::Format_RGB32);
        drawn.setDevicePixelRatio(view.devicePixelRatio());
        view.render(&drawn, {}, {}, QWidget::DrawWindowBackground);
        return drawn;
    }

    void addKeyImage() {
        const auto add = [key = pointedSlices().keyImage()](Markups& markups, const Grid& /*grid*/) {
            markups.keyImages.push_back(key);
        };
        bench_.session.send(ChangeMarkups{add}, [this](bool succeeded) {
            if (succeeded) bench_.session.noticed("The view is a key image now. Measurements lists them.");
        });
    }

    /// Each view that is shown, with its cells in the grid.
    [[nodiscard]] std::map<View, QRect> places() const {
        const auto [layout, main] = bench_.display.arrangement();
        if (const std::optional<View> enlarged = bench_.display.enlarged()) return {{*enlarged, {0, 0, 1, 1}}};
        if (layout == Layout::SideBySide) return {{main, {0, 0, 1, 1}}, {View::Beside, {1, 0, 1, 1}}};
        std::map<View, QRect> cells;
        int next = 0;
        for (const View view : {View::Axial, View::Sagittal, View::Coronal, View::Surfaces}) {
            if (layout == Layout::Four) {
                cells[view] = {next % 2, next / 2, 1, 1};
                ++next;
            } else {
                cells[view] = view == main ? QRect(0, 0, 1, 3) : QRect(1, next++, 1, 1);
            }
        }
        return cells;
    }

    void arrange() {
        std::map<View, QRect> cells;
        const View volume = bench_.display.mipShown() ? View::Mip : View::Surfaces;
        for (const auto& [view, cell] : places())
            cells[view == View::Surfaces || view == View::Mip ? volume : view] = cell;
        QRect used;
        for (const auto& [view, widget] : views_) {
            grid_->removeWidget(widget);
            const QRect cell = cells.contains(view) ? cells.at(view) : QRect();
            if (!cell.isNull()) grid_->addWidget(widget, cell.y(), cell.x(), cell.height(), cell.width());
            widget->setVisible(!cell.isNull());
            used |= cell;
        }
        for (int row = 0; row < 3; ++row) grid_->setRowStretch(row, row < used.height() ? 1 : 0);
        grid_->setColumnStretch(0, used.height() == 3 ? 5 : 2);
        grid_->setColumnStretch(1, used.width() == 2 ? 2 : 0);
        if (!cells.contains(last_)) point(cells.begin()->first);
        for (const auto& [view, cell] : cells)
            if (view < View::Surfaces) slices(View::Beside).followCamera(slices(view));
    }

    void notePainted() {
        if (std::exchange(caseIsNew_, false)) {
            afterFrame([this] {
                if (!caseIsNew_) reactionTime_.start();
            });
        }
        if (const auto made = std::exchange(clickMade_, std::nullopt)) {
            afterFrame([this, made] {
                bench_.lastClickMs.set(
                    std::chrono::duration<double, std::milli>(Session::Clock::now() - *made).count());
            });
        }
    }

    void afterFrame(const std::function<void()>& call) { QMetaObject::invokeMethod(this, call, Qt::QueuedConnection); }

    void toggleEnlarged(View view) {
        Setting<std::optional<View>>& enlarged = bench_.display.enlarged;
        enlarged.set(enlarged() ? std::nullopt : std::optional(view));
    }

    Workbench& bench_;
    QGridLayout* grid_;
    std::map<View, SceneWidget*> views_;
    View last_ = View::Axial, lastSlices_ = View::Axial;  ///< That the pointer was last over.
    bool caseIsNew_ = false;
    QTimer reactionTime_;
    std::optional<Session::Clock::time_point> clickMade_;  ///< Of a click whose answer is not yet on the screen.
};

}  // namespace

QWidget* makeViewGrid(Workbench& bench, Toolbox& toolbox) { return new ViewGrid(bench, toolbox); }

}  // namespace limn::ui
