#include "ui/panels/Panels.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
#include "ui/widgets/Popups.h"

namespace limn::ui {
namespace {

QWidget* makeOverwriteRule(Workbench& bench) {
    static constexpr std::array general{std::pair(Overwrite::All, "any label"),
                                        std::pair(Overwrite::Visible, "visible labels"),
                                        std::pair(Overwrite::None, "no label")};
    QComboBox* rules = makeChoice("overwrite", "Paint over");
    rules->setFixedWidth(124);
    rules->setToolTip("Which labels the tools and the model may take voxels from. Locked labels are always safe.");
    QObject::connect(rules, &QComboBox::activated, [&bench](int index) {
        const auto label = index - std::ssize(general);
        if (label >= 0) bench.overwrittenLabel.set(bench.session.labels()[label].value);
        bench.overwrite.set(label >= 0 ? Overwrite::OneLabel : general.at(index).first);
    });
    follow(
        [rules, &bench] {
            rules->clear();
            const auto add = [rules](const QString& text, bool chosen) {
                rules->addItem(text);
                if (chosen) rules->setCurrentIndex(rules->count() - 1);
            };
            for (const auto& [mode, words] : general) add(words, bench.overwrite() == mode);
            for (const Label& label : bench.session.labels())
                add("only " + toQt(label.name),
                    bench.overwrite() == Overwrite::OneLabel && bench.overwrittenLabel() == label.value);
        },
        bench.session.labelsChanged, bench.overwrite.changed);
    return makeRow({makeLabel("Paint over", "muted"), rules});
}

QWidget* makeChannels(Workbench& bench) {
    QComboBox* channels = makeChoice("channels", "Channel");
    channels->setFixedWidth(100);
    followKeys(bench, Action::NextChannel, *channels);
    QObject::connect(channels, &QComboBox::activated, [&bench](int index) { bench.display.showChannel(index); });
    follow(
        [channels, &bench] {
            const auto shown = bench.session.shown();
            channels->clear();
            for (int index = 0; shown && index < shown->image().channels; ++index)
                channels->addItem(channelName(shown->image(), index));
            channels->setCurrentIndex(bench.display.channel());
            channels->setHidden(channels->count() < 2);
        },
        bench.session.caseOpened, bench.display.channel.changed);
    return channels;
}

QWidget* makePresets(Workbench& bench) {
    QComboBox* presets = makeChoice("presets", "Window preset");
    presets->setFixedWidth(116);
    presets->setToolTip("Window preset");
    presets->setPlaceholderText("Custom");
    const auto list = [presets, &bench] {
        presets->clear();
        for (const render::ContrastPreset& preset : bench.display.presets()) presets->addItem(toQt(preset.name));
        presets->setCurrentIndex(presets->findText(toQt(bench.display.preset())));
        presets->addItem("Edit…");
    };
    QObject::connect(presets, &QComboBox::activated, [=, &bench](int index) {
        if (index < presets->count() - 1) return bench.display.choosePreset(index);
        list();
        bench.trigger(Action::EditPresets);
    });
    follow(list, bench.session.caseOpened, bench.display.preset.changed, bench.preferences.presets.changed);
    return presets;
}

void fillLayouts(QMenu& menu, Workbench& bench) {
    for (const auto& [name, arrangement] : arrangements())
        addItem(
            menu, name, [&bench, chosen = arrangement] { bench.display.arrange(chosen); },
            bench.display.arrangement() == arrangement);
    menu.addSeparator();
    addItem(menu, bench, Action::Fit);
    addItem(menu, bench, Action::Centre);
    addItem(menu, bench, Action::NextUnsurePlace);
    addItem(menu, bench, Action::HideUnsurePlaces, !bench.display.unsurePlacesShown());
    addItem(menu, bench, Action::HideCrosshair, !bench.display.crosshairShown());
    addItem(menu, bench, Action::HideLabels, !bench.labelsShown());
    addItem(menu, bench, Action::Interpolate, bench.display.smooth());
    addItem(menu, bench, Action::Invert, bench.display.inverted());
    menu.addSeparator();
    for (const Action action :
         {Action::Turn, Action::Straighten, Action::AddKeyImage, Action::CopyPicture, Action::SavePicture})
        addItem(menu, bench, action);
    menu.addSeparator();
    addItem(menu, bench, Action::ShowMip, bench.display.mipShown());
    addItem(menu, bench, Action::ShowVolume, bench.display.volumeShown());
    for (const Action look : {Action::LookFromFront, Action::LookFromLeft, Action::LookFromAbove})
        addItem(menu, bench, look);
}

}  // namespace

QWidget* makeOptionsBar(Workbench& bench, const Toolbox& toolbox) {
    QWidget* bar = makePanel("optionsBar");
    bar->setFixedHeight(34);
    QLabel *name = makeLabel({}, "strong", "toolName"), *hint = makeLabel({}, "muted", "toolHint");
    QBoxLayout* row = layRow(bar, {name}, {14, 0, 8, 1}, 8);
    row->setSizeConstraint(QLayout::SetNoConstraint);
    for (const auto& [action, tool] : toolbox.tools()) {
        QWidget* options = tool->makeOptions();
        if (options == nullptr) continue;
        row->addWidget(options);
        follow([options, &bench, own = action] { options->setVisible(bench.tool() == own); }, bench.tool.changed);
    }
    hint->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    row->addWidget(hint, 1);
    follow(
        [=, &bench, &toolbox] {
            name->setText(bindingFor(bench.tool()).name);
            hint->setText(toolbox.current().hint);
            hint->setToolTip(hint->text());
        },
        bench.tool.changed);

    QToolButton* fusion = makeSmallButton("fusion", "Fuse", "fuse");
    fusion->setToolTip("Show a second image over this one, such as a PET over its CT");
    addPopover(fusion, makeFusionPanel(bench));
    QToolButton* view = makeMenuButton("view", "View", "layout", [&bench](QMenu& menu) { fillLayouts(menu, bench); });
    view->setProperty("role", "small");
    for (QWidget* part : std::initializer_list<QWidget*>{makeOverwriteRule(bench), makeDivider(Qt::Vertical),
                                                         makeChannels(bench), makePresets(bench), fusion, view})
        row->addWidget(part);
    return bar;
}

}  // namespace limn::ui
