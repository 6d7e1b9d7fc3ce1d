#include "ui/state/Guide.h"

#include <algorithm>
#include <utility>

namespace limn::ui {

Guide::Guide(Session& session) : session_(session) {
    session.promptAnswered.connect([this](Session::Clock::time_point /*made*/) { prompted_ = true; });
    session.maskChanged.connect([this](const auto&...) { edited_ = true; });
    follow([this] { advance(); }, session.progressed, session.studyChanged, session.learningChanged);
}

void Guide::skip() {
    if (const std::optional<Step> current = step(); current && *current != Step::Panels)
        goTo(static_cast<Step>(static_cast<int>(*current) + 1));
    else
        step.set({});
}

void Guide::goTo(Step next) {
    prompted_ = edited_ = false;
    doneBefore_.clear();
    for (const CaseSummary& item : session_.cases())
        if (item.state == CaseState::Done) doneBefore_.push_back(item.id);
    step.set(next);
}

void Guide::advance() {
    const std::optional<Step> current = step();
    if (!current) return;
    // A user who submits early has gone past the steps before.
    if (*current < Step::Submit && isDone(Step::Submit))
        goTo(Step::Learn);
    else if (isDone(*current))
        skip();
    else
        return;
    advance();
}

bool Guide::isDone(Step current) const {
    const auto isNewlyDone = [this](const CaseSummary& item) {
        return item.state == CaseState::Done && std::ranges::count(doneBefore_, item.id) == 0;
    };
    switch (current) {
        case Step::Click:
            return prompted_;
        case Step::Correct:
            return edited_ && session_.idle();
        case Step::Submit:
            return std::ranges::any_of(session_.cases(), isNewlyDone);
        case Step::Learn:
            return session_.learning().canPropose;
        case Step::Proposal:
            return std::ranges::any_of(session_.cases(), [&](const CaseSummary& item) {
                return isNewlyDone(item) && item.changedShare().has_value();
            });
        default:
            return false;
    }
}

}  // namespace limn::ui
