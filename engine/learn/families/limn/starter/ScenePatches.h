#pragma once

#include <deque>

#include "engine/learn/families/limn/starter/Scene.h"
#include "engine/learn/training/augmentation/PatchSource.h"

namespace limn::learn {

/// Windows on one structure of a generated scene, at any zoom. New scenes keep replacing the oldest.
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

}  // namespace limn::learn
