#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/engine/Editor.h"
#include "engine/core/learning/Learning.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/study/EffortMeter.h"
#include "engine/core/tools/HandTools.h"
#include "engine/core/worklist/LabelWriter.h"
#include "engine/core/worklist/MeasureExport.h"
#include "engine/core/worklist/Preloader.h"
#include "engine/core/worklist/Thumbnailer.h"
#include "engine/core/worklist/Worklist.h"

namespace limn {

/// What the engine thread works on: a study, its labels and models, and the open case.
/// Each group of its functions has the source file that is named above it.
class Workspace {
public:
    Workspace(Services services, Publish publish, Defer defer);
    ~Workspace();
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    /// Throws, and changes nothing, if the command fails. The caller fills in the reply's id and time.
    RequestDone carryOut(const Command& command);
    /// Tries again to store what could not be, and looks at the open image's file.
    void watch();

private:
    using Preloaded = Preloader::Preloaded;

    // Workspace.cpp
    void requireOpenCase() const;
    [[nodiscard]] Editor& editor();
    [[nodiscard]] Study& study();
    [[nodiscard]] Worklist& worklist();
    void catchUp();
    void publishStorage();
    void publishNotices();

    // WorkspaceOpening.cpp
    void handle(const OpenStudy& command);
    void handle(const OpenCase& command);
    void handle(const OpenNextCase& command);
    void handle(const OpenImage& command);
    void handle(const LoadFusion& command);
    [[nodiscard]] Editor::Links linksTo(std::shared_ptr<Study> study) const;
    /// Throws the first failure if none of the cases opens.
    [[nodiscard]] Preloaded readFirst(const std::vector<std::string>& caseIds, const std::shared_ptr<Study>& from,
                                      Worklist& list, bool withProposal);
    void readyToLeaveCase(bool discardsHeldEdits = false);
    void leaveStudy();
    void show(Opening opening, const LabelScheme& labels);
    void aimPreloader();

    // WorkspaceSubmit.cpp
    void handle(const Submit& command);
    void writeLabelNow();
    void keepPromises(Study& study);
    void storeEffort() noexcept;

    // WorkspaceWorklist.cpp
    void handle(const RescanStudy& command);
    void handle(const AddVolumes& command);
    void handle(const SetFlag& command);
    void handle(const SetComment& command);
    void handle(const MarkAbsent& command);
    void handle(const RequestThumbnails& command);
    void handle(const StoreView& command);
    void handle(const ExportMeasures& command);
    /// Acts on what the study has found out by itself. Throws Error if that cannot be stored.
    void reviewStudy(bool learns);
    void reviewStudyIfPossible();
    [[nodiscard]] std::string namedOrOpenCase(const std::string& caseId);

    // WorkspaceLabels.cpp
    void handle(const AddLabel& command);
    void handle(const RenameLabel& command);
    void handle(const RecolourLabel& command);
    void handle(const RemoveLabel& command);
    void handle(const ImportLabels& command);
    void handle(const ExportLabels& command);
    void handle(const SetLock& command);
    void handle(const SetOverwrite& command);
    [[nodiscard]] LabelValue valueOf(const std::string& label);
    void editLabel(const std::string& label, const std::function<void(Label&)>& edit);
    void changeLabels(LabelScheme labels);
    [[nodiscard]] LabelScheme withArrivedLabels(LabelScheme labels) const;
    void publishLabels();

    // WorkspaceEdits.cpp
    void handle(const Propose& command);
    void handle(const AddPrompt& command);
    void handle(const RemovePrompt& command);
    void handle(const Grow& command);
    void handle(const Paint& command);
    void handle(const HandTool auto& command) { commit(planTool(toolContext(), command)); }
    void handle(const Undo& command);
    void handle(const Redo& command);
    void handle(const Measure& command);
    void handle(const Save& command);
    void handle(const ImportSegmentation& command);
    void handle(const ExportSegmentation& command);
    [[nodiscard]] ToolContext toolContext();
    void commit(Plan plan);
    void finishEdit(std::size_t changedVoxels);

    // WorkspaceLearning.cpp
    void handle(const SetLearning& command);
    void handle(const UseVersion& command);
    void handle(const ImportModel& command);
    void handle(const SetCaseOrder& command);
    void handle(const QueryStatus& command);
    [[nodiscard]] std::unique_ptr<Learning> learningFor(Study& study);
    void learnFrom(const TrainingCase& submitted);
    void publishLearning();

    Services services_;
    Publish publish_;
    Defer defer_;
    Models models_;
    OverwriteRule rule_;

    std::shared_ptr<Study> study_;
    std::unique_ptr<Worklist> worklist_;  ///< These three exist with the study.
    std::unique_ptr<Learning> learning_;
    LabelScheme labels_;
    LabelValue highestRemoved_ = 0;  ///< Of a lone volume's labels, whose voxels an undo may bring back.

    std::shared_ptr<Editor> editor_;
    std::string proposedBy_;  ///< The model whose proposal it last got, since it opened.
    std::string imageStamp_;  ///< As the client last heard of the open image's file.
    std::string folderProblem_, publishedProblem_;
    EffortMeter effort_;
    RequestDone reply_;

    // Last, so that their threads end first.
    Thumbnailer thumbnailer_;
    Preloader preloader_;
    LabelWriter labelWriter_;
    MeasureExport export_;
};

}  // namespace limn
