#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/core/output/Replace.h"
#include "engine/core/registration/Registration.h"
#include "engine/core/segmenter/prompts/Prompt.h"
#include "engine/core/study/CaseNotes.h"
#include "engine/core/tools/HandTools.h"
#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Label.h"

// Everything that the window or a script can ask of the engine. A command that fails changes nothing.
namespace limn {

/// What a command has to do with the open case. The engine and its clients treat all of one role alike.
enum class Role : std::uint8_t {
    General,   ///< Means the same, whichever case is open.
    Hint,      ///< Likewise, but the user did not ask for it. Outside a study it does nothing.
    Open,      ///< Opens what it names.
    Advance,   ///< May leave the open case for the next.
    Use,       ///< Is meant for the open case, and leaves its mask alone.
    Edit,      ///< Changes its mask.
    Prompt,    ///< Likewise, after a computation that gets all the cores. It counts as a click.
    Proposal,  ///< Likewise, but is no click.
};

/// What a command is. Each states its own.
struct Traits {
    Role role = Role::General;
    const char* activity = "";  ///< What the window says while it waits for the command.

    [[nodiscard]] bool opensCase() const { return role == Role::Open || role == Role::Advance; }
    [[nodiscard]] bool isForOpenCase() const { return role >= Role::Advance; }
    [[nodiscard]] bool computes() const { return role == Role::Prompt || role == Role::Proposal; }
    [[nodiscard]] bool edits() const { return role == Role::Edit || computes(); }
};

struct OpenStudy {
    static constexpr Traits traits{Role::Open, "Opening"};
    std::filesystem::path folder;
    std::string caseId{};                 ///< If empty, the first case that is not done and that opens.
    LabelScheme labels{};                 ///< Added to the study's own.
    bool resume = false;                  ///< With no `caseId`, first tries the case that was open last.
    bool discardsHeldEdits = false;       ///< Leaves the open case even if the study could not store all its edits.
    std::optional<std::string> reader{};  ///< If given, who works from now on. An empty name is the first reader.
};
struct OpenCase {
    static constexpr Traits traits{Role::Open, "Opening"};
    std::string caseId;
};
/// One volume, outside any study: its edits live in memory until they are saved.
struct OpenImage {
    static constexpr Traits traits{Role::Open, "Opening"};
    std::filesystem::path image;
    std::filesystem::path mask{};
    LabelScheme labels{};            ///< If empty, the model's.
    bool discardsHeldEdits = false;  ///< As for OpenStudy.
};

/// Goes on as Submit & next does, but leaves the open case as it is.
struct OpenNextCase {
    static constexpr Traits traits{Role::Advance, "Opening"};
};
/// Lists the study's folder again, after files were put there or taken away. The open case stays open.
struct RescanStudy {
    static constexpr Traits traits{Role::General};
};
/// Copies volume files into the study as new cases. A Notice names each that is left out, and says why.
struct AddVolumes {
    static constexpr Traits traits{Role::General, "Copying"};
    std::vector<std::filesystem::path> files;
};
struct SetFlag {
    static constexpr Traits traits{Role::General};
    std::string caseId;  ///< If empty, the open case.
    bool on = true;
};
struct SetComment {
    static constexpr Traits traits{Role::General};
    std::string caseId;  ///< If empty, the open case.
    std::string text;
};
/// The rows in sight, in place of those asked for before. The reply comes at once, and a ThumbnailReady for each later.
struct RequestThumbnails {
    static constexpr Traits traits{Role::Hint};
    std::vector<std::string> caseIds;
};
/// Keeps the client's own text, such as its slices and layout, for StudyInfo to bring back when the study is next
/// opened. It sends no event.
struct StoreView {
    static constexpr Traits traits{Role::Hint};
    std::string view;
};
/// Gives the open case a second image, which it keeps. Answered by a FusionLoaded event.
struct LoadFusion {
    static constexpr Traits traits{Role::Use, "Opening"};
    std::filesystem::path file;  ///< If empty, the case has none.
    std::string caseId{};        ///< Another of the patient's cases, in place of a file.
};
/// The open case's patient's. Answered by a SeriesListed event.
struct ListSeries {
    static constexpr Traits traits{Role::Use};
};
/// Aligns the fused image in the background. The reply comes at once, and RegistrationProgressed events follow.
struct RegisterFused {
    static constexpr Traits traits{Role::Use};
    RegistrationKind kind = RegistrationKind::Rigid;
};
struct CancelRegistration {
    static constexpr Traits traits{Role::General};
};
/// Moves the fused image by hand, or places it by a DICOM registration object or else by its header again.
struct AlignFused {
    static constexpr Traits traits{Role::Use, "Working"};
    std::variant<std::monostate, Nudge, std::filesystem::path> by{};
};
/// Puts the outlines of the case that is fused in place of the labels of the same names, as one edit.
struct CarryOutlines {
    static constexpr Traits traits{Role::Edit, "Working"};
    std::vector<std::string> only{};  ///< If empty, all that are drawn there and are not derived.
};
/// Measures the labels in each of the patient's series. Answered by a FollowedUp event.
struct FollowLesions {
    static constexpr Traits traits{Role::Use, "Working"};
};
/// Adds the open case to another study, with aligned series as further channels, and with its label if that is final.
struct ExportChannels {
    static constexpr Traits traits{Role::Use, "Saving"};
    std::filesystem::path study;
    std::vector<std::string> caseIds{};  ///< If empty, the fused image.
    Replace replace = Replace::OwnOutput;
};
/// Turns the open case's image, or its fused one, into SUV from now on. The case is shown anew.
struct EnterSuv {
    static constexpr Traits traits{Role::Use, "Working"};
    std::optional<SuvEntry> entry;  ///< With none, it is as its file has it.
    bool fused = false;
};
/// Changes the open case's rulers or key images. Answered by a MarkupsChanged event.
struct ChangeMarkups {
    static constexpr Traits traits{Role::Use};
    std::function<void(Markups&, const Grid&)> change;
};

/// A standard name brings its codes and its ROI type.
struct AddLabel {
    static constexpr Traits traits{Role::General};
    std::string name;
    bool overlaps = false;
};
/// Adds those of a template's labels that the scheme lacks.
struct ApplyTemplate {
    static constexpr Traits traits{Role::General};
    std::string name;
};
/// Changes what is given.
struct DescribeLabel {
    static constexpr Traits traits{Role::General};
    std::string label;
    std::optional<std::string> group{}, roiType{};
    std::optional<std::string> codedAs{};  ///< The standard name whose codes it takes. If empty, it has none.
    bool overlaps = false, forgetsRule = false;
};
struct RenameLabel {
    static constexpr Traits traits{Role::General};
    std::string label;
    std::string name;
};
struct RecolourLabel {
    static constexpr Traits traits{Role::General};
    std::string label;
    std::array<std::uint8_t, 3> colour{};
};
/// Fails while the open case has voxels of it: send ClearLabel first. In other cases they return as "label N".
struct RemoveLabel {
    static constexpr Traits traits{Role::General};
    std::string label;
};
/// Adds the labels of a table, such as ITK-SNAP's label descriptions, to the scheme.
struct ImportLabels {
    static constexpr Traits traits{Role::General};
    std::filesystem::path file;
};
struct ExportLabels {
    static constexpr Traits traits{Role::General};
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
};
struct SetLock {
    static constexpr Traits traits{Role::General};
    std::string label;
    bool on = true;
};
/// Holds until it is sent again, whatever is opened meanwhile. It needs no open case, and is no undo step.
struct SetOverwrite {
    static constexpr Traits traits{Role::General};
    OverwriteRule rule;
};

/// Says that the open case truly lacks a label that has no voxels in it. Unmarked, such a label is not annotated.
struct MarkAbsent {
    static constexpr Traits traits{Role::Use};
    std::string label;
    bool absent = true;
};

struct Propose {
    static constexpr Traits traits{Role::Proposal, "Proposing"};
};
/// Waits for the places that UnsurePlacesChanged would else bring in its own time.
struct FindUnsurePlaces {
    static constexpr Traits traits{Role::Use, "Working"};
};
struct AddPrompt {
    static constexpr Traits traits{Role::Prompt, "Outlining"};
    std::string label;
    PromptKind kind = PromptKind::Click;
    std::vector<VoxelIndex> points{};
    bool include = true;
    bool fused = false;  ///< The model looks at the fused image.
};
/// Replaces the answer to the last prompt by the next that differs, or the last of them by the first, as one undo step.
/// The last edit must be that prompt or an alternative, given since the case was opened and under the same locks.
struct Alternative {
    static constexpr Traits traits{Role::Prompt, "Outlining"};
};
/// Takes a prompt away, with whatever is left of the change that it made.
struct RemovePrompt {
    static constexpr Traits traits{Role::Edit};
    PromptId id = 0;
};
/// Grows a label from scribbles along the image's intensities, with no network.
struct Grow {
    static constexpr Traits traits{Role::Prompt, "Outlining"};
    std::string label;
    std::vector<std::vector<VoxelIndex>> inside, outside;  ///< Paths.
    bool fused = false;
};
/// Gives a label, which is added if need be, a rule, and makes it by that in the open case. See Derivation.
struct Derive {
    static constexpr Traits traits{Role::Edit, "Working"};
    std::string label;
    std::vector<std::string> sources;
    Margins marginsMm{};
    std::optional<double> ringGapMm{};
    std::vector<std::string> inside{}, outside{};
};
/// Makes derived labels anew, as one undo step. What was drawn or erased in them by hand stays.
struct UpdateDerived {
    static constexpr Traits traits{Role::Edit, "Working"};
    std::string label{};  ///< If empty, all that are out of date.
};
/// Any HandTool converts to this, so no list of them is needed.
struct ApplyTool {
    static constexpr Traits traits{Role::Edit, "Working"};
    template <HandTool Tool>
    ApplyTool(Tool tool) : planOn(std::bind_front(&Tool::plan, std::move(tool))) {}

