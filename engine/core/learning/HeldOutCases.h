#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "engine/core/score/Outlines.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/training/LabelledImage.h"
#include "engine/core/training/Training.h"
#include "engine/core/training/Versions.h"

namespace limn {

/// In the trainer's process: scores a model file as a user would get it, on each image's own grid. That is its
/// proposal, and then a few simulated clicks. A case that cannot be scored is warned of once, and left out.
class HeldOutCases {
public:
    struct Sources {
        Models::Loader loadModel;
        std::filesystem::path starter;
        std::function<LabelledImage(const TrainingCase&)> readCase;  ///< In the values of the labels. Throws Error.
        std::function<void(const std::string& id)> scoring;          ///< Is called before any work on a case.
        std::function<void(const std::string&)> warn;
    };

    HeldOutCases(LabelScheme labels, Sources sources);

    /// Reads the case, which replaces that of the same id.
    void add(const TrainingCase& files);
    /// Whether there is no case that can be scored.
    [[nodiscard]] bool empty() const { return cases_.empty(); }
    /// A case that `known` has, with today's truth, is taken from there. Throws Error, which names the file, if the
    /// model does not load, and OutOfMemory.
    [[nodiscard]] Scorecard score(const std::filesystem::path& model, const Scorecard& known = {});

private:
    struct Truth {
        Outlines drawn{}, accepted{};  ///< Without the unjudged voxels. See TrainingCase::accepted.
        std::set<LabelValue> absent{};
        Spans unjudged{};
        std::string digest{};
    };
    struct Case {
        TrainingCase files;
        Truth truth{};
        std::shared_ptr<const Image> kept{};  ///< Null if there was no room for it.
    };

    /// Renews the case's truth, and returns its image.
    std::shared_ptr<const Image> read(Case& item);
    [[nodiscard]] Truth truthOf(const TrainingCase& files, const LabelledImage& loaded) const;
    [[nodiscard]] CaseScore measure(Case& item);
    void correctWithClicks(Draft& draft, const Truth& truth);
    /// Does the work, and returns false, after a warning, if the case is at fault.
    bool tryOn(const std::string& id, const std::function<void()>& work) const;

    LabelScheme labels_;
    Sources sources_;
    Models models_;
    std::map<std::string, Case> cases_;
};

}  // namespace limn
