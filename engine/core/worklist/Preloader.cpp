#include "engine/core/worklist/Preloader.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

bool proposeAlike(const LabelScheme& a, const LabelScheme& b) {
    return sameForTraining(a, b) && std::ranges::equal(a, b, {}, &Label::locked, &Label::locked);
}

/// For another case of this size, with its two masks and the making of its proposal.
bool hasRoomForAnother(const Image& image) {
    const std::optional<MemoryBudget> memory = usableMemory();
    return !memory || memory->availableBytes > 2 * image.grid.voxelCount() * (4 * image.channels + 4);
}

void throwIfStopped(const std::stop_token& stop) {
    if (stop.stop_requested()) throw Error("The case is no longer the next.");
}

}  // namespace

Preloader::Preloader(std::shared_ptr<Study> study, Worklist& worklist, Models::Loader loadModel, Publish publish,
                     BackgroundJobs jobs)
    : study_(std::move(study)),
      worklist_(worklist),
      loadModel_(std::move(loadModel)),
      publish_(std::move(publish)),
      jobs_(std::move(jobs)) {}

void Preloader::follow(const LoadedCase& open, NamedModel model, const LabelScheme& labels) {
    const CaseSummary* next = worklist_.nextAfter(open.id());
    if (next == nullptr || next->id != caseId_) {
        drop();
        if (next == nullptr || !hasRoomForAnother(*open.image())) return;
        caseId_ = next->id;
        const auto load = [study = study_, id = caseId_, stop = stopLoading_.get_token()] {
            throwIfStopped(stop);
            return std::make_shared<LoadedCase>(id, study->load(id), study);
        };
        loading_ = jobs_.run(load, [this] { advance(); });
    }
    if (!proposeAlike(labels, labels_)) forgetProposal();
    model_ = std::move(model);
    labels_ = labels;
    advance();
}

void Preloader::drop() {
    std::exchange(stopLoading_, {}).request_stop();
    forgetProposal();
    caseId_.clear();
    if (loading_.valid() || loaded_) jobs_.discard(std::pair(std::move(loading_), std::move(loaded_)));
}

void Preloader::forgetProposal() {
    std::exchange(proposing_, {}).stop.request_stop();
    proposed_ = {};
    announced_ = false;
}

void Preloader::setSuspended(bool suspended) {
    *suspended_ = suspended;
    suspended_->notify_all();
}

Preloader::Preloaded Preloader::take(const std::string& caseId, const LabelScheme* labels) {
    if (caseId != caseId_) return {};
    Preloaded taken;
    try {
        if (!loaded_) loaded_ = loading_.get();
        if (!loaded_->changedOnDisk()) taken.loaded = std::move(loaded_);
    } catch (const std::exception&) {
        taken = {};  // Whoever wants the case tries for themselves, and reports what they find.
    }
    if (taken.loaded && labels != nullptr && proposeAlike(*labels, labels_)) {
        Proposal proposal = std::exchange(proposed_.plan.valid() ? proposed_ : proposing_, {});
        taken.proposal = std::move(proposal.plan);
        taken.proposer = std::move(proposal.model);
    }
    drop();
    return taken;
}

void Preloader::advance() {
    if (isReady(loading_)) try {
            loaded_ = loading_.get();
        } catch (const std::exception& error) {
            return worklist_.setFailure(std::exchange(caseId_, {}), error.what());
        }
    if (!loaded_) return;
    if (isReady(proposing_.plan)) proposed_ = std::exchange(proposing_, {});
    if (proposing_.plan.valid()) return;
    if (!model_.file.empty() && model_.file != proposed_.model.file && loaded_->isUntouched())
        startProposal();
    else if (!std::exchange(announced_, true))
        publish_(NextCaseReady{caseId_});
}

void Preloader::startProposal() {
    announced_ = false;
    proposing_.model = model_;
    const auto propose = [load = loadModel_, file = model_.file, labels = labels_, image = loaded_->image(),
                          suspended = suspended_, stop = proposing_.stop.get_token()] {
        const auto giveWay = [&](double /*share*/) {
            suspended->wait(true);
            throwIfStopped(stop);
        };
        giveWay(0);
        return planFirstProposal(*load(file), *image, labels, giveWay);
    };
    proposing_.plan = jobs_.run(propose, [this] { advance(); });
}

}  // namespace limn
