#include "engine/core/tools/MarginText.h"
#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// Changes the whole of the active label when it is applied. Until then the mouse moves the crosshair.
class FilterTool : public Tool {
public:
    explicit FilterTool(Workbench& bench) : bench_(bench) {}

    [[nodiscard]] bool edits() const override { return false; }
    [[nodiscard]] QWidget* makeOptions() override { return makeStrip({makeSettings(), makeApplyButton(bench_)}); }

    void press(const Pointer& pointer) override { drag(pointer); }
    void drag(const Pointer& pointer) override { bench_.crosshair.set(pointer.frame.voxelAt(pointer.at)); }
    void apply() override {
        if (const Label* label = bench_.labelToEdit()) sendEdit(bench_, command(label->name, bench_), ifNothing());
    }

protected:
    [[nodiscard]] Session& session() const { return bench_.session; }

private:
    [[nodiscard]] virtual QWidget* makeSettings() = 0;
    [[nodiscard]] virtual Command command(const std::string& label, const Workbench& bench) const = 0;
    [[nodiscard]] virtual const char* ifNothing() const { return "Nothing changed. Try more millimetres."; }

    Workbench& bench_;
};

class FillBetweenTool : public FilterTool {
public:
    using FilterTool::FilterTool;
    [[nodiscard]] const char* hint() const override { return "Draw the label on every few slices, then apply"; }

private:
    [[nodiscard]] QWidget* makeSettings() override {
        return plane_.makeControl("As it was drawn", "Between %1 slices");
    }
    [[nodiscard]] Command command(const std::string& label, const Workbench& bench) const override {
        return FillBetweenSlices{label, plane_.fileAxis(bench)};
    }
    [[nodiscard]] const char* ifNothing() const override { return "There is no empty slice between the drawn ones."; }

    PlaneChoice plane_;
};

class FillHolesTool : public FilterTool {
public:
    using FilterTool::FilterTool;
    [[nodiscard]] const char* hint() const override { return "Fills the background that the label encloses"; }

private:
    [[nodiscard]] QWidget* makeSettings() override { return plane_.makeControl("In 3D", "In each %1 slice"); }
    [[nodiscard]] Command command(const std::string& label, const Workbench& bench) const override {
        return FillHoles{label, plane_.fileAxis(bench)};
    }
    [[nodiscard]] const char* ifNothing() const override { return "The label encloses no hole."; }

    PlaneChoice plane_;
};

class SmoothTool : public FilterTool {
public:
    using FilterTool::FilterTool;
    [[nodiscard]] const char* hint() const override { return "Rounds off the whole label"; }

private:
    [[nodiscard]] QWidget* makeSettings() override {
        return makeStrip({makeLabel("Strength", "muted"), makeNumber("sigma", sigmaMm_, 0.1, 20, "mm")});
    }
    [[nodiscard]] Command command(const std::string& label, const Workbench& /*bench*/) const override {
        return Smooth{label, sigmaMm_()};
    }

    Setting<double> sigmaMm_{2};
};

class MarginTool : public FilterTool {
public:
    using FilterTool::FilterTool;
    [[nodiscard]] const char* hint() const override { return "Moves the whole label's surface out or in"; }

private:
    [[nodiscard]] QWidget* makeSettings() override {
        QLabel* achieved = makeLabel({}, "muted", "marginAchieved");
        achieved->setToolTip("A margin is made of whole voxels. This is what it comes to along each axis");
        follow(
            [this, achieved] {
                if (const auto shown = session().shown())
                    achieved->setText(toQt(describeMargin(mm_(), shown->image())));
            },
            mm_.changed, session().caseOpened);
        return makeStrip({makeChoice("direction", shrinks_, {"Grow by", "Shrink by"}),
                          makeNumber("margin", mm_, 0.1, 100, "mm"), achieved});
    }
    [[nodiscard]] Command command(const std::string& label, const Workbench& /*bench*/) const override {
        return Margin{label, shrinks_() != 0 ? -mm_() : mm_()};
    }

    Setting<int> shrinks_;
    Setting<double> mm_{3};
};

}  // namespace

std::unique_ptr<Tool> makeFillBetweenTool(Workbench& bench) { return std::make_unique<FillBetweenTool>(bench); }
std::unique_ptr<Tool> makeFillHolesTool(Workbench& bench) { return std::make_unique<FillHolesTool>(bench); }
std::unique_ptr<Tool> makeSmoothTool(Workbench& bench) { return std::make_unique<SmoothTool>(bench); }
std::unique_ptr<Tool> makeMarginTool(Workbench& bench) { return std::make_unique<MarginTool>(bench); }

}  // namespace limn::ui
