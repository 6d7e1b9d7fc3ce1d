#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/core/output/Replace.h"
#include "engine/core/segmenter/prompts/Prompt.h"
#include "engine/core/tools/ToolCommands.h"
#include "engine/core/volume/Flattened.h"
#include "engine/core/volume/Label.h"

// Everything that the window or a script can ask of the engine. A command that fails changes nothing.
namespace limn {

struct OpenStudy {
    std::filesystem::path folder;
    std::string caseId{};            ///< If empty, the first case that is not done and that opens.
    LabelScheme labels{};            ///< Added to the study's own.
    bool resume = false;             ///< With no `caseId`, first tries the case that was open last.
    bool discardsHeldEdits = false;  ///< Leaves the open case even if the study could not store all its edits.
};
struct OpenCase {
    std::string caseId;
};
/// One volume, outside any study: its edits live in memory until they are saved.
struct OpenImage {
    std::filesystem::path image;
    std::filesystem::path mask{};
    LabelScheme labels{};            ///< If empty, the model's.
    bool discardsHeldEdits = false;  ///< As for OpenStudy.
};

/// Goes on as Submit & next does, but leaves the open case as it is.
struct OpenNextCase {};
/// Lists the study's folder again, after files were put there or taken away. The open case stays open.
struct RescanStudy {};
/// Copies volume files into the study as new cases. A Notice names each that is left out, and says why.
struct AddVolumes {
    std::vector<std::filesystem::path> files;
};
struct SetFlag {
    std::string caseId;  ///< If empty, the open case.
    bool on = true;
};
struct SetComment {
    std::string caseId;  ///< If empty, the open case.
    std::string text;
};
/// The rows in sight, in place of those asked for before. The reply comes at once, and a ThumbnailReady for each later.
struct RequestThumbnails {
    std::vector<std::string> caseIds;
};
/// Keeps the client's own text, such as its slices and layout, for StudyInfo to bring back when the study is next
/// opened. It sends no event, and outside a study it does nothing.
struct StoreView {
    std::string view;
};
/// Reads a second image to show over the open case. Answered by a FusionLoaded event.
struct LoadFusion {
    std::filesystem::path file;
};

struct AddLabel {
    std::string name;
};
struct RenameLabel {
    std::string label;
    std::string name;
};
struct RecolourLabel {
    std::string label;
    std::array<std::uint8_t, 3> colour{};
};
/// Fails while the open case has voxels of it: send ClearLabel first. In other cases they return as "label N".
struct RemoveLabel {
    std::string label;
};
/// Adds the labels of a table, such as ITK-SNAP's label descriptions, to the scheme.
struct ImportLabels {
    std::filesystem::path file;
};
struct ExportLabels {
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
};
struct SetLock {
    std::string label;
    bool on = true;
};

/// Says that the open case truly lacks a label that has no voxels in it. Unmarked, such a label is not annotated.
struct MarkAbsent {
    std::string label;
    bool absent = true;
};

struct Propose {};
struct AddPrompt {
    std::string label;
    PromptKind kind = PromptKind::Click;
    std::vector<VoxelIndex> points{};
    bool include = true;
};
/// Takes a prompt away, with whatever is left of the change that it made.
struct RemovePrompt {
    PromptId id = 0;
};
/// Grows a label from scribbles along the image's intensities, with no network.
struct Grow {
    std::string label;
    std::vector<std::vector<VoxelIndex>> inside, outside;  ///< Paths.
};
struct Undo {};
struct Redo {};

/// Measures the open case. Answered by a Measured event.
struct Measure {
    int channel = 0;
};
/// Writes a CSV of the measures of every submitted case. The reply comes at once, and ExportProgressed events follow.
struct ExportMeasures {
    std::filesystem::path file;
    int channel = 0;
    Replace replace = Replace::OwnOutput;
};

struct Save {
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
};
/// Puts a file's segments in place of the labels of the same names, as one edit. They arrive whole, or it fails
/// and says what is in the way.
struct ImportSegmentation {
    std::filesystem::path file;
    /// Without one, a file whose segments overlap changes nothing. The reply counts those voxels in either case.
    std::optional<Overlap> overlap = Overlap::Smaller;
    OtherLabels others = OtherLabels::Refuse;
};
/// In any format, by the file's ending. Some keep only part of the work, so it does not count as a Save.
struct ExportSegmentation {
    std::filesystem::path file;
    Replace replace = Replace::OwnOutput;
};
struct Submit {
    bool openNext = false;  ///< Then opens the next case that is not done, with a proposal if it is new.
};
struct SetLearning {
    bool on = true;
};
/// Makes a kept version the one that should be live, and learns on from it. Like any, it takes over between cases.
struct UseVersion {
    int id = 0;
};
/// Makes a Limn model, a MONAI checkpoint or a bundle the study's newest version, and gives the study its labels.
struct ImportModel {
    std::filesystem::path source;
    std::string labels{};  ///< As in "spleen=1,background=0", if the source does not say.
};
/// Puts the open cases that the model is least sure of first, or goes back to name order.
struct SetCaseOrder {
    bool leastSureFirst = true;
};
/// Answered by a LearningChanged event.
struct QueryStatus {};

using Command =
    std::variant<OpenStudy, OpenCase, OpenImage, OpenNextCase, RescanStudy, AddVolumes, SetFlag, SetComment,
                 RequestThumbnails, StoreView, LoadFusion, AddLabel, RenameLabel, RecolourLabel, RemoveLabel,
                 ImportLabels, ExportLabels, SetLock, MarkAbsent, Propose, AddPrompt, RemovePrompt, Grow, SetOverwrite,
                 Paint, FillOutline, FillBetweenSlices, Threshold, EditIsland, FillHoles, Smooth, Margin, Scissors,
                 ClearLabel, Undo, Redo, Measure, ExportMeasures, Save, ImportSegmentation, ExportSegmentation, Submit,
                 SetLearning, UseVersion, ImportModel, SetCaseOrder, QueryStatus>;

template <class... Kinds>
[[nodiscard]] bool isOneOf(const Command& command) {
    return (std::holds_alternative<Kinds>(command) || ...);
}

using RequestId = std::uint64_t;

}  // namespace limn
