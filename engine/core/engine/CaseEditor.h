#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/core/engine/Alternatives.h"
#include "engine/core/engine/CaseImages.h"
#include "engine/core/engine/LabelEditor.h"
#include "engine/core/engine/UnsurePlaces.h"
#include "engine/core/study/EffortMeter.h"
#include "engine/core/study/LoadedCase.h"

namespace limn {

/// Where an edit has come from.
enum class EditSource : std::uint8_t { User, Prompt, Proposal };

/// The open case. It turns commands into edits, and keeps the client's copy of the mask current.
class CaseEditor {
public:
    /// `edited` is called after each edit, and when edits that were held in memory have been stored.
    CaseEditor(const Services& services, Models& models, LabelEditor& labels, Publish publish, Defer defer,
               std::function<void(EditSource)> edited);
    ~CaseEditor();
    CaseEditor(const CaseEditor&) = delete;
    CaseEditor& operator=(const CaseEditor&) = delete;

    /// Null if no case is open.
    [[nodiscard]] const std::shared_ptr<LoadedCase>& current() const { return case_; }
    /// Throws Error if there is none.
    [[nodiscard]] LoadedCase& open() const;
    [[nodiscard]] const CaseImages& images() const { return images_; }
    [[nodiscard]] CaseImages& images() { return images_; }
    /// Throws Error if leaving the case would lose edits, unless the user has given them up.
    void prepareToLeave(bool discardsHeldEdits = false);
    /// Throws Error, and changes nothing, if the labels cannot be stored.
    void show(std::shared_ptr<LoadedCase> next, const LabelScheme& scheme);
    void close();
    /// Starts their work on the open case, as is due when another model takes over.
    void prepareModels();
    /// Tries again to store what could not be, and looks whether the image has changed on disk.
    void watch();
    /// Gives each label that overlaps its own layer, and looks again at what is out of date, if the scheme has changed.
    void followLabels();

    void noteEffort(bool isPrompt) { visit_.effort.note(EffortMeter::Clock::now(), isPrompt); }
    void storeEffort() noexcept;
    /// Stores the edit, applies it and publishes it.
    RequestDone commit(Plan plan, EditSource source = EditSource::User);
    /// Commits labels from elsewhere, which are in the values of the scheme.
    RequestDone bringIn(const Flattened& labels, OtherLabels others);
    RequestDone propose(const Progress& progress);
    void markAbsent(LabelValue label, bool absent);
    /// Throws Error, which ends with `advice`, if the label has voxels.
    void requireEmpty(const std::string& label, const std::string& advice) const;
    /// Lets `writer` write a file about the open case, if that destroys nothing. `purpose` is for the OutputGate.
    void write(const std::filesystem::path& file, Replace replace, const std::string& purpose,
               const std::function<void()>& writer) const;
    /// Says so, if any derived label is out of date.
    void warnOfOutOfDate() const;

    RequestDone handle(const Propose& /*command*/) { return propose({}); }
    void handle(const FindUnsurePlaces& /*command*/) { unsurePlaces_.find(); }
    RequestDone handle(const AddPrompt& command);
    RequestDone handle(const Alternative& command);
    RequestDone handle(const RemovePrompt& command);
    RequestDone handle(const Grow& command);
    RequestDone handle(const Derive& command);
    RequestDone handle(const UpdateDerived& command);
    RequestDone handle(const ApplyTool& command);
    RequestDone handle(const Stroke& command);
    RequestDone handle(const Undo& /*command*/) { return moveTo(draft().undoPosition()); }
    RequestDone handle(const Redo& /*command*/) { return moveTo(draft().redoPosition()); }
    RequestDone handle(const ImportSegmentation& command);
    void handle(const ExportSegmentation& command);
    void handle(const Save& command);
    void handle(const RemoveLabel& command);
    void handle(const EnterSuv& command);

private:
    /// What starts afresh whenever a case is shown.
    struct Visit {
        std::string imageStamp{};  ///< Of the image's file, as the client last heard of it.
        EffortMeter effort{EffortMeter::Clock::now()};
        bool inStroke = false;
        std::vector<LabelValue> outOfDate{};  ///< As the client knows them.
        std::map<PromptId, Alternatives> alternatives{};
    };

    [[nodiscard]] const Draft& draft() const { return open().draft(); }
    [[nodiscard]] const Image& image() const { return *open().image(); }
    [[nodiscard]] ToolContext toolContext() const;
    /// Makes `scheme` the labels once `planner` has succeeded, and asks it again if some of them must overlap first.
    [[nodiscard]] Plan planUnder(LabelScheme scheme, const std::function<Plan()>& planner);

    /// The one that the last edit answers, or else 0.
    [[nodiscard]] PromptId lastPrompt() const;
    [[nodiscard]] std::optional<ShownAnswer> shownAnswer() const;

    RequestDone moveTo(std::size_t position);
    void finishEdit(EditSource source);
    void catchUp();
    void writeMask(const std::filesystem::path& file, Replace replace, const std::function<void()>& writer) const;
    void publishRuns(std::vector<Run> runs);
    void publishDraft();

    const Services& services_;
    Models& models_;
    LabelEditor& labels_;
    Publish publish_;
    Defer defer_;
    std::function<void(EditSource)> edited_;

    std::shared_ptr<LoadedCase> case_;
    CaseImages images_{services_, publish_};
    Visit visit_;
    UnsurePlaces unsurePlaces_{models_, labels_, publish_, defer_};
};

}  // namespace limn
