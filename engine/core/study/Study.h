#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/platform/FileWatch.h"
#include "engine/core/study/CaseNotes.h"
#include "engine/core/study/CaseSummary.h"
#include "engine/core/study/History.h"
#include "engine/core/study/Series.h"
#include "engine/core/training/Training.h"
#include "engine/core/training/Versions.h"
#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Image.h"
#include "engine/core/volume/Label.h"

namespace limn {

/// A case as it was left. Its draft is `base` with the first `applied` edits; the others can be redone.
struct StoredCase {
    Image image;
    LabelMap base;
    std::vector<Edit> edits;
    std::size_t applied = 0;
    std::filesystem::path imageFile{};     ///< Where the image was read from.
    FileWatch imageWatch{}, labelWatch{};  ///< From before they were read.
    bool promised = false;                 ///< See Study::promiseSubmit.
    /// While this lives, the study remembers the very image and label that the case was loaded from.
    std::shared_ptr<void> origin{};
    SpansByLabel overlapping{};  ///< The rest of `base`, with an entry for every label that has ever overlapped.
    CaseNotes notes{};
};

struct SubmittedCase {
    CaseSummary summary;
    std::vector<LabelValue> absentIfEmpty;
    std::function<std::pair<Image, Flattened>()> read;  ///< From any thread. Throws Error.
    std::function<Image(const Image&)> readFused{};     ///< Likewise. Empty if it has no fused image.
};

/// What there is to measure in a study.
struct SubmittedWork {
    std::vector<SubmittedCase> cases;
};

/// What a study has found out by itself.
struct StudyNews {
    std::vector<std::string> notices{};            ///< For the user.
    std::map<std::string, std::string> renamed{};  ///< For each case whose work has followed its image, the new id.
    bool changesTraining = false;                  ///< A case has lost its label, or its place among the held-out.
    bool changesCases = false;                     ///< Other readers have done something.
    bool changesLabels = false;                    ///< A label file has brought new names.
};

/// A folder of volumes and Limn's own state about them. Any thread may call it, and no call waits while another reads
/// or writes some other case's volumes.
/// A call that changes something is durable when it returns; if it throws Error, nothing has changed.
class Study {
public:
    virtual ~Study() = default;

    [[nodiscard]] virtual StudyInfo info() const = 0;
    [[nodiscard]] virtual std::vector<CaseSummary> cases() const = 0;  ///< In name order. They have no `failure`.
    [[nodiscard]] virtual CaseSummary summary(const std::string& caseId) const = 0;
    /// Lists the folder again. A case that is loaded stays, even if its image has gone.
    virtual void rescan() = 0;
    /// Heeds a changed table of patients, and stops holding out the patients of a model's `trainedOn`. Returns the news
    /// since the last call. It is quick if nothing has changed.
    virtual StudyNews review(const std::set<std::string>& trainedOn) = 0;
    /// Copies volumes in as new cases. Returns why each that is left out was.
    virtual std::vector<std::string> addVolumes(const std::vector<std::filesystem::path>& files) = 0;
    /// Throws Error if it is plain, without trying, that edits or labels cannot be written.
    virtual void requireWritable() const = 0;

    [[nodiscard]] virtual LabelScheme labels() const = 0;
    virtual void setLabels(const LabelScheme& labels) = 0;
    /// That any label has ever had. Cases may still hold the value of one that was removed.
    [[nodiscard]] virtual LabelValue highestLabelValue() const = 0;

