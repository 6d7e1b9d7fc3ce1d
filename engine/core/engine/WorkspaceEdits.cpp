#include <utility>

#include "engine/core/Error.h"
#include "engine/core/edit/PromptRemoval.h"
#include "engine/core/edit/Replacement.h"
#include "engine/core/engine/Workspace.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/segmenter/ClickRules.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

void writeMask(const Editor& open, const Study* study, const Services& services, const auto& command,
               const Publish& publish, const std::function<void()>& write) {
    if (open.isSource(command.file)) throw Error(command.file, "this is the image itself. Save under another name.");
    try {
        if (study != nullptr && command.replace != Replace::Anything) study->refuseToOverwrite(command.file);
    } catch (const Error& refusal) {
        throw Overridable(refusal.what());
    }
    // Edits are held only for a person, and what a person has saved is no batch script's own output.
    OutputGate gate(services.holdsUnstoredEdits ? "save --interactive" : "save", command.replace);
    Output output = gate.admit(command.file, open.imageFile(), OutputKind::Annotation);
    output.write(write);
    if (!output.notice().empty()) publish(Notice{output.notice()});
}

}  // namespace

void Workspace::handle(const Propose& /*command*/) {
    const Editor& open = editor();
    commit(models_.planProposal(open.draft(), labels_, rule_));
    if (learning_) learning_->keepLiveVersion();
    proposedBy_ = (learning_ ? learning_->liveModelName() : "");
}

void Workspace::handle(const AddPrompt& command) {
    const Editor& open = editor();
    const Prompt prompt{command.kind, valueOf(command.label), command.include, command.points};
    Plan plan = models_.planPrompt(open.draft(), labels_, prompt, rule_);
    reply_.prompt = plan.edit.promptsAdded.front().id;
    commit(std::move(plan));
    if (learning_) learning_->keepLiveVersion();
}

void Workspace::handle(const RemovePrompt& command) {
    commit(planPromptRemoval(editor().draft(), labels_, command.id));
}

void Workspace::handle(const Grow& command) {
    const Editor& open = editor();
    commit(planGrowth(open.draft(), open.image(), labels_, valueOf(command.label), command.inside, command.outside,
                      services_.growFromSeeds, rule_));
}

void Workspace::handle(const Paint& command) {
    Plan plan = planTool(toolContext(), command);
    reply_.blocked = plan.blocked;
    finishEdit(editor_->commitStroke(std::move(plan), command.continuesStroke));
}

void Workspace::handle(const Undo& /*command*/) { finishEdit(editor().moveTo(editor().draft().undoPosition())); }

void Workspace::handle(const Redo& /*command*/) { finishEdit(editor().moveTo(editor().draft().redoPosition())); }

void Workspace::handle(const Measure& command) {
    Editor& open = editor();
    publish_(Measured{open.caseId(), open.measures(command.channel)});
}

void Workspace::handle(const ImportSegmentation& command) {
    const Editor& open = editor();
    Flattened imported = services_.importSegmentation(command.file, labels_, open.image(), open.imageFile(),
                                                      command.overlap.value_or(Overlap::Smaller));
    reply_.overlappingVoxels = imported.overlappingVoxels;
    if (imported.overlappingVoxels > 0 && !command.overlap) return;
    LabelScheme labels = withLabels(labels_, imported.labels);
    Plan plan = planImport(open.draft(), labels, imported, rule_, command.others);
    changeLabels(std::move(labels));
    publishLabels();
    commit(std::move(plan));
    for (std::string& note : imported.notes) publish_(Notice{std::move(note)});
}

void Workspace::handle(const ExportSegmentation& command) {
    const Editor& open = editor();
    writeMask(open, study_.get(), services_, command, publish_, [&] {
        services_.exportSegmentation(command.file, open.draft().mask(), labels_, open.image(), open.imageFile());
    });
}

void Workspace::handle(const Save& command) {
    Editor& open = editor();
    writeMask(open, study_.get(), services_, command, publish_,
              [&] { services_.writeLabels(command.file, open.draft().mask(), labels_, open.image()); });
    open.markSaved();
}

ToolContext Workspace::toolContext() { return {editor().draft(), editor().image(), labels_, rule_}; }

void Workspace::commit(Plan plan) {
    reply_.marginMm = plan.marginMm;
    reply_.blocked = plan.blocked;
    finishEdit(editor_->commit(std::move(plan)));
}

void Workspace::finishEdit(std::size_t changedVoxels) {
    reply_.changedVoxels = changedVoxels;
    publishStorage();
    // An undo, or the removal of a prompt, can bring back the voxels of a label that was removed.
    if (LabelScheme labels = withValues(labels_, editor_->draft().extents().values()); labels != labels_) {
        try {
            changeLabels(labels);
        } catch (const Error&) {
            labels_ = std::move(labels);  // The edit stands. The name comes back whenever the case opens.
        }
        publishLabels();
    }
    if (study_ && editor_->storageProblem().empty()) worklist_->refresh(editor_->caseId());
}

}  // namespace limn
