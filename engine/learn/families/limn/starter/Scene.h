#pragma once

#include <cstdint>
#include <vector>

#include "engine/learn/training/augmentation/PatchSource.h"

namespace limn::learn {

/// A generated volume for the starter model. It is no picture of any anatomy, but it poses the problems that scans do:
/// organs pressed together with little contrast, walls and contents, vessels, bones in a row, and faint masses.
struct Scene {
    /// A structure that a user might outline.
    struct Subject {
        std::uint8_t part = 0;
        float weight = 1;                      ///< How often it is asked for.
        std::vector<std::uint8_t> contents{};  ///< Other parts that count as its own, such as its lesions.
    };

    Size3 size;
    std::vector<std::int16_t> image;
    std::vector<std::uint8_t> parts;
    std::vector<Subject> subjects;
    float noise = 0;  ///< Its deviation, in the image's units.
};

[[nodiscard]] Scene generateScene(std::uint64_t seed);

/// Windows on one structure of a generated scene, at any zoom. New scenes keep replacing the oldest.
[[nodiscard]] std::unique_ptr<PatchSource> scenePatches(const Device& device, Size3 patch, std::uint64_t seed);

}  // namespace limn::learn
