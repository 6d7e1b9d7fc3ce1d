#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// Changes the whole of the active label when it is applied. Until then the mouse moves the crosshair.
/// `Filter` holds the settings, makes their controls, and turns them into one of the engine's hand tools.
template <class Filter>
class FilterTool : public Tool {
public:
    FilterTool(Workbench& bench, const char* howToUse, const char* ifNothing)
        : Tool(bench, howToUse), ifNothing_(ifNothing) {}

    [[nodiscard]] bool edits() const override { return false; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeRow({filter_.controls(bench_), makeButton(bench_, Action::Apply)});
    }

    void press(const Pointer& pointer) override { drag(pointer); }
    void drag(const Pointer& pointer) override { bench_.crosshair.set(pointer.frame.voxelAt(pointer.at)); }
    void apply() override {
        if (const Label* label = bench_.labelToEdit()) sendEdit(bench_, filter_.tool(label->name, bench_), ifNothing_);
    }

private:
    Filter filter_;
    const char* ifNothing_;
};

struct BetweenFilter {
    PlaneChoice plane;

    QWidget* controls(Workbench& /*bench*/) { return plane.makeControl("As it was drawn", "Between %1 slices"); }
    FillBetweenSlices tool(const std::string& label, Workbench& bench) { return {label, plane.fileAxis(bench)}; }
};

struct HolesFilter {
    PlaneChoice plane;

    QWidget* controls(Workbench& /*bench*/) { return plane.makeControl("In 3D", "In each %1 slice"); }
    FillHoles tool(const std::string& label, Workbench& bench) { return {label, plane.fileAxis(bench)}; }
};

struct SmoothFilter {
    Setting<double> sigmaMm{2};

    QWidget* controls(Workbench& /*bench*/) {
        return makeRow({makeLabel("Strength", "muted"), makeNumber("sigma", "Strength", sigmaMm, 0.1, 20, "mm")});
    }
    Smooth tool(const std::string& label, Workbench& /*bench*/) { return {label, sigmaMm()}; }
};

struct MarginFilter {
    Setting<int> shrinks;
    Setting<double> mm{3};

    QWidget* controls(Workbench& bench) {
        QLabel* achieved = makeLabel({}, "muted", "marginAchieved");
        achieved->setToolTip("A margin is made of whole voxels. This is what it comes to along each axis");
        const auto describe = [this, achieved, &bench] {
            if (const auto shown = bench.session.shown()) achieved->setText(toQt(describeMargin(mm(), shown->image())));
        };
        follow(describe, mm.changed, bench.session.caseOpened);
        return makeRow({makeChoice("direction", "Grow or shrink", shrinks, {"Grow by", "Shrink by"}),
                        makeNumber("margin", "Margin", mm, 0.1, 100, "mm"), achieved});
    }
    Margin tool(const std::string& label, Workbench& /*bench*/) { return {label, shrinks() != 0 ? -mm() : mm()}; }
};

struct CombineFilter {
    Setting<int> how;
    QComboBox* others = nullptr;

    QWidget* controls(Workbench& bench) {
        others = makeChoice("combineWith", "Other label");
        others->setFixedWidth(140);
        follow([this, &bench] { listLabels(*others, bench.session.labels()); }, bench.session.labelsChanged);
        return makeRow(
            {makeChoice("combineHow", "How to combine", how, {"Copy", "Add", "Subtract", "Intersect with"}), others});
    }
    Combine tool(const std::string& label, Workbench& /*bench*/) {
        return {label, others->currentText().toStdString(), static_cast<Combine::How>(how())};
    }
};

}  // namespace

Tools makeFilterTools(Workbench& bench) {
    constexpr const char* tooFine = "Nothing changed. Try more millimetres.";
    Tools tools;
    tools[Action::FillBetween] = std::make_unique<FilterTool<BetweenFilter>>(
        bench, "Draw the label on every few slices, then apply", "There is no empty slice between the drawn ones.");
    tools[Action::FillHoles] = std::make_unique<FilterTool<HolesFilter>>(
        bench, "Fills the background that the label encloses", "The label encloses no hole.");
    tools[Action::Smooth] = std::make_unique<FilterTool<SmoothFilter>>(bench, "Rounds off the whole label", tooFine);
    tools[Action::Margin] =
        std::make_unique<FilterTool<MarginFilter>>(bench, "Moves the whole label's surface out or in", tooFine);
    tools[Action::Combine] =
        std::make_unique<FilterTool<CombineFilter>>(bench, "Only the active label changes", "That changes nothing.");
    return tools;
}

}  // namespace limn::ui
