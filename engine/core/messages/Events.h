#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/measure/Measuring.h"
#include "engine/core/messages/Commands.h"
#include "engine/core/patient/FollowUp.h"
#include "engine/core/readers/Agreement.h"
#include "engine/core/segmenter/Evidence.h"
#include "engine/core/study/CaseSummary.h"
#include "engine/core/training/Training.h"
#include "engine/core/training/Versions.h"
#include "engine/core/volume/Image.h"

// Everything that the engine tells its client. A request's events come first, then one RequestDone or RequestFailed.
namespace limn {

/// The open study, or none for a lone volume. Sent again only when its cases or their order change.
struct StudyChanged {
    std::optional<StudyInfo> study;
    std::vector<CaseSummary> cases;  ///< In the order in which Submit & next takes them.
};
/// Takes the place of one of the cases of the last StudyChanged.
struct CaseChanged {
    std::size_t index = 0;
    CaseSummary summary;
};
struct ThumbnailReady {
    std::string caseId;
    Thumbnail picture;  ///< Empty if the image cannot be read.
};
/// Submit & next would now show this case without a wait. Only where Services::preloadsNextCase.
struct NextCaseReady {
    std::string caseId;
};
struct LabelsChanged {
    LabelScheme labels;
};
/// A proposal, also a preloaded one, follows as an edit.
struct CaseOpened {
    std::string caseId;
    std::shared_ptr<const Image> image;
    std::shared_ptr<LayeredMask> mask;  ///< The client's own copy, which the next two keep current.
};
/// Never skipped: each applies to the mask that the one before it left.
struct MaskChanged {
    std::shared_ptr<const std::vector<Run>> runs;
    Box box;  ///< Around the runs.
};
/// The label now has a layer of its own.
struct LabelSeparated {
    LabelValue label = 0;
};
/// Which of the answers to a prompt the mask holds.
struct ShownAnswer {
    std::size_t number = 1;
    std::optional<std::size_t> count{};  ///< Unknown until the models have been asked for all of them.
    bool operator==(const ShownAnswer&) const = default;
};
/// Follows CaseOpened and every edit, undo, redo and save.
struct DraftChanged {
    std::vector<Prompt> prompts;
    bool canUndo = false, canRedo = false;
    bool stored = true;                       ///< False while some edits are in memory only.
    std::vector<LabelValue> drawn{};          ///< The labels that have voxels.
    std::vector<LabelValue> absentIfEmpty{};  ///< Any other label without voxels is not annotated.
    std::optional<ShownAnswer> answer{};      ///< If the last edit answers a prompt given since the case was opened.
    std::vector<LabelValue> outOfDate{};      ///< Of the derived labels.
};
/// Where the model is unsure of the open case, the most telling first, less the places that the user has worked in.
/// They come some time after the case has opened, and are empty again before another opens.
struct UnsurePlacesChanged {
    std::vector<UnsurePlace> places;
};

/// The study cannot be written, as on a full disk, or it can again. Meanwhile edits go on in memory and Save works, but
/// the case cannot be submitted or left while it has such edits. The engine keeps trying by itself.
struct StorageChanged {
    std::string problem;  ///< Sentences for the user. Empty once everything is stored.
};
/// The open case's image file is no longer what was read. OpenCase reads it again. Sent once for each change.
struct SourceChanged {
    std::string caseId;
    std::string message;  ///< For the user.
};
struct FusionLoaded {
    std::string caseId;
    std::optional<FusedImage> fused;
};
struct SeriesListed {
    std::vector<PatientSeries> series;
};
/// A FusionLoaded event comes before the last one, unless it has failed or was cancelled.
struct RegistrationProgressed {
    double share = 0;
    bool finished = false;
    std::string failure{};
};
struct FollowedUp {
    std::vector<PatientSeries> series;  ///< Those that have outlines.
    std::vector<LesionCourse> courses;
};
/// Follows CaseOpened too.
struct MarkupsChanged {
    Markups markups;
};
struct Measured {
    std::string caseId;
    std::vector<LabelMeasures> labels;  ///< Those that have voxels, by rising value.
    std::string units{};
};
struct UptakeFound {
    struct Piece {
        VoxelIndex hottest;  ///< On the case's grid.
        double maximum = 0, volumeMl = 0;
    };
    std::string caseId;
    std::vector<Piece> pieces;  ///< The hottest first.
};
struct HistoryListed {
    History history;
};
struct Reviewed {
    struct Shown {
        CaseEvent event;
        LabelScheme labels;  ///< With the colours of the case's own.
        std::shared_ptr<const LayeredMask> mask;
    };
    std::vector<Shown> readings;
    std::vector<PairScore> pairs;
    std::vector<Disagreement> disagreements;
};
struct AgreementMeasured {
    std::vector<PairScore> pairs;
};
struct ExportProgressed {
    std::filesystem::path file;
    std::size_t done = 0, cases = 0;
    bool finished = false;  ///< The last one. The file is written, unless there is a failure.
    std::string failure{};
};

/// Learning rests once it stops improving, and runs again at the next submit.
enum class LearningState : std::uint8_t { Off, WaitingForCases, Running, Failed, Resting };

struct LearningChanged {
    LearningState state = LearningState::Off;
    std::string failure{};   ///< Why it failed.
    std::int64_t steps = 0;  ///< Taken since learning was last started.
    std::optional<int> liveVersion{};
    /// Never null. Shared between events, as each version holds the scores of every held-out case.
    std::shared_ptr<const std::vector<ModelVersion>> versions = std::make_shared<std::vector<ModelVersion>>();
    bool canPropose = false, hasTeacher = false;
    /// What is wrong with the trainer, or last went wrong, and what was done about it. Empty again after a submit.
    std::string incident{};
    int restarts = 0;    ///< After such incidents, since learning was last started.
    std::string plan{};  ///< See TrainerPlan. Empty until a trainer has told it.

