// Usage: WindowSoak STUDY MASKS SECONDS SEED THREADS
// Works at random in the real window while learning runs, and prints a JSON object of what happened. In the folder
// MASKS it leaves what the window last showed of each case, as CASE.draft and CASE.submitted (a bit for each label, in
// 16; i fastest).
#include <QDeadlineTimer>
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/bench/programs/Window.h"
#include "tests/bench/programs/soak/Annotator.h"
#include "tests/bench/programs/soak/Ledger.h"
#include "tests/bench/programs/soak/Watchdog.h"

namespace limn::ui {
namespace {

using namespace std::chrono_literals;

struct Tally {
    int times = 0;
    bool edits = false;
    std::size_t voxels = 0;  ///< That it changed, when it was waited for.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Tally, times, edits, voxels)

class Soak {
public:
    Soak(const Arguments& arguments, Watchdog& watchdog)
        : watchdog_(watchdog),
          ledger_(arguments[1]),
          window_({.services = realServices(std::stoi(arguments[4])), .open = arguments[0], .startLearning = true}),
          annotator_(window_, ledger_, std::stoul(arguments[3])) {
        ledger_.follow(session_);
        session_.failed.connect([this](const std::string& message) { ++refusals_[message]; });
        session_.epochFinished.connect([this](const EpochReport& /*report*/) { ++epochs_; });
        session_.learningChanged.connect([this] { noteLearning(); });
        for (const Annotator::Act& act : annotator_.acts()) tallies_[act.name].edits = act.edits;
        showAsUsual(window_);
        settle(session_);
    }

    void step() {
        ledger_.step = "step " + std::to_string(++steps_);
        const int kind = annotator_.between(1, 100);
        const double seconds = secondsFor([&] {
            if (kind <= 20) return hurry();
            if (kind <= 25) return undoAndRedo();
            actAndLook();
        });
        longestStep_ = std::max(longestStep_, seconds);
        pause(std::chrono::milliseconds(annotator_.between(0, 150)));  // The trainer gets only the time that is left.
    }

    /// With a submit, so that its label is still being written when the window closes.
    nlohmann::json finish() {
        begin("closing");
        annotator_.submit();
        settle(session_);
        ledger_.leave();
        if (!window_.close()) throw Error("The window refused to close.");
        return {{"acts", tallies_},
                {"checks", ledger_.checks},
                {"faults", ledger_.faults},
                {"refusals", refusals_},
                {"longest_step", longestStep_},
                {"epochs", epochs_},
                {"versions", versions_},
                {"trainer_failures", trainerFailures_}};
    }

private:
    void begin(const char* what) { watchdog_.begin(ledger_.step += std::string(", ") + what); }

    void perform(const Annotator::Act& chosen) {
        begin(chosen.name);
        ++tallies_[chosen.name].times;
        chosen.perform();
    }

    void checkMark() {
        const std::optional<Annotator::Mark>& mark = annotator_.mark;
        if (!mark || std::ranges::any_of(session_.labels(), &Label::locked)) return;
        ledger_.check("what is pointed at takes the label",
                      session_.shown()->layers().holds(mark->label, mark->voxel) ? 0 : 1);
    }

    void hurry() {
        for (int left = annotator_.between(2, 6); left > 0; --left) {
            if (annotator_.chance(0.5)) pause(std::chrono::milliseconds(annotator_.between(0, 40)));
            perform(annotator_.chooseAct());
        }
        settle(session_);
        checkMark();
    }

    void actAndLook() {
        const Annotator::Act& act = annotator_.chooseAct();
        if (act.prepare) act.prepare();
        settle(session_);
        const Ledger::Mask before = ledger_.mask();
        perform(act);
        settle(session_);
        if (!act.edits) return;
        checkMark();
        const Ledger::Mask after = ledger_.mask();
        const std::size_t changed = Ledger::differences(before, after);
        tallies_[act.name].voxels += changed;
        if (changed == 0 || annotator_.chance(0.6)) return;
        annotator_.press(Action::Undo);
        settle(session_);
        ledger_.expect("undo takes one edit back", before);
        if (annotator_.chance(0.3)) return;
        annotator_.press(Action::Redo);
        settle(session_);
        ledger_.expect("redo brings it back", after);
    }

    // From the end of the history, where a redo too many does nothing.
    void undoAndRedo() {
        begin("a burst of undo and redo");
        while (session_.draft().canRedo) {
            annotator_.press(Action::Redo, 10);
            settle(session_);
        }
        const Ledger::Mask before = ledger_.mask();
        const int times = annotator_.between(2, 30);
        annotator_.press(Action::Undo, times);
        annotator_.press(Action::Redo, times);
        settle(session_);
        ledger_.expect("as many redos as undos change nothing", before);
    }

    void noteLearning() {
        const LearningChanged& learning = session_.learning();
        if (!learning.versions->empty()) versions_ = learning.versions->back().id;
        if (std::exchange(restarts_, learning.restarts) < learning.restarts) trainerFailures_.insert(learning.incident);
        if (learning.state == LearningState::Failed) trainerFailures_.insert(learning.failure);
    }

    Watchdog& watchdog_;
    Ledger ledger_;
    std::map<std::string, Tally> tallies_;
    std::map<std::string, int> refusals_;
    std::set<std::string> trainerFailures_;
    int steps_ = 0, epochs_ = 0, versions_ = 0, restarts_ = 0;
    double longestStep_ = 0;
    MainWindow window_;  ///< After all that its signals reach.
    Session& session_ = window_.bench().session;
    Annotator annotator_;
};

void measure(const Arguments& arguments) {
    if (arguments.size() != 5) throw Error("Usage: WindowSoak STUDY MASKS SECONDS SEED THREADS");
    Watchdog watchdog(60s);  // It outlives the window, whose end may hang too.
    Soak soak(arguments, watchdog);
    for (const QDeadlineTimer end(std::chrono::seconds{std::stoi(arguments[2])}); !end.hasExpired();) soak.step();
    std::cout << soak.finish() << '\n';
}

}  // namespace
}  // namespace limn::ui

int main(int argc, char** argv) { return limn::ui::runWindowProgram(argc, argv, limn::ui::measure); }
