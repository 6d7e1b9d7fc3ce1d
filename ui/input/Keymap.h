#pragma once

#include <QStringList>
#include <map>
#include <optional>
#include <vector>

#include "ui/input/Bindings.h"

namespace limn::ui {

/// Which keys and gestures do what: a profile, and the user's changes to it. No trigger has two actions.
class Keymap {
public:
    explicit Keymap(const Profile& base = profiles().front());
    /// Reads lines of `action = triggers`. It passes over each that is wrong, and says why in `faults`.
    [[nodiscard]] static Keymap parse(const QString& text, QStringList& faults);
    /// What `parse` reads. What was not changed is there as comments.
    [[nodiscard]] QString text() const;

    [[nodiscard]] const QString& profile() const { return profile_; }
    /// Gives an action these triggers, and returns the actions that they were taken from. Throws Error.
    std::vector<Action> bind(Action action, const QString& words);
    [[nodiscard]] QString words(Action action) const;
    [[nodiscard]] QString describe(Action action) const;
    /// Only the first trigger, for where there is little room.
    [[nodiscard]] QString describeFirst(Action action) const;

    [[nodiscard]] std::optional<Action> actionFor(QKeyCombination pressed) const;
    [[nodiscard]] std::optional<Action> actionFor(Motion motion, Qt::MouseButton button,
                                                  Qt::KeyboardModifiers modifiers, bool navigating) const;
    bool operator==(const Keymap&) const = default;

private:
    void change(const QString& line);
    [[nodiscard]] std::optional<Action> find(const Trigger& trigger) const;

    QString profile_;
    std::map<Action, std::vector<Trigger>> triggers_;
    QStringList wrongLines_;  ///< Kept, so that saving does not lose them.
};

}  // namespace limn::ui
