#include "engine/core/worklist/Preloader.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

bool proposeAlike(const LabelScheme& a, const LabelScheme& b) {
    return sameForTraining(a, b) && std::ranges::equal(a, b, {}, &Label::locked, &Label::locked);
}

void stopIf(const std::atomic<bool>& cancelled) {
    if (cancelled) throw Error("The case is no longer the next.");
}

}  // namespace

bool isUntouched(const Draft& draft) { return draft.position() == 0 && draft.extents().values().empty(); }

Preloader::Preloader(const Services& services, Publish publish, Defer defer, Failed failed)
    : services_(services), publish_(std::move(publish)), defer_(std::move(defer)), failed_(std::move(failed)) {}

void Preloader::aim(const std::string& caseId, const Editor::Links& links, Order order) {
    if (caseId != caseId_) {
        drop();
        caseId_ = caseId;
        const auto load = [caseId, links, cancelled = cancelled_] {
            stopIf(*cancelled);
            return Opening(caseId, links.study->load(caseId), links);
        };
        loading_ = thread_.run(load, thenAdvance());
    }
    if (!proposeAlike(order.labels, order_.labels)) forgetProposal();
    order_ = std::move(order);
    advance();
}

void Preloader::drop() {
    *std::exchange(cancelled_, std::make_shared<std::atomic<bool>>()) = true;
    forgetProposal();
    caseId_.clear();
    if (loading_.valid() || loaded_) thread_.discard(std::pair(std::move(loading_), std::exchange(loaded_, {})));
}

void Preloader::forgetProposal() {
    *proposing_.cancelled = true;
    proposing_ = {};
    proposed_ = {};
    announced_ = false;
}

void Preloader::setSuspended(bool suspended) {
    suspended_ = suspended;
    suspended_.notify_all();
}

std::optional<Preloader::Preloaded> Preloader::take(const std::string& caseId, const LabelScheme* labels) {
    if (caseId != caseId_) return std::nullopt;
    std::optional<Preloaded> taken;
    try {
        Opening opening = loaded_ ? *std::exchange(loaded_, {}) : loading_.get();
        if (!opening.editor->imageWatch().changed() && !opening.editor->labelWatch().changed())
            taken = Preloaded{std::move(opening)};
    } catch (const std::exception&) {
        taken.reset();  // Whoever wants the case tries for themselves, and reports what they find.
    }
    if (taken && labels != nullptr && proposeAlike(*labels, order_.labels)) {
        Proposal proposal = std::exchange(proposed_.plan.valid() ? proposed_ : proposing_, {});
        taken->proposal = std::move(proposal.plan);
        taken->proposer = std::move(proposal.order.modelName);
    }
    drop();
    return taken;
}

void Preloader::advance() {
    if (isReady(loading_)) try {
            loaded_ = loading_.get();
        } catch (const std::exception& error) {
            return failed_(std::exchange(caseId_, {}), error.what());
        }
    if (!loaded_) return;
    if (isReady(proposing_.plan)) proposed_ = std::exchange(proposing_, {});
    if (proposing_.plan.valid()) return;
    if (!order_.model.empty() && order_.model != proposed_.order.model && isUntouched(loaded_->editor->draft()))
        startProposal();
    else if (!std::exchange(announced_, true))
        publish_(NextCaseReady{caseId_});
}

void Preloader::startProposal() {
    announced_ = false;
    proposing_.order = order_;
    const auto propose = [this, order = order_, image = loaded_->event.image, cancelled = proposing_.cancelled] {
        const auto giveWay = [&](double /*share*/) {
            suspended_.wait(true);
            stopIf(*cancelled);
        };
        giveWay(0);
        return planFirstProposal(*services_.loadModel(order.model), *image, order.labels, giveWay);
    };
    proposing_.plan = thread_.run(propose, thenAdvance());
}

std::function<void()> Preloader::thenAdvance() {
    return [this] { defer_([this] { advance(); }); };
}

}  // namespace limn
