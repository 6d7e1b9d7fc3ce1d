#include "engine/core/engine/CaseEditor.h"

#include <utility>

#include "engine/core/edit/PromptRemoval.h"
#include "engine/core/edit/Replacement.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/output/OutputPaths.h"
#include "engine/core/segmenter/ClickRules.h"
#include "engine/core/tools/Deriving.h"
#include "engine/core/volume/Scheme.h"

namespace limn {

CaseEditor::CaseEditor(const Services& services, Models& models, LabelEditor& labels, Publish publish, Defer defer,
                       std::function<void(EditSource)> edited)
    : services_(services),
      models_(models),
      labels_(labels),
      publish_(std::move(publish)),
      defer_(std::move(defer)),
      edited_(std::move(edited)) {}

CaseEditor::~CaseEditor() {
    if (case_) case_->catchUp();
    storeEffort();
}

LoadedCase& CaseEditor::open() const {
    if (!case_) throw NothingOpen();
    return *case_;
}

void CaseEditor::prepareToLeave(bool discardsHeldEdits) {
    catchUp();
    if (discardsHeldEdits || !case_ || case_->storageProblem().empty()) return;
    if (!case_->isSaved())
        throw Error("This case has edits that are in memory only. Save them elsewhere before you leave it. " +
                    case_->storageProblem());
    publish_(Notice{"The last edits of \"" + case_->id() + "\" are in your saved copy only, not in the study."});
}

void CaseEditor::show(std::shared_ptr<LoadedCase> next, const LabelScheme& scheme) {
    labels_.set(withValuesOf(scheme, next->draft().layers()));
    for (const Label& label : labels_.scheme())
        if (label.overlaps && Layer(next->draft(), label.value).isShared()) next->separate(label.value);
    next->refreshSuv();
    images_.adopt(next.get());
    CaseOpened opened{next->id(), images_.own(), next->copyOfMask()};
    storeEffort();
    case_.swap(next);  // The case that is left goes last, so that the client need not wait while its memory is freed.
    visit_ = {.imageStamp = case_->imageWatch().stamp()};
    models_.open(case_->image());
    unsurePlaces_.reset(&draft());
    publish_(std::move(opened));
    publishDraft();
    publish_(MarkupsChanged{case_->notes().markups});
    images_.restoreFusion(*case_);
    defer_([this] {
        models_.prepare();
        unsurePlaces_.seek();
        if (std::string objection = models_.objection(); !objection.empty()) publish_(Notice{std::move(objection)});
    });
}

void CaseEditor::close() {
    storeEffort();
    unsurePlaces_.reset(nullptr);
    case_.reset();
    images_.adopt(nullptr);
    models_.open(nullptr);
}

void CaseEditor::prepareModels() {
    models_.prepare();
    unsurePlaces_.reset(case_ ? &draft() : nullptr);
    unsurePlaces_.seek();
}

void CaseEditor::watch() {
    if (!case_) return;
    catchUp();
    const FileWatch& file = case_->imageWatch();
    if (const std::string now = file.stampNow(); std::exchange(visit_.imageStamp, now) != now && now != file.stamp())
        publish_(SourceChanged{case_->id(), "The image of \"" + case_->id() +
                                                "\" has changed on disk since it was opened. Open it again to "
                                                "see what the file holds now."});
}

void CaseEditor::followLabels() {
    if (!case_) return;
    for (const Label& label : labels_.scheme()) {
        if (!label.overlaps || !Layer(draft(), label.value).isShared()) continue;
        case_->separate(label.value);
        publish_(LabelSeparated{label.value});
    }
    if (outOfDateIn(draft(), labels_.scheme()) != visit_.outOfDate) publishDraft();
}

void CaseEditor::catchUp() {
    if (!case_ || !case_->catchUp()) return;
    publishDraft();
    edited_(EditSource::User);
}

// It is only a statistic, so a store that refuses it must not keep the user from going on.
void CaseEditor::storeEffort() noexcept {
    const Effort more = visit_.effort.take();
    try {
        if (case_ && case_->study() != nullptr && more != Effort{}) case_->study()->addEffort(case_->id(), more);
    } catch (const std::exception&) {
        return;
    }
}

RequestDone CaseEditor::propose(const Progress& progress) {
    return commit(models_.planProposal(draft(), labels_.scheme(), labels_.rule(), progress), EditSource::Proposal);
}

RequestDone CaseEditor::handle(const AddPrompt& command) {
    const Prompt prompt{command.kind, labels_.valueOf(command.label), command.include, command.points};
    const std::shared_ptr<const Image> fused = command.fused ? images_.requireFused().resampled : nullptr;
    Plan plan = fused ? models_.planPromptOn(*fused, draft(), labels_.scheme(), prompt, labels_.rule())
                      : models_.planPrompt(draft(), labels_.scheme(), prompt, labels_.rule());
    visit_.alternatives.insert_or_assign(plan.edit.promptsAdded.front().id,
                                         Alternatives(draft().position(), labels_.scheme(), labels_.rule(), fused));
    return commit(std::move(plan), EditSource::Prompt);
}

RequestDone CaseEditor::handle(const Alternative& /*command*/) {
    if (lastPrompt() == 0)
        throw Error("The last edit was not a click, a scribble, a box or a lasso, so it has no other answer.");
    const auto found = visit_.alternatives.find(lastPrompt());
    if (found == visit_.alternatives.end())
        throw Error("The case has been opened again since the last prompt. Undo the prompt and give it again.");
    RequestDone done{.prompt = lastPrompt()};
    if (std::optional<Plan> plan = found->second.planNext(*case_, models_, labels_.scheme(), labels_.rule())) {
        done = commit(std::move(*plan), EditSource::Prompt);
    } else {
        publishDraft();
        publish_(Notice{"The model has no other answer to this prompt."});
    }
    done.answer = shownAnswer();
    return done;
}

PromptId CaseEditor::lastPrompt() const {
    const std::span<const Edit> edits = draft().applied();
    return edits.empty() || edits.back().promptsAdded.empty() ? 0 : edits.back().promptsAdded.front().id;
}

std::optional<ShownAnswer> CaseEditor::shownAnswer() const {
    const auto found = visit_.alternatives.find(lastPrompt());
    return found != visit_.alternatives.end() ? std::optional(found->second.shownIn(draft())) : std::nullopt;
}

RequestDone CaseEditor::handle(const RemovePrompt& command) {
    return commit(planPromptRemoval(draft(), labels_.scheme(), command.id));
}

RequestDone CaseEditor::handle(const Grow& command) {
    return commit(planGrowth(draft(), command.fused ? *images_.requireFused().resampled : image(), labels_.scheme(),
                             labels_.valueOf(command.label), command.inside, command.outside, services_.growFromSeeds,
                             labels_.rule()));
}

ToolContext CaseEditor::toolContext() const {
    return {draft(), *images_.own(), labels_.scheme(), labels_.rule(), images_.alignedFused()};
}

Plan CaseEditor::planUnder(LabelScheme scheme, const std::function<Plan()>& planner) {
    Plan plan = planner();
    std::vector<LabelValue> news = plan.mustOverlap;
    std::erase_if(news, [&](LabelValue value) { return findLabel(labels_.scheme(), value) == nullptr; });
    scheme = withOverlapping(std::move(scheme), plan.mustOverlap);
    if (scheme != labels_.scheme()) labels_.set(std::move(scheme));
    if (plan.mustOverlap.empty()) return plan;
    followLabels();
    if (!news.empty())
        publish_(Notice{"From now on " + quotedNames(news, labels_.scheme()) +
                        " may overlap other labels, so that each stays whole."});
    return planner();
}

RequestDone CaseEditor::handle(const ApplyTool& command) {
    return commit(planUnder(labels_.scheme(), [&] { return command.planOn(toolContext()); }));
}

RequestDone CaseEditor::handle(const Derive& command) {
    const auto valuesOf = [this](const std::vector<std::string>& names) {
        std::vector<LabelValue> values(names.size());
        std::ranges::transform(names, values.begin(),
                               [this](const std::string& name) { return labels_.valueOf(name); });
        return values;
    };
    LabelScheme scheme = labels_.scheme();
    if (findLabel(scheme, command.label) == nullptr) scheme = labels_.withAdded(std::move(scheme), {command.label});
    Label& label = scheme[findLabel(scheme, command.label) - scheme.data()];
    if (!label.derivation && draft().extents().voxelCount(label.value) > 0)
        throw Error("\"" + label.name +
                    "\" is drawn in this case, and a rule would replace that. Choose another name, or clear it first.");
    label.derivation = {valuesOf(command.sources), command.marginsMm, command.ringGapMm, valuesOf(command.inside),
                        valuesOf(command.outside)};
    requireSoundRule(label, scheme);
    return commit(planUnder(scheme, [&] { return planDerivation(draft(), scheme, {label.value}, HandEdits::Drop); }));
}

RequestDone CaseEditor::handle(const UpdateDerived& command) {
    const LabelScheme& scheme = labels_.scheme();
    if (!command.label.empty() && !requireLabel(scheme, command.label).derivation)
        throw Error("\"" + command.label + "\" is not derived from other labels.");
    const std::vector<LabelValue> derived =
        command.label.empty() ? outOfDateIn(draft(), scheme) : std::vector{labels_.valueOf(command.label)};
    return commit(planDerivation(draft(), scheme, derived, HandEdits::Keep));
}

RequestDone CaseEditor::handle(const Stroke& command) {
    Plan plan = command.paint.plan(toolContext());
    if (!command.continues) visit_.inStroke = false;
    const bool joins = plan.edit.joinsPrevious = visit_.inStroke;
    const std::size_t before = draft().position();
    RequestDone done = commit(std::move(plan));
    visit_.inStroke = joins || draft().position() != before;
    return done;
}

RequestDone CaseEditor::handle(const ImportSegmentation& command) {
    Flattened imported =
        services_.importSegmentation(command.file, labels_.scheme(), image(), open().imageFile(), command.overlap);
    RequestDone done = bringIn(imported, command.others);
    done.overlappingVoxels = imported.overlappingVoxels;
    for (std::string& note : imported.notes) publish_(Notice{std::move(note)});
    return done;
}

RequestDone CaseEditor::bringIn(const Flattened& labels, OtherLabels others) {
    const LabelScheme known = labels_.scheme();
    Plan plan = planUnder(withLabels(known, labels.labels),
                          [&] { return planImport(draft(), known, labels, labels_.rule(), others); });
    plan.edit.derivedFrom = derivationsIn(labels, draft());
    return commit(std::move(plan));
}

RequestDone CaseEditor::commit(Plan plan, EditSource source) {
    Edit& edit = plan.edit;
    RequestDone done{.changedVoxels = changedVoxels(edit.runs),
                     .blocked = plan.blocked,
                     .marginMm = plan.marginMm,
                     .lesion = plan.lesion};
    if (source == EditSource::Prompt) done.prompt = edit.promptsAdded.front().id;
    // A slip that changes nothing must not cost the steps that could be redone.
    const bool skips = edit.joinsPrevious
                           ? edit.runs.empty()
                           : edit == Edit{.origin = edit.origin} && draft().redoPosition() != draft().position();
    if (!skips) {
        std::vector<Run> runs = edit.runs;
        case_->push(std::move(edit), services_.holdsUnstoredEdits);
        publishRuns(std::move(runs));
    }
    finishEdit(source);
    if (source != EditSource::User) unsurePlaces_.seek();  // A click may have cut the first search short.
    if (!plan.notice.empty()) publish_(Notice{std::move(plan.notice)});
    return done;
}

RequestDone CaseEditor::moveTo(std::size_t position) {
    RequestDone done;
    case_->moveTo(position, services_.holdsUnstoredEdits, [&](std::vector<Run> runs) {
        done.changedVoxels += changedVoxels(runs);
        publishRuns(std::move(runs));
    });
    finishEdit(EditSource::User);
    return done;
}

void CaseEditor::finishEdit(EditSource source) {
    visit_.inStroke = false;
    labels_.nameValuesOf(draft().layers());
    publishDraft();
    edited_(source);
}

void CaseEditor::requireEmpty(const std::string& label, const std::string& advice) const {
    if (draft().extents().voxelCount(labels_.valueOf(label)) > 0)
        throw Error("\"" + label + "\" is drawn in this case. " + advice);
}

void CaseEditor::handle(const RemoveLabel& command) {
    requireEmpty(command.label, "Clear it before you remove it.");
    labels_.remove(labels_.valueOf(command.label));
    publishDraft();
}

void CaseEditor::markAbsent(LabelValue label, bool absent) {
    open().markAbsent(label, absent);
    publishDraft();
}

void CaseEditor::handle(const EnterSuv& command) {
    images_.enter(open(), command);
    show(case_, labels_.scheme());
}

void CaseEditor::handle(const ExportSegmentation& command) {
    writeMask(command.file, command.replace, [&] {
        Segmentation all = segmentsOf(draft().mask(), labels_.scheme(), draft().layers().overlapping());
        for (Segment& segment : all.segments)
            if (const Contours* own = draft().contoursOf(segment.value)) segment.contours = *own;
        for (std::string& note : services_.exportSegmentation(command.file, std::move(all), labels_.scheme(), image(),
                                                              case_->imageFile(), command.overlap))
            publish_(Notice{std::move(note)});
    });
}

void CaseEditor::handle(const Save& command) {
    writeMask(command.file, command.replace,
              [&] { services_.writeLabels(command.file, draft().layers(), labels_.scheme(), image()); });
    case_->markSaved();
    publishDraft();
}

void CaseEditor::writeMask(const std::filesystem::path& file, Replace replace,
                           const std::function<void()>& writer) const {
    // Edits are held only for a person, and what a person has saved is no batch script's own output.
    write(file, replace, services_.holdsUnstoredEdits ? "save --interactive" : "save", writer);
    warnOfOutOfDate();
}

void CaseEditor::warnOfOutOfDate() const {
    if (!visit_.outOfDate.empty()) publish_(Notice{outOfDateWarning(visit_.outOfDate, labels_.scheme())});
}

void CaseEditor::write(const std::filesystem::path& file, Replace replace, const std::string& purpose,
                       const std::function<void()>& writer) const {
    std::error_code missing;
    for (const std::filesystem::path& image : {open().imageFile(), open().notes().fusedFile})
        if (std::filesystem::equivalent(realPath(file), image, missing))
            throw Error(file, "this is the image itself. Save under another name.");
    try {
        if (case_->study() != nullptr && replace != Replace::Anything) case_->study()->refuseToOverwrite(file);
    } catch (const Error& refusal) {
        throw Overridable(refusal.what());
    }
    OutputGate gate(purpose, replace);
    Output output =
        gate.admit(file, case_->imageFile(), file.has_filename() ? OutputKind::Annotation : OutputKind::Folder);
    if (!file.has_filename()) return writer();
    output.write(writer);
    if (!output.notice().empty()) publish_(Notice{output.notice()});
}

void CaseEditor::publishRuns(std::vector<Run> runs) {
    std::erase_if(runs, [](const Run& run) { return run.before == run.after; });
    if (runs.empty()) return;
    const Box box = boxOf(spansOf(runs, draft().grid()), draft().grid());
    publish_(MaskChanged{std::make_shared<const std::vector<Run>>(std::move(runs)), box});
}

void CaseEditor::publishDraft() {
    std::vector<Prompt> prompts = draft().prompts();
    std::erase_if(prompts, [&](const Prompt& prompt) { return findLabel(labels_.scheme(), prompt.label) == nullptr; });
    visit_.outOfDate = outOfDateIn(draft(), labels_.scheme());
    publish_(DraftChanged{.prompts = std::move(prompts),
                          .canUndo = draft().undoPosition() != draft().position(),
                          .canRedo = draft().redoPosition() != draft().position(),
                          .stored = (case_->study() != nullptr && case_->storageProblem().empty()) || case_->isSaved(),
                          .drawn = draft().extents().values(),
                          .absentIfEmpty = case_->absentIfEmpty(),
                          .answer = shownAnswer(),
                          .outOfDate = visit_.outOfDate});
    unsurePlaces_.update();
}

}  // namespace limn