    std::function<Plan(const ToolContext&)> planOn;
};
/// The brush is the one tool whose edits may join into one undo step.
struct Stroke {
    static constexpr Traits traits{Role::Edit};
    Paint paint;
    bool continues = false;  ///< Part of the same undo step as the Stroke before it.
};
struct Undo {
    static constexpr Traits traits{Role::Edit};
};
struct Redo {
    static constexpr Traits traits{Role::Edit};
};

/// Measures the open case. Answered by a Measured event.
struct Measure {
    static constexpr Traits traits{Role::Use};
    int channel = 0;
    bool fused = false;
};
/// Lists what is at or above a value, and changes nothing. Answered by an UptakeFound event.
struct FindUptake {
    static constexpr Traits traits{Role::Use, "Working"};
    float threshold = 0;
    double leastMl = 0;
    int channel = 0;
    bool fused = false;
};
/// A PDF, or a DICOM structured report, by the file's ending.
struct ExportReport {
    static constexpr Traits traits{Role::Use, "Saving"};
    std::filesystem::path file;
    int channel = 0;
    Replace replace = Replace::OwnOutput;
};
/// Writes a CSV of the measures of every submitted case. The reply comes at once, and ExportProgressed events follow.
struct ExportMeasures {
    static constexpr Traits traits{Role::General};
    std::filesystem::path file;
    int channel = 0;
    Replace replace = Replace::OwnOutput;
    bool fused = false;
};

struct Save {
    static constexpr Traits traits{Role::Use, "Saving"};
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
};
/// Puts a file's segments in place of the labels of the same names, as one edit. They arrive whole, or it fails
/// and says what is in the way.
struct ImportSegmentation {
    static constexpr Traits traits{Role::Edit, "Importing"};
    std::filesystem::path file;
    Overlap overlap = Overlap::Keep;
    OtherLabels others = OtherLabels::Refuse;
};
/// In any format, by the file's ending, or as a new folder of masks if it ends in a slash. Some keep only part of the
/// work, so it does not count as a Save.
struct ExportSegmentation {
    static constexpr Traits traits{Role::Use, "Saving"};
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
    Overlap overlap = Overlap::Refuse;  ///< For a label map.
};
struct Submit {
    static constexpr Traits traits{Role::Advance, "Submitting"};
    bool openNext = false;  ///< Then opens the next case that is not done, with a proposal if it is new.
};
/// Answered by a HistoryListed event.
struct ListHistory {
    static constexpr Traits traits{Role::Use};
};
struct ExportHistory {
    static constexpr Traits traits{Role::Use, "Saving"};
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
};
/// Puts a label of the history in place of the draft, as one edit.
struct RestoreLabel {
    static constexpr Traits traits{Role::Edit, "Working"};
    std::size_t event = 0;  ///< From 1.
};
/// Shows what each reader has submitted for the open case. Answered by a Reviewed event.
struct Review {
    static constexpr Traits traits{Role::Use, "Working"};
};
/// Puts one reader's label, or the merge of all, in place of the draft, as one edit.
struct TakeReading {
    static constexpr Traits traits{Role::Edit, "Working"};
    enum class Merge : std::uint8_t { Majority, Staple };
    std::variant<std::string, Merge> from;
};
/// Makes the draft the case's final label.
struct Agree {
    static constexpr Traits traits{Role::Edit, "Submitting"};
    std::optional<TakeReading> first{};
};
struct SendBack {
    static constexpr Traits traits{Role::Use};
    std::string comment;
    std::string reader{};  ///< If empty, to all who have read it.
};
/// Of every case that has several readings. Answered by an AgreementMeasured event.
struct MeasureAgreement {
    static constexpr Traits traits{Role::General, "Working"};
};

struct SetLearning {
    static constexpr Traits traits{Role::General};
    bool on = true;
};
/// Makes a kept version the one that should be live, and learns on from it. Like any, it takes over between cases.
struct UseVersion {
    static constexpr Traits traits{Role::General};
    int id = 0;
};
/// Makes a Limn model or another tool's the study's newest version, and gives the study its labels.
struct ImportModel {
    static constexpr Traits traits{Role::General, "Importing"};
    std::filesystem::path source;
    std::string labels{};             ///< As in "spleen=1,background=0", if the source does not say.
    std::vector<std::string> only{};  ///< If any, the study gains only these of its labels.
    bool teaches = false;             ///< It becomes the study's teacher instead. With no source, the study has none.
};
/// Puts the open cases that the model is least sure of first, or goes back to name order.
struct SetCaseOrder {
    static constexpr Traits traits{Role::General};
    bool leastSureFirst = true;
};
/// Has the engine look at once for what it watches, so that the events before its reply leave the client up to date.
struct QueryStatus {
    static constexpr Traits traits{Role::General};
};

using Command =
    std::variant<OpenStudy, OpenCase, OpenImage, OpenNextCase, RescanStudy, AddVolumes, SetFlag, SetComment,
                 RequestThumbnails, StoreView, LoadFusion, ListSeries, RegisterFused, CancelRegistration, AlignFused,
                 CarryOutlines, FollowLesions, ExportChannels, EnterSuv, ChangeMarkups, AddLabel, ApplyTemplate,
                 DescribeLabel, RenameLabel, RecolourLabel, RemoveLabel, ImportLabels, ExportLabels, SetLock,
                 SetOverwrite, MarkAbsent, Propose, FindUnsurePlaces, AddPrompt, Alternative, RemovePrompt, Grow,
                 Derive, UpdateDerived, ApplyTool, Stroke, Undo, Redo, Measure, FindUptake, ExportReport,
                 ExportMeasures, Save, ImportSegmentation, ExportSegmentation, Submit, ListHistory, ExportHistory,
                 RestoreLabel, Review, TakeReading, Agree, SendBack, MeasureAgreement, SetLearning, UseVersion,
                 ImportModel, SetCaseOrder, QueryStatus>;

[[nodiscard]] inline Traits traitsOf(const Command& command) {
    return std::visit([](const auto& one) { return one.traits; }, command);
}

using RequestId = std::uint64_t;

}  // namespace limn
