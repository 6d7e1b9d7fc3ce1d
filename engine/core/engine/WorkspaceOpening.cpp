#include <utility>

#include "engine/core/Error.h"
#include "engine/core/engine/Workspace.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/volume/Resample.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

bool sameFolder(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code missing;
    return a == b || std::filesystem::equivalent(a, b, missing);
}

std::vector<std::string> casesToTry(const OpenStudy& command, const Study& study, const Worklist& list) {
    if (!command.caseId.empty()) return {list.at(command.caseId).id};
    std::vector<std::string> ids = list.toStartWith();
    if (const std::string last = study.lastCase(); command.resume && std::erase(ids, last) > 0)
        ids.insert(ids.begin(), last);
    if (ids.empty()) throw Error(command.folder, "this folder holds no volumes.");
    return ids;
}

/// For another case of this size, with its two masks and the making of its proposal.
bool hasRoomForAnother(const Image& image) {
    const std::optional<MemoryBudget> memory = usableMemory();
    return !memory || memory->availableBytes > 2 * image.grid.voxelCount() * (4 * image.channels + 4);
}

/// The open case stays in memory until the next has been read, so a large scan is not read a second time.
bool isWorthKeeping(const Editor& open) {
    constexpr std::size_t largeScan = 1 << 24;
    const Image& image = open.image();
    return image.voxels.size() >= largeScan && !image.sources.changed() && !open.imageWatch().changed();
}

}  // namespace

void Workspace::handle(const OpenStudy& command) {
    readyToLeaveCase(command.discardsHeldEdits);
    // The study that is open stays so, and its trainer runs on.
    if (study_ && sameFolder(worklist_->folder(), command.folder)) {
        const LabelScheme labels = withLabels(labels_, command.labels);
        return show(readFirst(casesToTry(command, *study_, *worklist_), study_, *worklist_, false).opening, labels);
    }
    const std::shared_ptr<Study> other = services_.openStudy(command.folder);
    keepPromises(*other);
    auto list = std::make_unique<Worklist>(*other, publish_);
    LabelScheme labels = withLabels(other->labels(), command.labels);
    Opening opening = readFirst(casesToTry(command, *other, *list), other, *list, false).opening;
    labels = withValues(labels, opening.editor->draft().extents().values());
    auto learning = learningFor(*other);
    if (labels != other->labels()) other->setLabels(labels);

    leaveStudy();
    study_ = other;
    worklist_ = std::move(list);
    learning_ = std::move(learning);
    labels_ = labels;
    worklist_->announce();
    learning_->rank();
    show(std::move(opening), labels);
}

void Workspace::handle(const OpenCase& command) {
    handle(OpenStudy{.folder = worklist().folder(), .caseId = command.caseId});
}

void Workspace::handle(const OpenNextCase& /*command*/) {
    const std::vector<std::string> caseIds = worklist().toDoAfter(editor().caseId());
    if (caseIds.empty())
        throw Error(worklist_->allDone() ? "Every case is done." : "Every other case is done or flagged.");
    readyToLeaveCase();
    // On an empty mask, no other rule keeps anything.
    Preloaded next = readFirst(caseIds, study_, *worklist_, rule_.mode != Overwrite::OneLabel);
    show(std::move(next.opening), labels_);
    if (!isUntouched(editor_->draft()) || !models_.canPropose(labels_)) return;
    try {
        if (!next.proposal.valid()) return handle(Propose{});
        commit(next.proposal.get());
        if (learning_) learning_->keepLiveVersion();
        proposedBy_ = next.proposer;
    } catch (const std::exception& error) {
        publish_(Notice{std::string("This case has no proposal. ") + error.what()});
    }
}

void Workspace::handle(const OpenImage& command) {
    readyToLeaveCase(command.discardsHeldEdits);
    const bool modelNamesLabels = command.labels.empty() && models_.hasChosen();
    LabelScheme labels = withLabels({}, modelNamesLabels ? models_.own()->info().labels : command.labels);
    StoredCase stored{
        .image = {}, .base = {}, .edits = {}, .imageFile = command.image, .imageWatch = FileWatch({command.image})};
    const bool isOpen = editor_ && !study_ && editor_->imageFile() == command.image && isWorthKeeping(*editor_);
    const auto image =
        isOpen ? editor_->sharedImage() : std::make_shared<const Image>(services_.readImage(command.image));
    Flattened start = command.mask.empty() ? Flattened{LabelMap(image->grid), labels}
                                           : services_.readLabels(command.mask, labels, *image);
    stored.base = std::move(start.mask);
    labels = std::move(start.labels);
    Opening opening(command.image.filename().string(), std::move(stored), linksTo(nullptr), image);
    labels = withValues(labels, opening.editor->draft().extents().values());

    leaveStudy();
    publish_(StudyChanged{});
    show(std::move(opening), labels);
    for (const std::string& note : start.notes) publish_(Notice{command.mask.string() + ": " + note});
}

