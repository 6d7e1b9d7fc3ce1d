#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/edit/Draft.h"
#include "engine/core/study/Study.h"

namespace limn {

/// A case in memory: its image and its draft. Each change is stored in the study first, and then applied.
class LoadedCase {
public:
    /// Any thread may make one. `study` is null for a lone volume, and an image that is given stands for the stored
    /// one. Throws Error if the stored edits do not fit.
    LoadedCase(std::string id, StoredCase stored, std::shared_ptr<Study> study,
               std::shared_ptr<const Image> image = {});

    [[nodiscard]] const std::string& id() const { return id_; }
    [[nodiscard]] Study* study() const { return study_.get(); }
    /// As its file has it, and as models are given it.
    [[nodiscard]] const std::shared_ptr<const Image>& image() const { return image_; }
    [[nodiscard]] const std::filesystem::path& imageFile() const { return imageFile_; }
    [[nodiscard]] const FileWatch& imageWatch() const { return imageWatch_; }
    [[nodiscard]] const Draft& draft() const { return draft_; }
    /// The first is made with the case, so that showing one that was preloaded takes no time.
    [[nodiscard]] std::shared_ptr<LayeredMask> copyOfMask();
    /// Gives the label a layer of its own. Nothing is stored, as the scheme says which labels have one.
    void separate(LabelValue label);

    [[nodiscard]] bool changedOnDisk() const { return imageWatch_.changed() || labelWatch_.changed(); }
    /// Whether to use it again when it is opened again: a large scan would else be in memory twice.
    [[nodiscard]] bool isWorthKeeping() const;
    /// Whether it is empty, with no absent mark and no history, not even one that was undone. Only then does it get a
    /// proposal unasked.
    [[nodiscard]] bool isUntouched() const {
        return draft_.history().empty() && draft_.extents().values().empty() && absentIfEmpty_.empty();
    }

    /// What the study cannot store is held in memory if `mayHold`. Else these throw Error, and change nothing.
    void push(Edit edit, bool mayHold);
    void moveTo(std::size_t position, bool mayHold, const std::function<void(std::vector<Run>)>& written);
    /// Shows `look` the draft as it was at an earlier position, without a copy of the mask. Nothing is stored.
    void lookBack(std::size_t position, const std::function<void(const Draft&)>& look);
    /// Why some edits are in memory only; empty if the study has them all.
    [[nodiscard]] const std::string& storageProblem() const { return storageProblem_; }
    /// Tries again to store those, and returns whether it has just done so.
    bool catchUp();

    /// Whether a file of the user's holds the mask as it is now.
    [[nodiscard]] bool isSaved() const { return savedPosition_ == draft_.position(); }
    void markSaved() { savedPosition_ = draft_.position(); }

    [[nodiscard]] const std::vector<LabelValue>& absentIfEmpty() const { return absentIfEmpty_; }
    /// Only in a study.
    void markAbsent(LabelValue label, bool absent);

    [[nodiscard]] const CaseNotes& notes() const { return notes_; }
    /// Throws Error if the study cannot store them.
    void setNotes(CaseNotes notes);
    /// Another case may have entered its weight and dose since it was loaded.
    void refreshSuv() {
        if (study_) notes_.suv = study_->notesOf(id_).suv;
    }

private:
    /// `write` changes the stored history from the edit at `position` on.
    void store(std::size_t position, bool mayHold, const std::function<void()>& write);

    std::string id_;
    std::shared_ptr<Study> study_;
    std::filesystem::path imageFile_;
    FileWatch imageWatch_, labelWatch_;
    std::shared_ptr<void> origin_;
    std::shared_ptr<const Image> image_;
    Draft draft_;
    std::shared_ptr<LayeredMask> firstCopy_ = std::make_shared<LayeredMask>(draft_.layers());
    CaseNotes notes_;
    std::vector<LabelValue> absentIfEmpty_;
    std::optional<std::size_t> savedPosition_;  ///< Of what a file holds, while the history still has that state.
    std::string storageProblem_;
    std::size_t firstUnstored_ = 0;  ///< While there is a problem.
};

}  // namespace limn
