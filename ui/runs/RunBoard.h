#pragma once

#include <QColor>
#include <QTimer>
#include <map>
#include <memory>

#include "engine/core/platform/Launch.h"
#include "engine/core/runs/EpochLog.h"
#include "engine/core/runs/Export.h"
#include "engine/core/runs/RunEntry.h"
#include "ui/state/Signal.h"
#include "ui/state/TaskQueue.h"

namespace limn::ui {

struct ShownRun : RunInfo {
    std::shared_ptr<const std::vector<EpochReport>> epochs;
    bool hasCheckpoint = false;

    [[nodiscard]] bool resumable() const { return cutShort() && hasCheckpoint && !replaced; }
    /// The last epoch that has a Dice, or null.
    [[nodiscard]] const EpochReport* lastScored() const;
    bool operator==(const ShownRun&) const = default;
};

/// What the parts of the Runs window share: the user's runs, kept current, and what can be done to them.
class RunBoard {
public:
    using Path = std::filesystem::path;
    struct Gpu {
        int cudaIndex;
        std::string name;
    };
    struct Curve {
        const ShownRun* run;
        QColor colour;
    };

    explicit RunBoard(Path program);

    /// The list is followed only while somebody looks.
    void setWatching(bool watching);
    [[nodiscard]] const std::vector<ShownRun>& runs() const { return runs_; }
    /// Null while none is selected.
    [[nodiscard]] const ShownRun* selectedRun() const { return find(selected()); }
    /// The ticked runs, and the selected one.
    [[nodiscard]] std::vector<Curve> curves() const;
    /// Whether a run has been launched that is not on the list yet.
    [[nodiscard]] bool starting() const;

    /// Refuses to replace a model, or to share one with a living run.
    void start(const std::vector<std::string>& arguments, const Path& model);
    /// From its pause, or else from its checkpoint.
    void resume(const ShownRun& run);
    void request(const RunInfo& run, RunRequest what);
    void remove(const RunInfo& run);
    /// Of the runs that have curves. `refused` hears why, if that would replace more than is allowed.
    void exportMetrics(const MetricsTargets& to, Replace replace, const std::function<void(const QString&)>& refused);

    /// How many of the runs that this window launched are still going. They save and stop when it goes.
    [[nodiscard]] int tiedRuns();
    void releaseRuns();

    Setting<std::string> selected;             ///< An id.
    Setting<std::vector<std::string>> ticked;  ///< Ids, in the order of their colours.
    Signal<> changed;
    Signal<const std::vector<Gpu>&> gpusFound;
    Signal<const QString&, bool> noticed;  ///< And whether it is a failure. No text withdraws the last notice.

private:
    struct Tied {
        std::shared_ptr<Launch> launch;
        QString name;
        double since;
        bool listed = false;
    };
    struct Followed {
        EpochLog log;
        std::shared_ptr<const std::vector<EpochReport>> epochs{};
    };

    [[nodiscard]] const ShownRun* find(const std::string& id) const;
    void send(std::function<TaskQueue::Result()> work);
    void launch(const RunInfo& run, bool resuming);
    void refresh();
    [[nodiscard]] std::vector<ShownRun> readRuns();
    void adopt(const std::vector<ShownRun>& runs);

    Path program_;
    std::vector<ShownRun> runs_;
    std::vector<Tied> tied_;
    bool launching_ = false, reading_ = false, everRead_ = false;
    QTimer timer_;
    std::map<Path, Followed> followed_;  ///< The tasks' own.
    TaskQueue tasks_;
};

}  // namespace limn::ui
