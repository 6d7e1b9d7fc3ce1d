#pragma once

#include "engine/core/learning/Ranking.h"
#include "engine/core/learning/TrainerSupervisor.h"
#include "engine/core/segmenter/Models.h"

namespace limn {

/// Background learning in one study. It keeps the versions that the trainer publishes, and decides which is live.
class Learning {
public:
    using Path = std::filesystem::path;

    /// Starts nothing, and leaves the models alone until a case is opened. `ranked` is called when the study holds new
    /// uncertainties.
    Learning(Study& study, Models& models, TrainerSettings settings, Publish publish, Defer defer,
             std::function<void()> ranked);

    /// Throws Error if the trainer cannot be started.
    void turn(bool on) { supervisor_.turn(on); }
    void offer(const TrainingCase& submitted);
    /// When the labels or the split have changed.
    void restart() { supervisor_.restart(); }
    /// If the study takes its least sure cases first, ranks them by the newest promoted version.
    void rank();
    /// Gives the cores to a click, or back.
    void setSuspended(bool suspended);

    /// The newest promoted version goes live, and so does any later one until keepLiveVersion.
    void caseOpened();
    /// A model has edited the open case, so no other may take over in it.
    void keepLiveVersion() { keepsLive_ = true; }
    /// Promotes that version and no later one, and forgets what was learned since. Throws Error if it is not kept.
    void useVersion(int id);
    /// Makes what `convert` writes of the source the newest version, and live, or else the teacher. The study gains
    /// its labels through `setLabels`. Throws Error.
    void importModel(const ImportModel& command, const std::function<void(const Path& out)>& convert,
                     const std::function<void(LabelScheme)>& setLabels);

    [[nodiscard]] const LearningChanged& status() const { return status_; }
    /// As a Submission records it.
    [[nodiscard]] std::string liveModelName() const { return nameOf(status_.liveVersion); }
    struct NamedModel {
        Path file;  ///< Empty for the starter.
        std::string name;
    };
    /// The one that the next case will get.
    [[nodiscard]] NamedModel nextModel() const;
    /// The images whose patients the study may not hold out. Throws Error if the model does not load.
    [[nodiscard]] std::set<std::string> trainedOn(bool aboutToLearn = false);

private:
    [[nodiscard]] StartTraining makeOrder() const;
    [[nodiscard]] std::string nameOf(std::optional<int> version) const;
    void hear(const TrainerNews& news);
    void keep(const ModelVersion& version);
    void keep(const VersionRescored& rescored);
    void goLive();
    void setVersions(std::vector<ModelVersion> versions);

    Study& study_;
    Models& models_;
    TrainerLinks links_;
    LearningChanged status_;
    int nextVersion_ = 1;
    bool keepsLive_ = false, hadModel_ = false;
    Ranking ranking_;
    TrainerSupervisor supervisor_;
};

}  // namespace limn
