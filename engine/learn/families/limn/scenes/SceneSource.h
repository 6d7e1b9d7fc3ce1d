#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/core/training/Anatomy.h"
#include "engine/learn/families/limn/scenes/Scene.h"
#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"

namespace limn::learn {

/// An endless supply of scenes, from anatomies and from random shapes.
class SceneSource {
public:
    /// `shares` says how often each collection is drawn, and "shapes"; one that is not named has 1. With no anatomies
    /// there are only shapes. Throws Error if an anatomy has no labels, or if no share is above 0.
    SceneSource(std::vector<Anatomy> anatomies, const std::map<std::string, float>& shares);

    /// The same scene for the same seed, from any thread. It has at least one subject.
    [[nodiscard]] Scene make(std::uint64_t seed) const;

private:
    struct Collection {
        std::string name;
        float share = 1;
        std::vector<Phantom> phantoms{};  ///< None for shapes.
    };
    std::vector<Collection> collections_;
};

}  // namespace limn::learn
