#include "ui/input/Keymap.h"

#include <QRegularExpression>
#include <algorithm>

#include "engine/core/Error.h"

namespace limn::ui {
namespace {

QString nameIn(const QString& line) { return line.section('=', 0, 0).trimmed().toLower(); }
QString valueIn(const QString& line) { return line.section('=', 1).trimmed(); }

const Profile& profileNamed(const QString& name) {
    for (const Profile& profile : profiles())
        if (name.compare(profile.name, Qt::CaseInsensitive) == 0) return profile;
    throw Error("there is no profile \"" + name.toStdString() + "\". Choose Limn, Slicer or ITK-SNAP.");
}

std::vector<Trigger> parseAll(const QString& words) {
    std::vector<Trigger> triggers;
    for (const QString& word : words.simplified().split(' ', Qt::SkipEmptyParts))
        if (const Trigger trigger = Trigger::parse(word); std::ranges::count(triggers, trigger) == 0)
            triggers.push_back(trigger);
    return triggers;
}

// A press cannot tell whether it begins a click or a drag.
bool clash(Trigger a, Trigger b) {
    for (Trigger* trigger : {&a, &b})
        if (trigger->motion == Motion::Click) trigger->motion = Motion::Drag;
    return a == b;
}

QString joined(const std::vector<Trigger>& triggers, QString (Trigger::*name)() const, const char* between) {
    QStringList names;
    for (const Trigger& trigger : triggers) names << (trigger.*name)();
    return names.join(between);
}

}  // namespace

Keymap::Keymap(const Profile& base) : profile_(base.name) {
    for (const BindingGroup& group : bindingGroups())
        for (const Binding& binding : group.bindings) triggers_[binding.action] = parseAll(binding.triggers);
    for (const QString& line : QString(base.changes).trimmed().split('\n', Qt::SkipEmptyParts)) change(line);
}

Keymap Keymap::parse(const QString& text, QStringList& faults) {
    const QStringList lines = text.split(QRegularExpression("\r\n|\r|\n"));
    Keymap keymap;
    QStringList wrong;
    for (const bool profileLines : {true, false}) {  // The profile comes first, wherever it is named.
        for (int number = 0; number < lines.size(); ++number) try {
                const QString line = lines[number].trimmed();
                if (line.isEmpty() || line.startsWith('#') || (nameIn(line) == "profile") != profileLines) continue;
                if (profileLines) {
                    keymap = Keymap(profileNamed(valueIn(line)));
                } else {
                    keymap.change(line);
                }
            } catch (const Error& error) {
                faults << QString("line %1: ").arg(number + 1) + error.what();
                wrong << lines[number];
            }
    }
    keymap.wrongLines_ = wrong;
    return keymap;
}

QString Keymap::text() const {
    const Keymap base(profileNamed(profile_));
    QStringList lines{"# Limn's keys and gestures. To change a line, take away its #. Put spaces between several keys.",
                      "# The profiles are Limn, Slicer and ITK-SNAP.", "profile = " + profile_};
    for (const BindingGroup& group : bindingGroups()) {
        lines << QString() << QString("## ") + group.name;
        for (const Binding& binding : group.bindings) {
            const QString own = words(binding.action);
            lines << QString("%1%2 = %3").arg(own == base.words(binding.action) ? "# " : "", binding.id, own).trimmed();
        }
    }
    for (const QString& line : wrongLines_) lines << "# Not understood: " + line;
    return lines.join('\n') + '\n';
}

void Keymap::change(const QString& line) {
    if (!line.contains('=')) throw Error("write an action, then =, then its keys, as in \"brush = 4\".");
    for (const auto& [action, triggers] : triggers_) {
        if (nameIn(line) != bindingFor(action).id) continue;
        bind(action, valueIn(line));
        return;
    }
    throw Error("there is no action \"" + nameIn(line).toStdString() + "\".");
}

std::vector<Action> Keymap::bind(Action action, const QString& words) {
    const Binding& binding = bindingFor(action);
    const std::vector<Trigger> wanted = parseAll(words);
    for (const Trigger& trigger : wanted)
        if (!suits(trigger, binding.input))
            throw Error(QString("\"%1\" cannot be done with %2.").arg(binding.name, trigger.word()).toStdString());
    const auto taken = [&](const Trigger& held) {
        return std::ranges::any_of(wanted, [&](const Trigger& trigger) { return clash(trigger, held); });
    };
    std::vector<Action> losers;
    for (auto& [other, held] : triggers_)
        if (other != action && std::erase_if(held, taken) > 0) losers.push_back(other);
    triggers_[action] = wanted;
    return losers;
}

QString Keymap::words(Action action) const { return joined(triggers_.at(action), &Trigger::word, " "); }

QString Keymap::describe(Action action) const { return joined(triggers_.at(action), &Trigger::describe, "   "); }

QString Keymap::describeFirst(Action action) const {
    return triggers_.at(action).empty() ? QString() : triggers_.at(action).front().describe();
}

std::optional<Action> Keymap::find(const Trigger& trigger) const {
    for (const auto& [action, held] : triggers_)
        if (std::ranges::count(held, trigger) > 0) return action;
    return {};
}

std::optional<Action> Keymap::actionFor(QKeyCombination pressed) const {
    Trigger trigger = Trigger::of(pressed);
    if (const std::optional<Action> exact = find(trigger)) return exact;
    trigger.modifiers &= ~Qt::KeypadModifier;
    return find(trigger);
}

std::optional<Action> Keymap::actionFor(Motion motion, Qt::MouseButton button, Qt::KeyboardModifiers modifiers,
                                        bool navigating) const {
    Trigger trigger{.motion = motion, .modifiers = modifiers, .button = button, .onlyInNavigate = navigating};
    if (const std::optional<Action> exact = find(trigger)) return exact;
    trigger.onlyInNavigate = false;
    return find(trigger);
}

}  // namespace limn::ui
