#pragma once

#include <cstdint>
#include <optional>

#include "ui/state/Session.h"

namespace limn::ui {

/// How far a new user has come on the way from a first click to a first proposal. Doing a step leads to the next.
class Guide {
public:
    enum class Step : std::uint8_t { Click, Correct, Submit, Learn, Proposal, Panels };
    static constexpr int steps = static_cast<int>(Step::Panels) + 1;

    explicit Guide(Session& session);

    void start() { goTo(Step::Click); }
    /// After the last step, the guide ends.
    void skip();

    Setting<std::optional<Step>> step;  ///< Nothing while the guide is not shown.

private:
    void goTo(Step next);
    void advance();
    [[nodiscard]] bool isDone(Step current) const;

    Session& session_;
    std::vector<std::string> doneBefore_;     ///< The cases that had been submitted when the step began.
    bool prompted_ = false, edited_ = false;  ///< Since then.
};

}  // namespace limn::ui
