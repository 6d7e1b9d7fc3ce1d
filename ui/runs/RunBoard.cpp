#include "ui/runs/RunBoard.h"

#include <algorithm>
#include <array>

#include "engine/core/Error.h"
#include "engine/core/platform/Nvml.h"
#include "engine/core/runs/Export.h"
#include "engine/core/runs/RunList.h"
#include "engine/core/runs/ShellWords.h"

namespace limn::ui {
namespace {

namespace fs = std::filesystem;

constexpr std::array<QRgb, 8> curveColours{0x4ba3f0, 0xe8b75a, 0x5cc98d, 0xe283c4,
                                           0xa58af0, 0xf06f6a, 0x4fd6d6, 0xc8d86a};

fs::path checkpointOf(const RunInfo& run) { return run.model.string() + ".checkpoint"; }

void checkModelIsFree(const RunInfo& run, bool resuming) {
    const fs::path model = fs::weakly_canonical(run.model);
    for (const RunInfo& other : listRuns())
        if (other.alive() && other.model == model) throw Error(model, "is being written by another run.");
    if (!resuming && (fs::exists(model) || fs::exists(checkpointOf(run))))
        throw Error(model, "exists already. Choose another name for the output.");
}

std::vector<RunBoard::Gpu> findGpus() {
    std::vector<RunBoard::Gpu> gpus;
    for (const GpuSample& gpu : Nvml().sample())
        if (gpu.cudaIndex && !gpu.lost) gpus.push_back({*gpu.cudaIndex, gpu.name});
    std::ranges::sort(gpus, {}, &RunBoard::Gpu::cudaIndex);
    return gpus;
}

}  // namespace

const EpochReport* ShownRun::lastScored() const {
    const auto found = std::find_if(epochs->rbegin(), epochs->rend(), [](const auto& epoch) { return epoch.dice; });
    return found == epochs->rend() ? nullptr : &*found;
}

RunBoard::RunBoard(Path program) : program_(std::move(program)) {
    timer_.setInterval(400);
    QObject::connect(&timer_, &QTimer::timeout, [this] { refresh(); });
    selected.changed.connect([this] { changed(); });
    ticked.changed.connect([this] { changed(); });
    refresh();
    send([this] { return [this, gpus = findGpus()] { gpusFound(gpus); }; });
}

void RunBoard::setWatching(bool watching) {
    if (!watching) return timer_.stop();
    timer_.start();
    refresh();
}

const ShownRun* RunBoard::find(const std::string& id) const {
    const auto found = std::ranges::find(runs_, id, &RunInfo::id);
    return found == runs_.end() ? nullptr : &*found;
}

std::vector<RunBoard::Curve> RunBoard::curves() const {
    std::vector<std::string> ids = ticked();
    if (std::ranges::count(ids, selected()) == 0) ids.push_back(selected());
    std::vector<Curve> all;
    for (const std::string& id : ids)
        if (const ShownRun* run = find(id)) all.push_back({run, curveColours[all.size() % curveColours.size()]});
    return all;
}

bool RunBoard::starting() const { return launching_ || !std::ranges::all_of(tied_, &Tied::listed); }

void RunBoard::send(std::function<TaskQueue::Result()> work) {
    tasks_.run(std::move(work), [this](const QString& message) { noticed(message, true); });
}

void RunBoard::start(const std::vector<std::string>& arguments, const Path& model) {
    launch({.model = model, .command = arguments}, false);
}

void RunBoard::resume(const ShownRun& run) {
    if (run.alive()) return request(run, RunRequest::Resume);
    launch({.model = run.model, .command = argumentsToResume(run), .directory = run.directory}, true);
}

void RunBoard::launch(const RunInfo& run, bool resuming) {
    launching_ = true;
    noticed({}, false);
    changed();
    tasks_.run(
        [this, run, resuming] {
            checkModelIsFree(run, resuming);
            const double now = secondsSince1970();
            const Tied tied{std::make_shared<Launch>(program_, run.command, run.directory), toQt(run.name()), now};
            return [this, tied] {
                tied_.push_back(tied);
                launching_ = false;
            };
        },
        [this](const QString& message) {
            launching_ = false;
            noticed(message, true);
            changed();
        });
}

void RunBoard::request(const RunInfo& run, RunRequest what) {
    send([run, what] { return ask(run, what), nullptr; });
    refresh();
}

void RunBoard::remove(const RunInfo& run) {
    send([run] { return forget(run), nullptr; });
    refresh();
}

void RunBoard::exportMetrics(const MetricsTargets& to, Replace replace,
                             const std::function<void(const QString&)>& refused) {
    std::vector<RunInfo> runs;
    for (const Curve& curve : curves()) runs.push_back(static_cast<const RunInfo&>(*curve.run));
    send([=, this]() -> TaskQueue::Result {
        std::vector<RunHistory> histories;
        std::ranges::transform(runs, std::back_inserter(histories), historyOf);
        try {
            limn::exportMetrics(histories, to, replace);
        } catch (const Overridable& refusal) {
            return [refused, cause = toQt(refusal.what())] { refused(cause); };
        }
        const std::string where =
            to.csv.empty() ? "for: tensorboard --logdir " + shellWord(to.tensorBoard) : "to " + to.csv.string();
        const QString what = runs.size() == 1 ? "1 run" : QString("%1 runs").arg(runs.size());
        return [this, notice = "Exported " + what + " " + toQt(where)] { noticed(notice, false); };
    });
}

int RunBoard::tiedRuns() {
    return static_cast<int>(std::ranges::count_if(tied_, [](const Tied& tied) { return !tied.launch->ended(); }));
}

void RunBoard::releaseRuns() {
    for (const Tied& tied : tied_) tied.launch->release();
}

void RunBoard::refresh() {
    if (std::exchange(reading_, true)) return;
    tasks_.run([this] { return [this, runs = readRuns()] { adopt(runs); }; },
               [this](const QString& message) {
                   reading_ = false;
                   noticed(message, true);
               });
}

std::vector<ShownRun> RunBoard::readRuns() {
    std::map<Path, Followed> before = std::exchange(followed_, {});
    std::vector<ShownRun> runs;
    for (const RunInfo& run : listRuns()) {
        if (!followed_.insert(before.extract(run.entry)).inserted)
            followed_.emplace(run.entry, Followed{EpochLog(run.epochsFile())});
        auto& [log, epochs] = followed_.at(run.entry);
        if (log.catchUp() || !epochs) epochs = std::make_shared<std::vector<EpochReport>>(log.epochs());
        std::error_code ignored;
        runs.push_back({run, epochs, run.cutShort() && !epochs->empty() && fs::exists(checkpointOf(run), ignored)});
    }
    return runs;
}

void RunBoard::adopt(const std::vector<ShownRun>& runs) {
    reading_ = false;
    const bool wasStarting = starting(), differs = std::exchange(runs_, runs) != runs;
    if (!std::exchange(everRead_, true) && !runs_.empty()) selected.set(runs_.front().id());
    for (Tied& tied : tied_) {
        const auto own = std::ranges::find_if(runs_, [&](const RunInfo& run) {
            return !tied.listed && run.started >= tied.since && run.pid == tied.launch->pid() && run.host == thisHost();
        });
        if (own == runs_.end()) continue;
        tied.listed = true;
        selected.set(own->id());
    }
    std::erase_if(tied_, [this](const Tied& tied) {
        if (!tied.launch->ended()) return false;
        if (const auto& failure = tied.launch->failure())
            noticed(QString("The run %1 did not finish. %2").arg(tied.name, toQt(*failure)), true);
        return true;
    });
    if (differs || wasStarting != starting()) changed();
}

}  // namespace limn::ui
