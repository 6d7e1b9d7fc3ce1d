#include "engine/learn/families/limn/simulation/Episodes.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <numeric>

#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/families/limn/scenes/SceneSource.h"
#include "engine/learn/families/limn/simulation/Episode.h"

namespace limn::learn {
namespace {

// An episode sits out this many steps between its windows, so that steps in a row do not see the same structure.
constexpr int turns = 6;
constexpr std::size_t scenesKept = 48;
constexpr int episodesPerScene = 6;

template <class Work>
void inParallel(int count, int threads, const Work& work) {
    std::vector<std::exception_ptr> faults(count);
#pragma omp parallel for num_threads(threadsAllowed(threads)) schedule(dynamic)
    for (int index = 0; index < count; ++index) try {
            work(index);
        } catch (...) {
            faults[index] = std::current_exception();
        }
    for (const std::exception_ptr& fault : faults)
        if (fault) std::rethrow_exception(fault);
}

class Episodes final : public SampleStream {
public:
    Episodes(const Plan& plan, const Recipe& recipe, std::vector<Anatomy> anatomies, int threads, std::uint64_t seed)
        : recipe_(recipe),
          plan_(plan),
          inputsEach_(plan.architecture.inputs() * plan.patch.voxels()),
          threads_(threads),
          seed_(seed),
          random_(seed),
          source_(std::move(anatomies), recipe.shares),
          episodes_(static_cast<std::size_t>(turns) * recipe.batch),
          inputs_(recipe.batch, std::vector<float>(static_cast<std::size_t>(Input::Count) * plan.patch.voxels())) {}

    void writeBatch(std::span<float> inputs, StageClock& clock) override {
        turn_ = (turn_ + 1) % turns;
        startEpisodes(clock);
        clock.enter(Stage::Augment, Work::resampling);
        inParallel(recipe_.batch, threads_, [&](int sample) {
            episodeOf(sample)->writeInputs(inputs_[sample]);
            std::copy_n(inputs_[sample].begin(), inputsEach_, &inputs[sample * inputsEach_]);
        });
    }

    double turnLogitsIntoGradient(std::span<float> logits, float scale, StageClock& clock) override {
        clock.enter(Stage::Clicks, "answer and prompt");
        const std::size_t each = logits.size() / recipe_.batch;
        std::vector<double> losses(recipe_.batch);
        inParallel(recipe_.batch, threads_, [&](int sample) {
            losses[sample] = episodeOf(sample)->learnFrom(logits.subspan(sample * each, each), inputs_[sample],
                                                          scale / static_cast<float>(recipe_.batch));
        });
        return std::accumulate(losses.begin(), losses.end(), 0.0) / recipe_.batch;
    }

    [[nodiscard]] std::vector<TrainingSample> examples(int count) const override {
        Random random(seed_, 0);
        std::vector<TrainingSample> samples;
        while (std::ssize(samples) < count) {
            const auto scene = std::make_shared<const Scene>(source_.make(random.bits()));
            for (int left = episodesPerScene; left > 0 && std::ssize(samples) < count; --left)
                if (Episode episode(scene, recipe_, plan_, random.bits()); !episode.isOver())
                    samples.push_back(episode.example());
        }
        return samples;
    }

private:
    std::unique_ptr<Episode>& episodeOf(int sample) { return episodes_[turn_ * recipe_.batch + sample]; }

    // Scenes are made side by side but taken one by one, so the samples do not depend on the number of threads.
    void addScene(StageClock& clock) {
        if (fresh_.empty()) {
            clock.enter(Stage::Wait, Work::makingScenes);
            fresh_.resize(threads_);
            inParallel(threads_, threads_, [&](int index) {
                fresh_[index] = std::make_shared<const Scene>(source_.make((seed_ << 32) + scenesTaken_ + index));
            });
        }
        // The first scenes come sooner, so that the early steps do not all see the same few.
        episodesLeft_ += ++scenesTaken_ < scenesKept / 2 ? 2 : episodesPerScene;
        scenes_.push_back(std::move(fresh_.front()));
        fresh_.pop_front();
        if (scenes_.size() > scenesKept) scenes_.pop_front();
    }

    // One whose damaged mask happens to be right is over at once, and is started again.
    void startEpisodes(StageClock& clock) {
        struct Start {
            int sample;
            std::shared_ptr<const Scene> scene;
            std::uint64_t seed;
        };
        while (true) {
            std::vector<Start> starts;
            for (int sample = 0; sample < recipe_.batch; ++sample) {
                if (episodeOf(sample) && !episodeOf(sample)->isOver()) continue;
                if (--episodesLeft_ < 0) addScene(clock);
                starts.push_back({sample, random_.pick(scenes_), random_.bits()});
            }
            if (starts.empty()) return;
            clock.enter(Stage::Clicks, "damage masks");
            inParallel(static_cast<int>(starts.size()), threads_, [&](int index) {
                const auto& [sample, scene, seed] = starts[index];
                episodeOf(sample) = std::make_unique<Episode>(scene, recipe_, plan_, seed);
            });
        }
    }

    Recipe recipe_;
    Plan plan_;
    std::int64_t inputsEach_;  ///< That the network takes.
    int threads_;
    std::uint64_t seed_;
    Random random_;
    SceneSource source_;
    std::deque<std::shared_ptr<const Scene>> scenes_, fresh_;
    std::size_t scenesTaken_ = 0;
    int episodesLeft_ = 0, turn_ = 0;
    std::vector<std::unique_ptr<Episode>> episodes_;
    std::vector<std::vector<float>> inputs_;  ///< Every Input, of each sample of the batch.
};

}  // namespace

std::unique_ptr<SampleStream> simulatedEpisodes(const Plan& plan, const Recipe& recipe, std::vector<Anatomy> anatomies,
                                                int threads, std::uint64_t seed) {
    return std::make_unique<Episodes>(plan, recipe, std::move(anatomies), threads, seed);
}

}  // namespace limn::learn
