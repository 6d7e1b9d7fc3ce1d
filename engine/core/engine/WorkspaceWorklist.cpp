#include <algorithm>

#include "engine/core/Error.h"
#include "engine/core/engine/Workspace.h"

namespace limn {
namespace {

// Unlike an edit, a note on a case is not held in memory, so the user must hear what to enter again.
void storeNote(const std::string& what, const std::string& caseId, const std::function<void()>& write) {
    try {
        write();
    } catch (const Error& error) {
        throw Error("The " + what + " of \"" + caseId + "\" was not saved. " + error.what());
    }
}

}  // namespace

void Workspace::handle(const RescanStudy& /*command*/) {
    labelWriter_.finish();
    study().rescan();
    worklist_->refreshAll();
    reviewStudyIfPossible();
    learning_->rank();
}

void Workspace::handle(const AddVolumes& command) {
    labelWriter_.finish();
    const std::vector<std::string> refusals = study().addVolumes(command.files);
    if (refusals.size() == 1 && command.files.size() == 1) throw Error(refusals.front());
    for (const std::string& refusal : refusals) publish_(Notice{refusal});
    worklist_->refreshAll();
    reviewStudyIfPossible();
    learning_->rank();
}

void Workspace::handle(const SetFlag& command) {
    const std::string caseId = namedOrOpenCase(command.caseId);
    storeNote("flag", caseId, [&] { study_->setFlag(caseId, command.on); });
    worklist_->refresh(caseId);
}

void Workspace::handle(const SetComment& command) {
    const std::string caseId = namedOrOpenCase(command.caseId);
    constexpr std::size_t longest = 10'000;  // A spreadsheet's cell holds about three times as much.
    if (command.text.size() > longest) throw Error("A comment can be 10,000 bytes long at most.");
    storeNote("comment", caseId, [&] { study_->setComment(caseId, command.text); });
    worklist_->refresh(caseId);
}

void Workspace::handle(const MarkAbsent& command) {
    const Study& into = study();
    const LabelValue value = valueOf(command.label);
    if (command.absent && editor_->draft().extents().voxelCount(value) > 0)
        throw Error("\"" + command.label + "\" is drawn in this case. Erase it before you mark it absent.");
    storeNote("absent mark", editor_->caseId(), [&] { editor_->markAbsent(value, command.absent); });
    if (const std::optional<TrainingCase> submitted = into.trainingCase(editor_->caseId()))
        learning_->offer(*submitted);
    publishLearning();
}

// The rows may be those of a list that has been replaced meanwhile.
void Workspace::handle(const RequestThumbnails& command) {
    if (!study_) return;
    std::vector<std::string> caseIds = command.caseIds;
    std::erase_if(caseIds, [&](const std::string& caseId) { return !worklist_->has(caseId); });
    thumbnailer_.request(*study_, caseIds);
}

void Workspace::handle(const StoreView& command) {
    try {
        if (study_) study_->setView(editor_->caseId(), command.view);
    } catch (const Error&) {
        return;  // The user did not ask for it, and has lost no work.
    }
}

void Workspace::handle(const ExportMeasures& command) {
    labelWriter_.finish();
    if (!labelWriter_.problem().empty()) throw Error(labelWriter_.problem());
    SubmittedWork work = study().submittedWork();
    for (SubmittedCase& item : work.cases)
        if (item.summary.id == editor_->caseId() && !editor_->storageProblem().empty())
            item.summary.editedSinceSubmit = true;  // The study has not heard of edits that are held in memory.
    requireCsvName(command.file);
    Output output = OutputGate("measure", command.replace).admit(command.file, worklist_->folder());
    export_.start(std::move(work), command.channel, std::move(output));
}

void Workspace::reviewStudy(bool learns) {
    if (!study_) return;
    StudyNews news = study_->review(learning_->trainedOn(learns));
    for (std::string& notice : news.notices) publish_(Notice{std::move(notice)});
    if (news.changesLabels) {
        changeLabels(study_->labels());
        publishLabels();
    }
    if (!news.renamed.empty()) {
        preloader_.drop();
        if (news.renamed.contains(editor_->caseId())) handle(OpenCase{news.renamed[editor_->caseId()]});
        study_->rescan();  // A former name is listed for as long as its case is loaded.
    }
    if (!news.changesTraining) return;
    worklist_->refreshAll();
    learning_->restart();
    publishLearning();
}

// A store that cannot be written is reported as such, and the next review tries again.
void Workspace::reviewStudyIfPossible() {
    try {
        reviewStudy(learning_ && learning_->status().isOn());
    } catch (const Error&) {
        return;
    }
}

std::string Workspace::namedOrOpenCase(const std::string& caseId) {
    const Worklist& list = worklist();
    return list.at(caseId.empty() ? editor_->caseId() : caseId).id;
}

}  // namespace limn
