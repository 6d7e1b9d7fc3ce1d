
#include <algorithm>
#include <deque>

#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/families/limn/starter/Scene.h"

namespace limn::learn {
namespace {

constexpr std::size_t scenesKept = 64;
constexpr int windowsPerScene = 48;

const Landmarks* landmarksOf(const CachedCase& volume, std::uint8_t part) {
    const auto found = std::ranges::find(volume.landmarks(), part, &Landmarks::part);
    return found == volume.landmarks().end() ? nullptr : &*found;
}

// What later solids or the scene's edge have left of some subjects is a crumb or a film.
bool worthOutlining(const Landmarks* left) {
    return left != nullptr && !left->outline.empty() &&
           static_cast<float>(left->voxels) > std::max(10.F, 0.25F * left->extent * left->extent);
}

const Scene::Subject& drawSubject(const std::vector<Scene::Subject>& subjects, Random& random) {
    const float heaviest = std::ranges::max(subjects, {}, &Scene::Subject::weight).weight;
    while (true)
        if (const Scene::Subject& subject = random.pick(subjects); random.chance(subject.weight / heaviest))
            return subject;
}

// Half the windows stay near upright, so that the network may learn that gas floats and that vessels run lengthwise.
Axes drawAxes(Random& random, float step) {
    Axes axes = random.rotation(random.chance(0.5F) ? 0 : 0.35F);
    if (random.chance(0.5F)) {
        if (random.chance(0.5F)) std::swap(axes.x, axes.y);
        for (int turns = random.integer(0, 2); turns > 0; --turns) axes = {axes.y, axes.z, axes.x};
        axes.y = axes.y * random.sign();
    }
    const auto scaled = [&](Vec3 axis) { return axis * (step * std::exp(random.within(0.12F))); };
    const float flipX = random.sign(), flipZ = random.sign();
    return {scaled(axes.x * flipX), scaled(axes.y), scaled(axes.z * flipZ)};
}

// Half the windows fit the subject, as they do once zooming has settled. The rest are too close or too far, and the
// network must say so: by filling the window, or by keeping to something small.
float drawStep(Random& random, float extent, float patchSide) {
    const float draw = random.uniform();
    if (draw < 0.25F) return random.logUniform(0.22F, 1);
    if (draw < 0.47F) return std::clamp(extent / 5, 0.8F, random.uniform(1.4F, 2.8F));
    return std::clamp(extent / (patchSide * random.uniform(0.35F, 0.95F)), random.uniform(0.4F, 0.8F), 2.4F);
}

class ScenePatches final : public PatchSource {
public:
    ScenePatches(Device device, Size3 patch, std::uint64_t seed)
        : device_(std::move(device)), patch_(patch), random_(seed) {}

    [[nodiscard]] Framing next(StageClock& clock) override;

private:
    struct Cached {
        CachedCase volume;
        std::vector<Scene::Subject> subjects;
        float noise;
    };

    void addScenes(StageClock& clock);

    Device device_;
    Size3 patch_;
    Random random_;
    std::deque<Cached> scenes_;
    int windowsLeft_ = 0;
};

void ScenePatches::addScenes(StageClock& clock) {
    clock.enter(Stage::Wait, Work::makingScenes);
    // The first scenes come sooner, so that the early steps do not all see the same few.
    windowsLeft_ = device_.threads * (scenes_.size() < scenesKept / 2 ? windowsPerScene / 8 : windowsPerScene);
    const std::uint64_t firstSeed = std::uint64_t{random_.bits()} << 16;
    std::vector<Scene> fresh(device_.threads);
#pragma omp parallel for num_threads(threadsAllowed(device_.threads))
    for (int index = 0; index < device_.threads; ++index) fresh[index] = generateScene(firstSeed + index);

    clock.enter(Stage::Transfer, "upload cases");
    for (Scene& scene : fresh) {
        CachedCase volume(device_, scene.size, scene.image, scene.parts);
        std::erase_if(scene.subjects,
                      [&](const Scene::Subject& one) { return !worthOutlining(landmarksOf(volume, one.part)); });
        if (scene.subjects.empty()) continue;
        // A scene has room for many small things and few large ones, but users outline both about as often.
        for (Scene::Subject& subject : scene.subjects)
            subject.weight *=
                std::clamp(std::cbrt(static_cast<float>(landmarksOf(volume, subject.part)->voxels)) / 16, 0.7F, 2.5F);
        scenes_.push_back({std::move(volume), std::move(scene.subjects), scene.noise / intensitySteps});
        if (scenes_.size() > scenesKept) scenes_.pop_front();
    }
}

Framing ScenePatches::next(StageClock& clock) {
    while (windowsLeft_ <= 0 || scenes_.empty()) addScenes(clock);
    --windowsLeft_;
    const Cached& scene = random_.pick(scenes_);
    const Scene::Subject& subject = drawSubject(scene.subjects, random_);
    Framing framing{.source = &scene.volume, .subject = landmarksOf(scene.volume, subject.part)};
    framing.classOf[outsideScan] = outsideScan;
    framing.classOf[subject.part] = 1;
    for (const std::uint8_t part : subject.contents) framing.classOf[part] = 1;

    const float step = drawStep(random_, framing.subject->extent, static_cast<float>(patch_.x));
    framing.axes = drawAxes(random_, step);
    framing.warp = random_.warp(random_.uniform(0, 2.5F), 60);

    Vec3 centre = random_.pick(random_.chance(0.7F) ? framing.subject->inside : framing.subject->outline);
    if (random_.chance(0.6F)) {
        for (int more = 0; more < 5; ++more) centre = centre + random_.pick(framing.subject->inside);
        centre = centre * (1.F / 6);
    }
    framing.origin = centre - framing.axes * (patch_.centre() + random_.inCube(3));
    framing.shading = {.noise = random_.chance(0.4F) ? scene.noise * random_.uniform(0, 1) : 0, .seed = random_.bits()};
    return framing;
}

}  // namespace

std::unique_ptr<PatchSource> scenePatches(const Device& device, Size3 patch, std::uint64_t seed) {
    return std::make_unique<ScenePatches>(device, patch, seed);
}

}  // namespace limn::learn
