#include "app/demo/ConsoleDemo.h"

#include <algorithm>
#include <format>
#include <iostream>

#include "app/cli/ProgressBar.h"
#include "engine/core/Overloaded.h"
#include "engine/core/engine/BlockingClient.h"
#include "engine/core/score/Scores.h"
#include "engine/core/score/SimulatedUser.h"
#include "engine/io/demo/DemoStudy.h"

namespace limn::app {
namespace {

using Clock = std::chrono::steady_clock;

/// The engine, and what the window would keep of its events.
struct DemoClient {
    std::shared_ptr<LabelMap> mask;
    LearningChanged learning;
    std::vector<EpochReport> newEpochs;
    BlockingClient engine;

    explicit DemoClient(Services services)
        : engine(std::move(services), [this](const Event& event) { takeIn(event); }) {}

    void takeIn(const Event& event) {
        std::visit(
            Overloaded{[this](const CaseOpened& opened) { mask = std::make_shared<LabelMap>(opened.mask->shared()); },
                       [this](const MaskChanged& changed) {
                           for (const Run& run : *changed.runs)
                               std::fill_n(mask->voxels.data() + run.offset, run.length, run.after);
                       },
                       [this](const LearningChanged& status) { learning = status; },
                       [this](const EpochFinished& epoch) { newEpochs.push_back(epoch.report); },
                       [](const Notice& notice) { std::cerr << "limn: " + notice.message + '\n'; }, [](const auto&) {}},
            event);
    }
};

constexpr int clicksPerCase = 10;
constexpr int unseenPatients = io::demoPatients - io::labelledDemoPatients;

double secondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string shown(std::optional<double> dice) { return dice ? std::format("{:.3f}", *dice) : "-"; }

void printEpochHeading() {
    std::cout << "epoch steps   loss   Dice seconds =";
    for (const std::string_view stage : stageNames) std::cout << std::format(" {:>5}", stage);
    std::cout << '\n' << std::flush;
}

void printEpoch(const EpochReport& report) {
    std::cout << std::format("{:5} {:5} {:6.3f} {:>6} {:7.2f}  ", report.epoch, report.steps, report.loss,
                             shown(report.dice), report.seconds);
    for (std::size_t stage = 0; stage < stageNames.size(); ++stage) {
        std::cout << std::format(" {:{}.2f}", report.stageSeconds[stage],
                                 std::max<std::size_t>(5, stageNames[stage].size()));
    }
    std::cout << '\n' << std::flush;
}

void learn(DemoClient& client, double seconds) {
    std::cout << std::format("Learning from {} labelled phantoms. Dice is on the one that is held out.\n\n",
                             io::labelledDemoPatients);
    printEpochHeading();
    const Clock::time_point start = Clock::now();
    client.engine.ask(SetLearning{true});
    for (ProgressBar bar("Learning"); secondsSince(start) < seconds || client.learning.versions->empty();) {
        if (client.learning.state == LearningState::Resting) break;
        if (client.learning.state != LearningState::Running) {
            throw Error("Learning has stopped. " + client.learning.failure);
        }
        bar.update(secondsSince(start) / seconds, secondsSince(start) < seconds ? "" : "waiting for the first model");
        if (client.engine.waitUntil([&] { return !client.newEpochs.empty(); }, 0.2)) bar.clear();
        std::ranges::for_each(std::exchange(client.newEpochs, {}), printEpoch);
    }
    client.engine.ask(SetLearning{false});
    if (!client.learning.liveVersion) throw Error("No version of the model went live.");
    std::cout << std::format("\nAfter {:.0f} s, version {} of the model is live.\n\n", secondsSince(start),
                             *client.learning.liveVersion)
              << std::flush;
}

struct Results {
    LabelScheme labels = io::demoLabels();
    std::vector<ScoreSummary> proposed = std::vector<ScoreSummary>(labels.size()), clicked = proposed,
                              oneClick = proposed;
    std::vector<double> proposalMs{}, clickMs{};
};

double timeMs(DemoClient& client, const Command& command) {
    const Clock::time_point start = Clock::now();
    client.engine.ask(command);
    return secondsSince(start) * 1000;
}

// Before any learning, so the starter answers. Each structure is outlined alone.
void clickOnce(DemoClient& client, int patient, Results& results) {
    const LabelMap truth = io::demoTruth(patient);
    client.engine.ask(OpenCase{io::demoCaseId(patient)});
    for (std::size_t index = 0; index < results.labels.size(); ++index) {
        const Label& label = results.labels[index];
        const std::optional<Seed> click = nextClick(truth, *client.mask, {label});
        if (!click) continue;
        client.engine.ask(AddPrompt{.label = label.name, .points = {click->voxel}});
        results.oneClick[index].add(scoreMask(truth, *client.mask, {label}).front());
        client.engine.ask(Undo{});
    }
}

void annotate(DemoClient& client, int patient, Results& results) {
    const LabelMap truth = io::demoTruth(patient);
    const auto scoreInto = [&](std::vector<ScoreSummary>& summaries) {
        const std::vector<LabelScore> scores = scoreMask(truth, *client.mask, results.labels);
        for (std::size_t label = 0; label < scores.size(); ++label) summaries[label].add(scores[label]);
    };

    client.engine.ask(OpenCase{io::demoCaseId(patient)});
    results.proposalMs.push_back(timeMs(client, Propose{}));
    scoreInto(results.proposed);
    for (int count = 0; count < clicksPerCase; ++count) {
        const std::optional<Seed> click = nextClick(truth, *client.mask, results.labels);
        if (!click) break;
        results.clickMs.push_back(timeMs(client, AddPrompt{.label = findLabel(results.labels, click->label)->name,
                                                           .points = {click->voxel},
                                                           .include = click->include}));
    }
    scoreInto(results.clicked);
}

void printTimes(std::string_view what, std::vector<double> milliseconds) {
    if (milliseconds.empty()) return;
    std::ranges::sort(milliseconds);
    const auto percentile = [&](std::size_t percent) {
        return milliseconds[(milliseconds.size() * percent + 99) / 100 - 1];
    };
    std::cout << std::format("{} {}: median {:.0f} ms, 95th percentile {:.0f} ms\n", milliseconds.size(), what,
                             percentile(50), percentile(95));
}

void printResults(const Results& results) {
    const auto row = [](std::string_view name, std::string_view before, std::string_view after) {
        std::cout << std::format("{:<14}{:>9}{:>17}\n", name, before, after);
    };
    std::cout << std::format("Dice on {} phantoms that the model has not seen, with simulated clicks:\n\n",
                             unseenPatients);
    row("label", "proposed", std::format("after {} clicks", clicksPerCase));
    for (std::size_t label = 0; label < results.labels.size(); ++label) {
        row(results.labels[label].name, shown(results.proposed[label].dice()), shown(results.clicked[label].dice()));
    }
    row("mean", shown(meanDice(results.proposed)), shown(meanDice(results.clicked)));
    std::cout << '\n';
    std::cout << "Dice of one click on those phantoms, before any learning:";
    for (std::size_t label = 0; label < results.labels.size(); ++label)
        std::cout << (label == 0 ? " " : ", ") << results.labels[label].name << ' '
                  << shown(results.oneClick[label].dice());
    std::cout << "\n\n";
    printTimes("proposals", results.proposalMs);
    printTimes("clicks", results.clickMs);
}

}  // namespace

void runConsoleDemo(const Services& services, const std::filesystem::path& study, double seconds) {
    Services timed = services;
    timed.preloadsNextCase = false;  // The cores are for the trainer and the clicks that are timed.
    DemoClient client(std::move(timed));
    const std::scoped_lock lock(client.engine.mutex);
    client.engine.ask(OpenStudy{.folder = study});
    Results results;
    for (int patient = io::labelledDemoPatients; patient < io::demoPatients; ++patient)
        clickOnce(client, patient, results);
    client.engine.ask(OpenCase{io::demoCaseId(0)});  // No version takes over a case that a model has edited.
    learn(client, seconds);

    ProgressBar bar("Proposing and clicking");
    for (int done = 0; done < unseenPatients; ++done) {
        bar.update(static_cast<double>(done) / unseenPatients);
        annotate(client, io::labelledDemoPatients + done, results);
    }
    bar.clear();
    printResults(results);
}

}  // namespace limn::app
