#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/study/Study.h"
#include "engine/io/store/Database.h"
#include "engine/io/store/KnownImages.h"
#include "engine/io/store/StoreFolder.h"

namespace limn::io {

/// A case's edits, tied to the very image and mask that they were made on.
struct StoredDraft {
    std::int64_t id = 0;           ///< 0 until it is stored, with its first edit.
    std::string image{}, label{};  ///< Fingerprints of the image, and of the label file as Limn last saw it.
    Blob base{};                   ///< Empty if it is damaged.
    std::int64_t applied = 0;      ///< -1 if the number is damaged.
    std::int64_t submittedAt = 0;  ///< How many applied edits give the label file; -1 if no number does.
};

struct CaseProgress {
    bool validation = false, hasEdits = false, editedSinceSubmit = false;
    int submitOrder = 0;
    Effort effort{};
    std::optional<Uncertainty> uncertainty{};
    bool flagged = false, promised = false;
    std::string comment{};
    std::optional<Submission> submission{};
};

/// The tables of a study's SQLite file. Each change is durable when it returns. Studies are named by canonical paths.
/// One thread at a time may call it, except for `folder` and `versionFolder`.
class StudyStore {
public:
    /// Stands for a case in the marks of labels that were added to the study, which a dataset's own files lack.
    static constexpr const char* everyCase = "";

    /// Null if the study has none. Creates nothing, and works while the study is open elsewhere.
    [[nodiscard]] static std::unique_ptr<const StudyStore> openToRead(const std::filesystem::path& study);
    [[nodiscard]] static std::unique_ptr<const StudyStore> openFolderToRead(
        const std::filesystem::path& storeFolder, Database::Access access = Database::Access::Read);
    /// Makes or upgrades it if need be, and keeps other writers out. All throw Error for a newer format, and leave it
    /// untouched.
    [[nodiscard]] static std::unique_ptr<StudyStore> openToWrite(const std::filesystem::path& study);
    [[nodiscard]] static std::unique_ptr<StudyStore> openFolderToWrite(const std::filesystem::path& storeFolder,
                                                                       const std::filesystem::path& study);
    StudyStore(const std::filesystem::path& folder, Database::Access access, std::shared_ptr<void> lock);

    [[nodiscard]] std::filesystem::path folder() const { return database_.file().parent_path(); }
    /// Whether this very opening made it.
    [[nodiscard]] bool isNew() const { return isNew_; }
    void transaction(const std::function<void()>& work) { database_.transaction(work); }

    /// The format that it was made in.
    [[nodiscard]] std::int64_t firstFormat() const { return database_.number("SELECT format FROM first_format"); }
    [[nodiscard]] bool synthetic() const;
    void markSynthetic();
    [[nodiscard]] bool leastSureFirst() const;
    void setLeastSureFirst(bool on);
    [[nodiscard]] std::string lastCase() const;
    void setLastCase(const std::string& caseId);
    /// With its case first.
    [[nodiscard]] std::pair<std::string, std::string> view() const;
    void setView(const std::string& caseId, const std::string& view);
    [[nodiscard]] LabelScheme labels() const;
    [[nodiscard]] LabelValue highestLabelValue() const;
    void setLabels(const LabelScheme& labels);
    /// Also those that were removed, whose edits still need layers of their own.
    [[nodiscard]] std::vector<LabelValue> overlappingLabels() const;
    /// Each name that a label had before the user renamed or removed it. Label files may still hold it.
    [[nodiscard]] LabelScheme formerNames() const { return namesIn("former_names"); }
    void addFormerName(const Label& label);
    [[nodiscard]] std::vector<LabelValue> removedLabels() const;
    /// Dataset::listedLabels, as they were when the study was last open.
    [[nodiscard]] LabelScheme listedLabels() const { return namesIn("listed_labels"); }
    void setListedLabels(const LabelScheme& labels);

