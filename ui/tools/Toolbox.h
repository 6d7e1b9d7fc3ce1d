#pragma once

#include "ui/tools/Tool.h"

namespace limn::ui {

/// The tools, and the one drag that is under way.
class Toolbox {
public:
    explicit Toolbox(Workbench& bench);

    [[nodiscard]] const Tools& tools() const { return tools_; }
    [[nodiscard]] Tool& current() const { return *tools_.at(bench_.tool()); }
    [[nodiscard]] bool dragging() const { return dragging_ != nullptr; }

    void press(const Pointer& pointer);
    void drag(const Pointer& pointer);
    void release();

    /// Strokes that were not yet sent have gone.
    Signal<> dropped;
    /// What a tool paints has changed, by something other than the mouse.
    Signal<> marksChanged;

private:
    void choose(Action tool);
    void leaveCase(Command how);
    void cancel();
    void dropAll();

    Workbench& bench_;
    Tools tools_;
    Action previous_ = Action::Navigate;
    Tool* dragging_ = nullptr;
};

}  // namespace limn::ui
