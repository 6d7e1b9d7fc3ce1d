#include "engine/core/study/LoadedCase.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"

namespace limn {

LoadedCase::LoadedCase(std::string id, StoredCase stored, std::shared_ptr<Study> study,
                       std::shared_ptr<const Image> image)
    : id_(std::move(id)),
      study_(std::move(study)),
      imageFile_(std::move(stored.imageFile)),
      imageWatch_(std::move(stored.imageWatch)),
      labelWatch_(std::move(stored.labelWatch)),
      origin_(std::move(stored.origin)),
      image_(image ? std::move(image) : std::make_shared<const Image>(std::move(stored.image))),
      draft_(LayeredMask(std::move(stored.base), stored.overlapping), std::move(stored.edits), stored.applied),
      notes_(std::move(stored.notes)) {
    if (study_)
        absentIfEmpty_ = study_->absentIfEmpty(id_);
    else
        markSaved();
}

std::shared_ptr<LayeredMask> LoadedCase::copyOfMask() {
    return firstCopy_ ? std::exchange(firstCopy_, {}) : std::make_shared<LayeredMask>(draft_.layers());
}

void LoadedCase::separate(LabelValue label) {
    draft_.separate(label);
    if (firstCopy_) firstCopy_->separate(label);
}

void LoadedCase::setNotes(CaseNotes notes) {
    if (study_ && notes != notes_) study_->setNotes(id_, notes);
    notes_ = std::move(notes);
}

bool LoadedCase::isWorthKeeping() const {
    constexpr std::size_t largeScan = 1 << 24;
    return image_->voxels.size() >= largeScan && storageProblem_.empty() && !image_->sources.changed() &&
           !changedOnDisk();
}

void LoadedCase::push(Edit edit, bool mayHold) {
    store(draft_.position(), mayHold, [&] { study_->record(id_, draft_.position(), edit); });
    if (savedPosition_ > draft_.position()) savedPosition_.reset();
    draft_.push(std::move(edit));
}

void LoadedCase::moveTo(std::size_t position, bool mayHold, const std::function<void(std::vector<Run>)>& written) {
    if (position == draft_.position()) return;
    store(draft_.history().size(), mayHold, [&] { study_->setApplied(id_, position); });
    while (draft_.position() != position) written(draft_.stepTowards(position));
}

void LoadedCase::lookBack(std::size_t position, const std::function<void(const Draft&)>& look) {
    const auto goTo = [this](std::size_t target) {
        while (draft_.position() != target) draft_.stepTowards(target);
    };
    const std::size_t present = draft_.position();
    try {
        goTo(position);
        look(draft_);
    } catch (...) {
        goTo(present);
        throw;
    }
    goTo(present);
}

void LoadedCase::store(std::size_t position, bool mayHold, const std::function<void()>& write) {
    if (!study_) return;
    if (!storageProblem_.empty()) {
        firstUnstored_ = std::min(firstUnstored_, position);
        return;
    }
    try {
        write();
    } catch (const Error& error) {
        if (!mayHold) throw;
        storageProblem_ = error.what();
        firstUnstored_ = position;
    }
}

bool LoadedCase::catchUp() {
    if (storageProblem_.empty()) return false;
    try {
        for (const auto history = draft_.history(); firstUnstored_ < history.size(); ++firstUnstored_)
            study_->record(id_, firstUnstored_, history[firstUnstored_]);
        study_->setApplied(id_, draft_.position());
        storageProblem_.clear();
    } catch (const Error& error) {
        storageProblem_ = error.what();
    }
    return storageProblem_.empty();
}

void LoadedCase::markAbsent(LabelValue label, bool absent) {
    study_->markAbsent(id_, label, absent);
    absentIfEmpty_ = study_->absentIfEmpty(id_);
}

}  // namespace limn
