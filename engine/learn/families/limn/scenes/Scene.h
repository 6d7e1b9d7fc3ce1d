#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/core/segmenter/InputChannel.h"
#include "engine/core/volume/Image.h"

namespace limn::learn {

/// A simulated scan for the starter model to learn from, with the truth about it.
struct Scene {
    /// A structure that a user might outline.
    struct Subject {
        std::uint8_t part = 0;
        float weight = 1;                      ///< How often it is asked for, within this scene.
        std::vector<std::uint8_t> contents{};  ///< Other parts that count as its own, such as its lesions.
        /// All parts of the next larger thing that a click on it could mean, its own included. Empty if there is none.
        std::vector<std::uint8_t> whole{};
    };

    Image scan;  ///< One channel, upright.
    Units units = Units::Unknown;
    std::vector<std::uint8_t> parts{};  ///< One for each voxel. 0 is no part, and 255 is never used.
    std::vector<Subject> subjects{};
    std::string source{};  ///< The collection's name, or "shapes".
};

}  // namespace limn::learn