    [[nodiscard]] virtual StoredCase load(const std::string& caseId) = 0;
    /// Drops the edits from `position` on, and stores this one there as the last applied.
    virtual void record(const std::string& caseId, std::size_t position, const Edit& edit) = 0;
    /// Stores an undo or a redo.
    virtual void setApplied(const std::string& caseId, std::size_t applied) = 0;
    /// Counts the case as done, as it stands now, before its label is written. If `submit` never follows, as after a
    /// kill, the case is among the `promised`. An edit, an undo or another image withdraws the promise.
    virtual void promiseSubmit(const std::string& caseId, const Submission& submission) = 0;
    virtual void withdrawPromise(const std::string& caseId) = 0;
    [[nodiscard]] virtual std::vector<std::string> promised() const = 0;
    /// Keeps the reader's label, and marks the case done. It stays editable, with its history. The result has no label
    /// if that is not the final one, as it awaits a review.
    virtual TrainingCase submit(const std::string& caseId, const LayeredMask& mask, const Image& image) = 0;
    /// Makes this the final label, whatever the readers have submitted. `event` says how it came about.
    virtual TrainingCase agree(const std::string& caseId, const LayeredMask& mask, const Image& image,
                               CaseEvent event) = 0;
    /// Of the image that the case has now.
    [[nodiscard]] virtual History history(const std::string& caseId) = 0;
    /// For an event without a label. The study fills in its reader and its time.
    virtual void addEvent(const std::string& caseId, CaseEvent event) = 0;
    [[nodiscard]] virtual Reading readingOf(const CaseEvent& event) const = 0;
    /// That case and the patient's others, the earliest first.
    [[nodiscard]] virtual std::vector<PatientSeries> seriesOf(const std::string& caseId) const = 0;
    /// The structure sets and SEGs that came with its DICOM series.
    [[nodiscard]] virtual std::vector<std::filesystem::path> outlinesOf(const std::string& caseId) const = 0;
    /// Throws Error if their patients cannot be told apart.
    [[nodiscard]] virtual std::vector<TrainingCase> submitted() const = 0;
    /// Nothing if it has no label.
    [[nodiscard]] virtual std::optional<TrainingCase> trainingCase(const std::string& caseId) const = 0;
    [[nodiscard]] virtual SubmittedWork submittedWork() const = 0;
    /// Those that have no label. `validation` marks those that are held out, or kept free to be so later.
    [[nodiscard]] virtual std::vector<TrainingCase> unsubmitted() const = 0;
    /// See TrainingCase::absentIfEmpty.
    [[nodiscard]] virtual std::vector<LabelValue> absentIfEmpty(const std::string& caseId) const = 0;
    virtual void markAbsent(const std::string& caseId, LabelValue label, bool absent) = 0;
    /// They belong to the image that the case was loaded with.
    virtual void setNotes(const std::string& caseId, const CaseNotes& notes) = 0;
    [[nodiscard]] virtual CaseNotes notesOf(const std::string& caseId) const = 0;
    virtual void addEffort(const std::string& caseId, Effort more) = 0;
    /// The model whose proposal the case last got, as a Submission names it. Empty if none is known.
    [[nodiscard]] virtual std::string proposerOf(const std::string& caseId) const = 0;
    virtual void setProposer(const std::string& caseId, const std::string& model) = 0;
    virtual void setUncertainty(const std::string& caseId, Uncertainty uncertainty) = 0;
    virtual void setFlag(const std::string& caseId, bool on) = 0;
    virtual void setComment(const std::string& caseId, const std::string& text) = 0;
    virtual void setLeastSureFirst(bool on) = 0;
    [[nodiscard]] virtual std::string lastCase() const = 0;
    virtual void setLastCase(const std::string& caseId) = 0;
    virtual void setView(const std::string& caseId, const std::string& view) = 0;

    /// Nothing if none was made, or the image has changed since.
    [[nodiscard]] virtual std::optional<Thumbnail> keptThumbnail(const std::string& caseId) const = 0;
    /// A job that makes and keeps one, without the study. It throws Error if the image does not open.
    [[nodiscard]] virtual std::function<Thumbnail()> thumbnailJob(const std::string& caseId) const = 0;

    /// Throws Error if writing a volume there would replace an image or a label of any case.
    virtual void refuseToOverwrite(const std::filesystem::path& file) const = 0;

    [[nodiscard]] virtual std::filesystem::path versionFolder() const = 0;
    [[nodiscard]] virtual std::vector<ModelVersion> versions() const = 0;  ///< Oldest first.
    /// Adds them, or replaces those of the same ids.
    virtual void putVersions(const std::vector<ModelVersion>& versions) = 0;
    /// Forgets a version and deletes its file.
    virtual void removeVersion(int id) = 0;
};

}  // namespace limn
