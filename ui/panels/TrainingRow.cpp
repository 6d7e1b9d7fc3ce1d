#include <QTimer>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/core/messages/Advice.h"
#include "engine/core/platform/Sleep.h"
#include "ui/panels/Panels.h"
#include "ui/panels/ResourceReadings.h"
#include "ui/panels/TrainingCharts.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Popups.h"

namespace limn::ui {
namespace {

/// Samples once a second on its own thread, because a driver can block. Only the newest sample is kept.
class ResourceSampler {
public:
    [[nodiscard]] std::optional<ResourceSample> take() {
        const std::scoped_lock lock(mutex_);
        return std::exchange(newest_, std::nullopt);
    }

private:
    void run(const std::stop_token& stop) {
        ResourceMonitor monitor;
        do {
            ResourceSample sample = monitor.sample();
            const std::scoped_lock lock(mutex_);
            newest_ = std::move(sample);
        } while (sleepFor(std::chrono::seconds(1), stop));
    }

    std::mutex mutex_;
    std::optional<ResourceSample> newest_;
    std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

void addDetails(Plot& plot, const char* name, QWidget* details, const char* text = "Details") {
    QToolButton* button = makeSmallButton(name, text);
    plot.setCorner(button);
    addPopover(button, details);
}

class TrainingRow : public QWidget {
public:
    explicit TrainingRow(Workbench& bench) : bench_(bench), fold_(makeToolButton(bench, Action::FoldTraining, true)) {
        setObjectName("trainingRow");
        setAttribute(Qt::WA_StyledBackground);
        fold_->setObjectName("fold");
        fold_->setText("Training");
        verdict_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        layColumn(this, {layRow(nullptr, {fold_, summary_, {verdict_, 1}}, {}, 8), plots_}, {6, 2, 6, 1});
        layRow(plots_, {{progress_, 1}, {epochTime_, 1}, {resources_, 1}}, {0, 1, 0, 5}, 6);
        plots_->hide();
        QWidget* lastEpoch = makeColumn({{breakdown_, 1}, wholeVerdict_}, {}, 8);
        lastEpoch->setFixedSize(800, 340);
        plan_->setAlignment(Qt::AlignTop);
        plan_->setFixedSize(420, 120);
        addDetails(*progress_, "planDetails", plan_, "Plan");
        addDetails(*epochTime_, "epochDetails", lastEpoch);
        addDetails(*resources_, "resourceDetails", readings_);

        Session& session = bench.session;
        bench.on(Action::FoldTraining, [this] {
            foldedByUser_ = !plots_->isHidden();
            unfold(!foldedByUser_);
        });
        bench.guide.step.changed.connect([this] {
            if (bench_.guide.step() >= Guide::Step::Learn) unfold(true);
        });
        session.epochFinished.connect([this](const EpochReport& epoch) { addEpoch(epoch); });
        session.studyChanged.connect([this] { adoptStudy(); });
        session.learningChanged.connect([this] { adoptState(); });
        poll_.callOnTimeout([this] { addSample(); });
        poll_.start(250);
        showEpochs();
    }

private:
    void unfold(bool open) {
        plots_->setVisible(open);
        fold_->setIcon(theme::icon(open ? "unfolded" : "folded"));
    }

    void adoptStudy() {
        const auto& study = bench_.session.study();
        const std::filesystem::path folder = study ? study->folder : std::filesystem::path();
        if (std::exchange(folder_, folder) != folder) epochs_.clear();
        showEpochs();
    }

    // The row opens when learning is switched on, never later: the views must not move under a working hand.
    void adoptState() {
        const LearningState state = bench_.session.learning().state;
        if (std::exchange(state_, state) == LearningState::Off && state != LearningState::Off && !foldedByUser_ &&
            !bench_.guide.step())
            unfold(true);
        showEpochs();
    }

    void addEpoch(const EpochReport& epoch) {
        // A restart goes back to its checkpoint, and takes the epochs since then again.
        std::erase_if(epochs_, [&](const EpochReport& earlier) { return earlier.epoch >= epoch.epoch; });
        epochs_.push_back(epoch);
        showEpochs();
    }

    void addSample() {
        std::optional<ResourceSample> sample = sampler_.take();
        if (!sample) return;
        if (std::ssize(samples_) > resourceSeconds) samples_.erase(samples_.begin());
        samples_.push_back(std::move(*sample));
        resources_->setChart(resourceChart(samples_, bench_.device));
        readings_->setReadings(samples_.back(), epochs_.empty() ? CacheUse{} : epochs_.back().cache);
    }

    [[nodiscard]] QString state() const {
        switch (state_) {
            case LearningState::Off:
                return "Learning is off";
            case LearningState::WaitingForCases:
                return "Waiting for a submitted case";
            case LearningState::Failed:
                return "Learning failed";
            case LearningState::Resting:
                return "Resting until the next submit";
            default:
                return epochs_.empty() ? "The first epoch is under way" : QString("Epoch %1").arg(epochs_.back().epoch);
        }
    }

    void showEpochs() {
        const EpochReport last = epochs_.empty() ? EpochReport{} : epochs_.back();
        summary_->setText(state());
        const std::string& plan = bench_.session.learning().plan;
        plan_->setText(plan.empty() ? "The plan is made when learning starts." : toQt(plan));
        for (QLabel* label : {verdict_, wholeVerdict_}) label->setText(toQt(withoutOptions(last.bottleneck)));
        verdict_->setToolTip(plainTip(verdict_->text()));
        breakdown_->setEpoch(last);
        for (auto [plot, chart] :
             {std::pair(progress_, progressChart(epochs_)), std::pair(epochTime_, epochTimeChart(epochs_))}) {
            if (epochs_.empty()) chart.note = state();
            plot->setChart(std::move(chart));
        }
    }

    Workbench& bench_;
    QToolButton* fold_;
    QLabel* summary_ = makeLabel({}, "muted", "trainingSummary");
    QLabel* verdict_ = makeLabel({}, "", "verdict");
    QLabel* wholeVerdict_ = makeWrappedLabel();  ///< In the popover, which covers the other.
    QLabel* plan_ = makeWrappedLabel({}, "", "wholePlan");
    QWidget* plots_ = new QWidget;
    Plot* progress_ = new Plot("progressPlot");
    Plot* epochTime_ = new Plot("epochTimePlot");
    Plot* resources_ = new Plot("resourcePlot");
    EpochBreakdown* breakdown_ = new EpochBreakdown;
    ResourceDetails* readings_ = new ResourceDetails(bench_.device);
    bool foldedByUser_ = false;
    LearningState state_ = LearningState::Off;
    std::filesystem::path folder_;
    std::vector<EpochReport> epochs_;
    std::vector<ResourceSample> samples_;
    QTimer poll_;
    ResourceSampler sampler_;
};

}  // namespace

QWidget* makeTrainingRow(Workbench& bench) { return new TrainingRow(bench); }

}  // namespace limn::ui
