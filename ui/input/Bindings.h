#pragma once

#include <span>

#include "ui/input/Action.h"
#include "ui/input/Trigger.h"

// The one table of what keys, gestures and buttons can do. Dispatch, menus, tooltips and the help are made from it.
namespace limn::ui {

/// What an action can be bound to.
enum class Input : std::uint8_t {
    Once,     ///< A key or a click.
    Repeats,  ///< Likewise, and again while the key is held.
    Steps,    ///< Likewise, and five times with Shift.
    Drag,
    Wheel,
    WheelOrDrag,
    MoveOrDrag,
};
/// What must be open for its button to work.
enum class Needs : std::uint8_t { Nothing, Case, Study };

struct Binding {
    Action action;
    const char* id;  ///< In the user's file of keys.
    const char* name;
    const char* triggers = "";  ///< Limn's own, between spaces.
    const char* icon = "";
    Input input = Input::Once;
    Needs needs = Needs::Case;
};
struct BindingGroup {
    const char* name;
    std::span<const Binding> bindings;
};
/// Another program's habits, as lines of a file of keys.
struct Profile {
    const char* name;
    const char* changes;
};

[[nodiscard]] std::span<const BindingGroup> bindingGroups();
/// The File and Help menus.
[[nodiscard]] std::span<const Binding> fileBindings();
[[nodiscard]] std::span<const Binding> helpBindings();
/// The tools that have no button of their own.
[[nodiscard]] std::span<const Binding> moreToolBindings();
[[nodiscard]] const Binding& bindingFor(Action action);
[[nodiscard]] bool suits(const Trigger& trigger, Input input);
/// Limn's own is first.
[[nodiscard]] std::span<const Profile> profiles();

}  // namespace limn::ui