void Workspace::handle(const LoadFusion& command) {
    const Editor& open = editor();
    Image image = services_.readImage(command.file);
    try {
        image = resampled(std::move(image), open.image().grid);
    } catch (const Error& error) {
        throw Error(command.file, error.what());
    }
    for (const std::string& warning : image.warnings) publish_(Notice{command.file.string() + ": " + warning});
    publish_(FusionLoaded{open.caseId(), command.file, std::make_shared<const Image>(std::move(image))});
}

Editor::Links Workspace::linksTo(std::shared_ptr<Study> study) const {
    return {std::move(study), publish_, labels_, services_.holdsUnstoredEdits};
}

Workspace::Preloaded Workspace::readFirst(const std::vector<std::string>& caseIds, const std::shared_ptr<Study>& from,
                                          Worklist& list, bool withProposal) {
    const auto read = [&](const std::string& caseId) -> Preloaded {
        if (from == study_ && editor_ && editor_->caseId() == caseId && editor_->storageProblem().empty() &&
            !editor_->labelWatch().changed() && isWorthKeeping(*editor_))
            return {Opening(editor_)};
        if (from == study_)
            if (auto ready = preloader_.take(caseId, withProposal ? &labels_ : nullptr)) return std::move(*ready);
        return {Opening(caseId, from->load(caseId), linksTo(from))};
    };
    std::string firstFailure;
    for (const std::string& caseId : caseIds) {
        if (labelWriter_.has(caseId)) labelWriter_.finish();
        if (from == study_ && labelWriter_.has(caseId)) throw Error(labelWriter_.problem());
        try {
            Preloaded ready = read(caseId);
            list.setFailure(caseId, "");
            return ready;
        } catch (const Error& error) {
            if (firstFailure.empty()) firstFailure = error.what();
            const bool isNews = list.at(caseId).failure.empty();
            list.setFailure(caseId, error.what());
            if (caseIds.size() > 1 && isNews)
                publish_(Notice{"The case \"" + caseId + "\" was skipped. " + error.what()});
        }
    }
    throw Error(firstFailure);
}

void Workspace::readyToLeaveCase(bool discardsHeldEdits) {
    catchUp();
    if (discardsHeldEdits || !editor_ || editor_->storageProblem().empty()) return;
    if (!editor_->isSaved())
        throw Error("This case has edits that are in memory only. Save them elsewhere before you leave it. " +
                    editor_->storageProblem());
    publish_(Notice{"The last edits of \"" + editor_->caseId() + "\" are in your saved copy only, not in the study."});
}

void Workspace::leaveStudy() {
    storeEffort();
    labelWriter_.finish();
    if (!labelWriter_.problem().empty())
        publish_(Notice{labelWriter_.problem() + " It is written when its study is next opened."});
    labelWriter_.abandon();
    preloader_.drop();
    thumbnailer_.forget();
    learning_.reset();
    worklist_.reset();
    editor_.reset();
    study_.reset();
    highestRemoved_ = 0;
    folderProblem_.clear();
    models_.open(nullptr);
    models_.setLive({});
}

void Workspace::show(Opening opening, const LabelScheme& labels) {
    changeLabels(withValues(labels, opening.editor->draft().extents().values()));  // The last step that may fail.
    storeEffort();
    // It lives to the end, so that the client need not wait while its memory is given back.
    const std::shared_ptr<Editor> left = std::exchange(editor_, std::move(opening.editor));
    models_.open(editor_->sharedImage());
    proposedBy_.clear();
    imageStamp_ = editor_->imageWatch().stamp();
    effort_ = EffortMeter(EffortMeter::Clock::now());
    publish_(LabelsChanged{labels_});
    publish_(std::move(opening.event));
    editor_->publishDraft();
    publishStorage();
    if (learning_) learning_->caseOpened();
    publishLearning();
    defer_([this] {
        models_.prepare();
        if (const std::string why = models_.objection(); !why.empty()) publish_(Notice{why});
    });
    if (!study_) return;
    try {
        if (left) worklist_->refresh(left->caseId());
        worklist_->refresh(editor_->caseId());
        study_->setLastCase(editor_->caseId());
    } catch (const Error&) {
        return;  // A study that cannot be written can still be looked at.
    }
}

void Workspace::aimPreloader() {
    if (!study_ || !services_.preloadsNextCase) return;
    const CaseSummary* next = worklist_->nextAfter(editor_->caseId());
    if (next == nullptr || (!preloader_.aimsAt(next->id) && !hasRoomForAnother(editor_->image())))
        return preloader_.drop();
    const auto [file, name] = learning_->nextModel();
    preloader_.aim(next->id, linksTo(study_), {file, name, labels_});
}

}  // namespace limn
