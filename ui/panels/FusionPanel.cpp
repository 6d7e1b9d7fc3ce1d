#include "engine/core/patient/OtherImage.h"
#include "ui/panels/Panels.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// FusionLook, taken apart for the controls.
class LookControls : public QWidget {
public:
    explicit LookControls(Display& display) : display_(display) {
        QDoubleSpinBox *black = makeNumber("fusionBlack", "Darkest value", black_, -1e12, 1e12),
                       *white = makeNumber("fusionWhite", "Brightest value", white_, -1e12, 1e12);
        auto* opacity = new ShareSlider("fusionOpacity", "Opacity", [&display](double share) {
            display.fadeFusion(share - display.fusionLook().opacity);
        });
        layColumn(this,
                  {makeRow({makeLabel("Opacity", "muted"), opacity}),
                   makeRow({makeLabel("From", "muted"), black, makeLabel("to", "muted"), white}),
                   makeRow({makeChoice("fusionColours", "Colours", grey_, {"Hot colours", "Greys"}),
                            makeSwitch("fusionShown", display.fusionShown, "Shown", "shown", {})})},
                  {}, 8);

        display.fusion.changed.connect([=, this] {
            const render::FusionLook look = display_.fusionLook();
            for (QDoubleSpinBox* end : {black, white})
                fitToIntensities(*end, look.contrast.black(), look.contrast.white());
            adopting_ = true;
            black_.set(look.contrast.black());
            white_.set(look.contrast.white());
            adopting_ = false;
        });
        follow([opacity, &display] { opacity->showShare(display.fusionLook().opacity); }, display.fusionLook.changed);
        follow([this] { apply(); }, black_.changed, white_.changed, grey_.changed);
    }

private:
    void apply() {
        render::FusionLook look = display_.fusionLook();
        if (white_() > black_()) look.contrast = render::Contrast::between(black_(), white_());
        look.hot = grey_() == 0;
        if (!adopting_) display_.fusionLook.set(look);
    }

    Display& display_;
    Setting<double> black_, white_;
    Setting<int> grey_;
    bool adopting_ = false;
};

}  // namespace

QWidget* makeFusionPanel(Workbench& bench) {
    Display& display = bench.display;
    auto* panel = new QWidget;
    panel->setFixedWidth(250);
    QLabel* name = makeWrappedLabel({}, "", "fusionName");
    auto* look = new LookControls(display);
    QComboBox* channels = makeChoice("fusedChannel", "Fused channel");
    channels->setPlaceholderText("Fuse a channel");
    QPushButton* file = makeButton(bench, Action::Fuse);
    QPushButton* remove = makeButton("removeFusion", "Remove", [&display] { display.removeFusion(); });
    QPushButton* series =
        makeButton("registration", "Series and registration…", [&bench] { bench.trigger(Action::ShowSeries); });
    QPushButton* suv = makeButton(bench, Action::EnterSuv);
    QObject::connect(channels, &QComboBox::activated, [&display](int index) { display.fuseChannel(index); });
    for (QPushButton* button : {file, suv, series})
        QObject::connect(button, &QPushButton::clicked, [panel] { panel->window()->hide(); });

    layColumn(panel,
              {name, look, channels, makeRow({file, remove}), series,
               makeRow({suv, makeSwitch("mipShown", display.mipShown, "MIP", "volume",
                                        "A rotating maximum intensity projection, in place of the 3D view")})},
              {}, 8);
    follow(
        [=, &bench, &display] {
            const bool fused = display.fusion().has_value();
            name->setText(fused
                              ? display.fusion()->name +
                                    (display.fusion()->own ? QString(", ") + describe(display.fusion()->alignment) : "")
                              : "Show a second image over this one.");
            look->setVisible(fused);
            remove->setVisible(fused);
            channels->clear();
            const auto shown = bench.session.shown();
            for (int index = 0; shown && index < shown->image().channels; ++index)
                channels->addItem(channelName(shown->image(), index));
            channels->setVisible(channels->count() > 1);
        },
        display.fusion.changed, bench.session.caseOpened);
    return panel;
}

}  // namespace limn::ui
