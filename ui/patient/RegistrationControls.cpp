#include <QTimer>

#include "engine/core/patient/OtherImage.h"
#include "ui/patient/PatientWindows.h"
#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// Registers the fused image, shows it so that the result can be judged, and moves it by hand.
class RegistrationControls : public QWidget {
public:
    explicit RegistrationControls(Workbench& bench) : bench_(bench) {
        Session& session = bench.session;
        layColumn(
            this,
            {status_,
             makeRow({makeChoice("registrationKind", "Kind of registration", kind_, {"Rigid", "Affine", "Deformable"}),
                      start_,
                      makeButton("importRegistration", "From DICOM…",
                                 [&bench] { bench.trigger(Action::ImportRegistration); }),
                      makeButton("resetAlignment", "Reset", [&session] { session.send(AlignFused{}); }), spareRoom,
                      makeChoice("alignmentCheck", "How to check the alignment", check_,
                                 {"Blend", "Checkerboard", "Flicker"})}),
             makeNudges()},
            {}, 8);
        session.registrationProgressed.connect([this](const RegistrationProgressed& progress) {
            running_ = progress.finished ? std::nullopt : std::optional(progress.share);
            failure_ = toQt(progress.failure);
            if (!failure_.isEmpty() && !isVisible()) bench_.session.failed(progress.failure);
            showStatus();
        });
        follow(
            [this] {
                failure_.clear();
                showStatus();
            },
            bench.display.fusion.changed);
        check_.changed.connect([this] { applyCheck(); });
        flicker_.setInterval(500);
        flicker_.callOnTimeout([&shown = bench.display.fusionShown] { shown.set(!shown()); });
    }

protected:
    void hideEvent(QHideEvent* /*event*/) override { check_.set(0); }

private:
    [[nodiscard]] QWidget* makeNudges() {
        auto* row = new QWidget;
        QBoxLayout* layout = layRow(
            row, {makeLabel("Nudge", "muted"), makeNumber("nudgeStep", "Step of a nudge", step_, 0.1, 20)}, {}, 3);
        const auto add = [&](const char* text, const QString& tip, int axis, int sign, bool turns) {
            QToolButton* button = makeSmallButton(text, text);
            button->setToolButtonStyle(Qt::ToolButtonTextOnly);
            button->setToolTip(tip);
            connect(button, &QToolButton::clicked, [=, this] {
                Nudge nudge{.centre = bench_.session.shown()->image().grid.pointAt(bench_.crosshair())};
                (turns ? nudge.degrees : nudge.shiftMm)[axis] = sign * step_();
                bench_.session.send(AlignFused{nudge});
            });
            layout->addWidget(button);
        };
        for (int n = 0; const char* side : {"R", "L", "A", "P", "I", "S"}) {
            add(side, QString("Move the fused image that many millimetres towards %1").arg(side), n / 2, n % 2 * 2 - 1,
                false);
            ++n;
        }
        for (int n = 0; const char* turn : {"Sag ↶", "Sag ↷", "Cor ↶", "Cor ↷", "Ax ↶", "Ax ↷"}) {
            // The sagittal view looks against its axis, and the others along theirs.
            add(turn, "Turn it by that many degrees around the crosshair, in that plane", n / 2,
                (n % 2 * 2 - 1) * (n < 2 ? -1 : 1), true);
            ++n;
        }
        return row;
    }

    void startOrCancel() {
        bench_.session.send(running_ ? Command(CancelRegistration{})
                                     : Command(RegisterFused{static_cast<RegistrationKind>(kind_())}));
    }

    void showStatus() {
        const std::optional<Fusion>& fusion = bench_.display.fusion();
        setEnabled(fusion && fusion->own);
        start_->setText(running_ ? "Cancel" : "Register");
        if (!fusion || !fusion->own) return status_->setText("Fuse a series to register it.");
        const QString state = QString("The fused image is %1.").arg(describe(fusion->alignment));
        status_->setText(running_ ? "Registering… " + percent(*running_)
                                  : (failure_.isEmpty() ? state : failure_ + " " + state));
        status_->setStyleSheet(!running_ && (!failure_.isEmpty() || fusion->alignment == Alignment::None)
                                   ? "color: " + theme::warning.name()
                                   : "");
    }

    void applyCheck() {
        render::FusionLook look = bench_.display.fusionLook();
        look.check = static_cast<render::FusionLook::Check>(check_());
        bench_.display.fusionLook.set(look);
        bench_.display.fusionShown.set(true);
        if (look.check == render::FusionLook::Check::Alone)
            flicker_.start();
        else
            flicker_.stop();
    }

    Workbench& bench_;
    Setting<int> kind_, check_;
    Setting<double> step_{1};
    std::optional<double> running_;
    QString failure_;
    QTimer flicker_;
    QLabel* status_ = makeWrappedLabel({}, "", "alignment");
    QPushButton* start_ = makeButton("register", "Register", [this] { startOrCancel(); });
};

}  // namespace

QWidget* makeRegistrationControls(Workbench& bench) { return new RegistrationControls(bench); }

}  // namespace limn::ui