    bool operator==(const LearningChanged&) const = default;
    [[nodiscard]] bool isOn() const { return state != LearningState::Off && state != LearningState::Failed; }
    /// The version that is live, or will be at the next case. Null if there is none.
    [[nodiscard]] const ModelVersion* newestPromoted() const {
        const auto newest = std::ranges::find_if(versions->rbegin(), versions->rend(), &ModelVersion::promoted);
        return newest != versions->rend() ? &*newest : nullptr;
    }
};
struct EpochFinished {
    EpochReport report;
};
/// Worth showing, but nothing failed.
struct Notice {
    std::string message;
};

struct RequestDone {
    RequestId request = 0;
    double milliseconds = 0;  ///< Of the engine's work on it, without the wait in the queue.
    std::size_t changedVoxels = 0;
    std::optional<PromptId> prompt{};   ///< The one that it added.
    Blocked blocked{};                  ///< A Notice has said so too, unless it was only the model's advice.
    std::size_t overlappingVoxels = 0;  ///< That several of an imported file's segments hold.
    std::optional<std::array<double, 3>> marginMm{};  ///< What a Margin came to, along each of the file's axes.
    std::optional<LesionLevels> lesion{};
    std::optional<ShownAnswer> answer{};   ///< The one that an Alternative has come to.
    std::optional<double> changedShare{};  ///< Of the proposal of the case that it submitted. See Corrections.
};
struct RequestFailed {
    RequestId request = 0;
    std::string message;
    bool overridable = false;  ///< It would have destroyed work. The client may ask the user, and insist.
};

using Event = std::variant<StudyChanged, CaseChanged, ThumbnailReady, NextCaseReady, LabelsChanged, CaseOpened,
                           MaskChanged, LabelSeparated, DraftChanged, UnsurePlacesChanged, StorageChanged,
                           SourceChanged, FusionLoaded, SeriesListed, RegistrationProgressed, FollowedUp,
                           MarkupsChanged, Measured, UptakeFound, HistoryListed, Reviewed, AgreementMeasured,
                           ExportProgressed, LearningChanged, EpochFinished, Notice, RequestDone, RequestFailed>;

/// Sends an event to the client. Only the engine thread calls it.
using Publish = std::function<void(Event)>;
/// Queues a job for the engine thread. Any thread may call it.
using Defer = std::function<void(std::function<void()>)>;

}  // namespace limn
