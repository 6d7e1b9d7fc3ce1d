#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/core/edit/Protection.h"
#include "engine/core/messages/Events.h"
#include "engine/core/study/Study.h"

namespace limn {

/// The open case. Each change is stored first, then applied to the draft, and then published.
class Editor {
public:
    /// The constructor and `openingEvent` use only the study, so any thread may get a case ready.
    struct Links {
        std::shared_ptr<Study> study;  ///< Null for a lone volume.
        Publish publish;
        const LabelScheme& labels;
        bool holdsUnstoredEdits = false;  ///< See Services.
    };

    /// An image that is given stands for the stored one. Throws Error if the stored edits do not fit.
    Editor(std::string caseId, StoredCase stored, Links links, std::shared_ptr<const Image> image = {});

    [[nodiscard]] const std::string& caseId() const { return caseId_; }
    [[nodiscard]] const Image& image() const { return *image_; }
    [[nodiscard]] std::shared_ptr<const Image> sharedImage() const { return image_; }
    [[nodiscard]] const std::filesystem::path& imageFile() const { return imageFile_; }
    [[nodiscard]] const Draft& draft() const { return draft_; }
    [[nodiscard]] CaseOpened openingEvent() const;
    void publishDraft() const;

    [[nodiscard]] bool isSource(const std::filesystem::path& file) const;
    [[nodiscard]] const FileWatch& imageWatch() const { return imageWatch_; }
    [[nodiscard]] const FileWatch& labelWatch() const { return labelWatch_; }

    /// These return how many voxels changed.
    std::size_t commit(Plan plan);
    std::size_t commitStroke(Plan plan, bool continues);
    std::size_t moveTo(std::size_t position);

    /// Why some edits are in memory only; empty if the study has them all.
    [[nodiscard]] const std::string& storageProblem() const { return storageProblem_; }
    /// Tries again to store those.
    void catchUp();
    [[nodiscard]] bool isSaved() const { return savedPosition_ == draft_.position(); }
    void markSaved();

    /// These two only in a study.
    void markAbsent(LabelValue label, bool absent);
    [[nodiscard]] TrainingCase writeLabel() const { return links_.study->submit(caseId_, draft_.mask(), *image_); }

    /// Only the labels that have changed since the last call are measured again.
    [[nodiscard]] std::vector<LabelMeasures> measures(int channel);

private:
    /// `write` changes the stored history from the edit at `position` on.
    void store(std::size_t position, const std::function<void(Study&)>& write);
    void publishRuns(std::vector<Run> runs);

    std::string caseId_;
    std::filesystem::path imageFile_;
    FileWatch imageWatch_, labelWatch_;
    std::shared_ptr<void> origin_;
    std::shared_ptr<const Image> image_;
    Draft draft_;
    Links links_;
    std::vector<LabelValue> absentIfEmpty_;
    bool inStroke_ = false;
    std::optional<std::size_t> savedPosition_;  ///< Of what a file holds, while the history still has that state.
    std::string storageProblem_;
    std::size_t firstUnstored_ = 0;                                ///< While there is a problem.
    std::map<LabelValue, std::map<int, LabelMeasures>> measures_;  ///< By label and channel.
};

/// A case that is read and checked, and not yet shown.
struct Opening {
    std::shared_ptr<Editor> editor;
    CaseOpened event;

    Opening(std::string caseId, StoredCase stored, Editor::Links links, std::shared_ptr<const Image> image = {})
        : editor(std::make_shared<Editor>(std::move(caseId), std::move(stored), std::move(links), std::move(image))),
          event(editor->openingEvent()) {}
    explicit Opening(std::shared_ptr<Editor> open) : editor(std::move(open)), event(editor->openingEvent()) {}
};

}  // namespace limn