    /// Images are named relative to the study.
    [[nodiscard]] std::map<std::string, std::string> idsByImage() const;
    void addCase(const std::string& caseId, const std::string& image);
    [[nodiscard]] const KnownImages& images() const { return images_; }
    [[nodiscard]] KnownImages& images() { return images_; }
    /// Whether each case that has a place in the split is held out.
    [[nodiscard]] std::map<std::string, bool> places() const;
    void place(const std::string& caseId, bool heldOut);
    /// How many there have ever been.
    [[nodiscard]] std::int64_t placesGiven() const;
    [[nodiscard]] std::map<std::string, CaseProgress> progress() const;
    [[nodiscard]] CaseProgress progressOf(const std::string& caseId) const;
    void setFlag(const std::string& caseId, bool on);
    void setComment(const std::string& caseId, const std::string& text);
    /// `scan` is the exact fingerprint of the case's image, and `study` the folder of the images.
    [[nodiscard]] CaseNotes notesOf(const std::string& caseId, const std::string& scan,
                                    const std::filesystem::path& study) const;
    void setNotes(const std::string& caseId, const std::string& scan, const CaseNotes& notes,
                  const std::filesystem::path& study);
    void addEffort(const std::string& caseId, Effort more);
    [[nodiscard]] std::string proposerOf(const std::string& caseId) const;
    void setProposer(const std::string& caseId, const std::string& model);
    void setUncertainty(const std::string& caseId, Uncertainty uncertainty);
    /// For each case, the labels that were marked absent (true) or not annotated (false).
    [[nodiscard]] std::map<std::string, std::map<LabelValue, bool>> marks() const;
    void mark(const std::string& caseId, LabelValue label, bool absent);
    /// One case's, for the image that it has now. What was absent from another image is not annotated in this one.
    [[nodiscard]] std::map<LabelValue, bool> marksOf(const std::string& caseId, const ImageIdentity& image) const;

    [[nodiscard]] std::optional<StoredDraft> currentDraft(const std::string& caseId) const;
    /// Makes the case's draft for this image the current one, or none if it has none.
    void selectDraft(const std::string& caseId, const std::string& imageFingerprint);
    [[nodiscard]] bool hasDraftsAside(const std::string& caseId) const;
    /// Keeps the current draft in the file, but never offers it again.
    void retireDraft(const std::string& caseId);
    void addDraft(const std::string& caseId, const StoredDraft& draft);
    /// By position, without those that are damaged.
    [[nodiscard]] std::map<std::size_t, Edit> soundEdits(const StoredDraft& draft, const Grid& grid) const;
    /// With them.
    [[nodiscard]] std::size_t editCount(const StoredDraft& draft) const;

    /// These act on the case's current draft.
    [[nodiscard]] bool hasDraft(const std::string& caseId) const { return draftId(caseId) != 0; }
    void putEdit(const std::string& caseId, std::size_t position, const Edit& edit);
    void setApplied(const std::string& caseId, std::size_t applied);
    void markSubmitted(const std::string& caseId, const std::string& labelFingerprint);
    void markLabelChanged(const std::string& caseId);
    /// For a label that another program has replaced, and that is no accepted proposal any more.
    void forgetCorrections(const std::string& caseId);

    /// See Study::promiseSubmit. `markSubmitted` keeps a promise.
    void promise(const std::string& caseId, const std::string& imageFingerprint, const Submission& submission);
    [[nodiscard]] std::optional<Submission> promiseOf(const std::string& caseId) const;
    void withdrawPromise(const std::string& caseId);
    /// Withdraws one that was made for another image, and says whether the case still has one.
    bool keepPromiseFor(const std::string& caseId, const std::string& imageFingerprint);
    [[nodiscard]] std::vector<std::string> promised() const;

    [[nodiscard]] std::filesystem::path versionFolder() const { return folder() / versionFolderName; }
    [[nodiscard]] std::vector<ModelVersion> versions() const;
    void putVersions(const std::vector<ModelVersion>& versions);
    void removeVersion(int id);  ///< With its file.

private:
    [[nodiscard]] LabelScheme namesIn(const char* table) const;
    [[nodiscard]] std::int64_t draftId(const std::string& caseId) const;
    void requireEdits(const std::string& caseId, std::size_t count) const;

    std::shared_ptr<void> lock_;
    Database database_;
    KnownImages images_{database_};
    bool isNew_ = false;
};

/// Makes the folder of versions, and lists the versions in it that the store does not know, so that their numbers are
/// never given again. If it knew none, the newest is promoted. Returns what to tell the user, if anything.
std::string recoverVersions(StudyStore& store);

}  // namespace limn::io
