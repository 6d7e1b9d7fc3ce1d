#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/segmenter/ModelInfo.h"
#include "engine/learn/runtime/kernels/Kernel.h"
#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

enum class Intensity : std::uint8_t {
    Fixed,     ///< One centre and spread for every scan: CT.
    PerScan,   ///< Each channel's own mean and deviation: MR and PET.
    Relative,  ///< Measured in each window, from the object: a class-agnostic model.
    Window,    ///< As Fixed, but clipped and otherwise linear.
    Nonzero,   ///< Each channel's own mean and deviation, of and for the voxels that are not zero.
};

/// An output that says whether a voxel has any of several classes. Where such regions overlap, the smallest wins.
struct ClassRegion {
    std::string name{};
    std::vector<int> classes{};
    int paints = 0;  ///< The class of a voxel where it wins.
    bool operator==(const ClassRegion&) const = default;
};

/// Stretches each scan's normalised values, so that its least and its greatest become these.
struct Rescaling {
    float low = 0, high = 1;
    bool afterResampling = true;  ///< Whether those two are looked for on the network's grid, or on the scan's.
    bool operator==(const Rescaling&) const = default;
};

/// A closer look at some classes, around where they were found.
struct Refinement {
    std::array<double, 3> spacingMm{};
    std::vector<int> classes{};
    bool operator==(const Refinement&) const = default;
};

/// The mirror images of a scan that a network has learned from. Its answers to those can be averaged.
struct Mirroring {
    std::vector<int> axes{};
    std::vector<int> twins{};  ///< What each class becomes in a mirror. Empty if all stay as they are.
};

/// How scans are brought to a network, and which network it is. Axes are upright.
struct Plan {
    Architecture architecture;
    Size3 patch;
    std::array<double, 3> spacingMm{1, 1, 1};  ///< Unused by a class-agnostic model, which zooms.
    Intensity intensity = Intensity::PerScan;
    float centre = 0, spread = 1;
    std::array<float, 2> clip{0, 1};  ///< A window's ends, in spreads from the centre.
    bool resized = false;             ///< Every scan is squeezed into one patch, whatever its spacing.
    std::vector<ClassRegion> regions{};
    bool robust = false;        ///< A few extreme voxels have no say in a scan's own mean and deviation.
    bool keepsSpacing = false;  ///< Every scan keeps its own, in place of `spacingMm`.
    std::optional<Rescaling> rescaling{};
    bool needsSpacing = false;  ///< `spacingMm` is in true millimetres, so a scan must give its voxel size.
    /// The coarsest first. One network serves them all, and `spacingMm`, at which it finds every class.
    std::vector<Refinement> refinements{};
    std::map<int, int> mostPieces{};  ///< For the classes that come in a settled number.
    std::string reason{};             ///< Sentences on why it was planned so.
    Mirroring mirroring{};
    /// JSON, for a model whose family runs it in another tool's way. The axes of all the above are then the network's.
    std::string pipeline{};

    /// Scale 0 is that of the whole scan, and the others are the refinements'.
    [[nodiscard]] int scales() const { return 1 + static_cast<int>(refinements.size()); }
    /// As if that scale were its only one.
    [[nodiscard]] Plan atScale(int scale) const {
        Plan alone = *this;
        if (scale > 0) alone.spacingMm = refinements[scale - 1].spacingMm;
        alone.refinements.clear();
        return alone;
    }
    /// The one that has the last word on a class.
    [[nodiscard]] int scaleOf(int target) const {
        for (int scale = 1; scale < scales(); ++scale)
            if (std::ranges::count(refinements[scale - 1].classes, target) > 0) return scale;
        return 0;
    }
    [[nodiscard]] Vec3 spacing() const {
        return {static_cast<float>(spacingMm[0]), static_cast<float>(spacingMm[1]), static_cast<float>(spacingMm[2])};
    }
};

struct Model {
    ModelInfo info;  ///< Its labels, in order, are the classes from 1 on.
    Plan plan;
    std::vector<float> weights;  ///< Flat, as Architecture::layers lays them out.
    /// In a checkpoint, what the training needs to carry on.
    std::map<std::string, std::vector<float>> trainingState{};
    std::string trainingOptions{};  ///< Likewise: see TrainingJob::options.
    /// If there are any, they have the weights, and the plan is the first one's. With a pipeline of its own, that says
    /// how they work together. Otherwise they are an ensemble.
    std::vector<Model> members{};

    /// Whether it learns to outline any structure from a dataset's labels, as nnInteractive does.
    [[nodiscard]] bool learnsAnyLabel() const { return info.classAgnostic() && !plan.pipeline.empty(); }
};

/// The one of that name, or null.
template <class Part>
[[nodiscard]] const Part* partNamed(const std::vector<const Part*>& parts, std::string_view name) {
    const auto found = std::ranges::find(parts, name, &Part::name);
    return found == parts.end() ? nullptr : *found;
}

template <class Part>
[[nodiscard]] std::vector<std::string> namesOf(const std::vector<const Part*>& parts) {
    std::vector<std::string> names(parts.size());
    std::ranges::transform(parts, names.begin(), &Part::name);
    return names;
}

/// What families offer to make a model of. Where a file names no network or no prompts, it means the first.
struct ModelParts {
    std::vector<const NetworkType*> networks{};
    std::vector<const PromptEncoding*> prompts{};
    std::vector<const PromptEncoding*> classAgnosticPrompts{};

    [[nodiscard]] std::vector<const PromptEncoding*> promptsOrNone() const {
        std::vector<const PromptEncoding*> all = prompts;
        all.push_back(&noPrompts);
        return all;
    }
};

}  // namespace limn::learn
