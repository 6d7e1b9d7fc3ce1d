#include "engine/core/engine/Editor.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/measure/Measuring.h"
#include "engine/core/output/OutputPaths.h"

namespace limn {

Editor::Editor(std::string caseId, StoredCase stored, Links links, std::shared_ptr<const Image> image)
    : caseId_(std::move(caseId)),
      imageFile_(std::move(stored.imageFile)),
      imageWatch_(std::move(stored.imageWatch)),
      labelWatch_(std::move(stored.labelWatch)),
      origin_(std::move(stored.origin)),
      image_(image ? std::move(image) : std::make_shared<const Image>(std::move(stored.image))),
      draft_(std::move(stored.base), std::move(stored.edits), stored.applied),
      links_(std::move(links)) {
    if (links_.study)
        absentIfEmpty_ = links_.study->absentIfEmpty(caseId_);
    else
        savedPosition_ = draft_.position();
}

bool Editor::isSource(const std::filesystem::path& file) const {
    std::error_code missing;
    return std::filesystem::equivalent(realPath(file), imageFile_, missing);
}

CaseOpened Editor::openingEvent() const {
    return {caseId_, image_, std::make_shared<LabelMap>(draft_.mask()),
            std::make_shared<const LabelExtents>(draft_.extents())};
}

void Editor::publishDraft() const {
    std::vector<Prompt> prompts = draft_.prompts();
    std::erase_if(prompts, [&](const Prompt& prompt) { return findLabel(links_.labels, prompt.label) == nullptr; });
    links_.publish(DraftChanged{.prompts = std::move(prompts),
                                .canUndo = draft_.undoPosition() != draft_.position(),
                                .canRedo = draft_.redoPosition() != draft_.position(),
                                .stored = (links_.study && storageProblem_.empty()) || isSaved(),
                                .drawn = draft_.extents().values(),
                                .absentIfEmpty = absentIfEmpty_});
}

std::size_t Editor::commit(Plan plan) {
    // A slip that changes nothing must not cost the steps that could be redone.
    if (plan.edit == Edit{} && draft_.redoPosition() != draft_.position()) {
        if (!plan.notice.empty()) links_.publish(Notice{std::move(plan.notice)});
        return 0;
    }
    std::vector<Run> runs = plan.edit.runs;
    const std::size_t changed = changedVoxels(runs);
    store(draft_.position(), [&](Study& study) { study.record(caseId_, draft_.position(), plan.edit); });
    if (savedPosition_ > draft_.position()) savedPosition_.reset();
    draft_.push(std::move(plan.edit));
    inStroke_ = false;
    publishRuns(std::move(runs));
    publishDraft();
    if (!plan.notice.empty()) links_.publish(Notice{std::move(plan.notice)});
    return changed;
}

std::size_t Editor::commitStroke(Plan plan, bool continues) {
    inStroke_ = inStroke_ && continues;
    plan.edit.joinsPrevious = inStroke_;
    if (inStroke_ && plan.edit.runs.empty()) {
        if (!plan.notice.empty()) links_.publish(Notice{std::move(plan.notice)});
        return 0;
    }
    const std::size_t before = draft_.position(), changed = commit(std::move(plan));
    inStroke_ = draft_.position() != before;
    return changed;
}

std::size_t Editor::moveTo(std::size_t position) {
    if (position != draft_.position())
        store(draft_.history().size(), [&](Study& study) { study.setApplied(caseId_, position); });
    inStroke_ = false;
    std::size_t changed = 0;
    while (draft_.position() != position) {
        std::vector<Run> runs = draft_.stepTowards(position);
        changed += changedVoxels(runs);
        publishRuns(std::move(runs));
    }
    publishDraft();
    return changed;
}

void Editor::store(std::size_t position, const std::function<void(Study&)>& write) {
    if (!links_.study) return;
    if (!storageProblem_.empty()) {
        firstUnstored_ = std::min(firstUnstored_, position);
        return;
    }
    try {
        write(*links_.study);
    } catch (const Error& error) {
        if (!links_.holdsUnstoredEdits) throw;
        storageProblem_ = error.what();
        firstUnstored_ = position;
    }
}

void Editor::catchUp() {
    if (storageProblem_.empty()) return;
    try {
        for (const auto history = draft_.history(); firstUnstored_ < history.size(); ++firstUnstored_)
            links_.study->record(caseId_, firstUnstored_, history[firstUnstored_]);
        links_.study->setApplied(caseId_, draft_.position());
    } catch (const Error& error) {
        storageProblem_ = error.what();
        return;
    }
    storageProblem_.clear();
    publishDraft();
}

void Editor::markSaved() {
    savedPosition_ = draft_.position();
    publishDraft();
}

void Editor::markAbsent(LabelValue label, bool absent) {
    links_.study->markAbsent(caseId_, label, absent);
    absentIfEmpty_ = links_.study->absentIfEmpty(caseId_);
    publishDraft();
}

std::vector<LabelMeasures> Editor::measures(int channel) {
    std::vector<LabelMeasures> all;
    for (const LabelValue label : draft_.extents().values()) {
        auto& known = measures_[label];
        if (!known.contains(channel))
            known.emplace(channel, measure(*image_, channel, draft_.mask(), label, draft_.extents().box(label)));
        all.push_back(known[channel]);
    }
    return all;
}

void Editor::publishRuns(std::vector<Run> runs) {
    std::erase_if(runs, [](const Run& run) { return run.before == run.after; });
    if (runs.empty()) return;
    Spans spans;
    spans.reserve(runs.size());
    for (const Run& run : runs) {
        append(spans, spanOf(run, draft_.grid()));
        measures_.erase(run.before);
        measures_.erase(run.after);
    }
    links_.publish(MaskChanged{std::make_shared<const std::vector<Run>>(std::move(runs)), boxOf(spans, draft_.grid())});
}

}  // namespace limn
