#pragma once

#include "app/evaluation/Results.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/learn/Learn.h"

namespace limn::app {

/// What is scored, and against what. Its functions throw Error if a case cannot be scored, since a mean over those that
/// happened to open would flatter.
struct Scoring {
    /// Of the dataset's labelled cases. With no `names`, its regions if it has any, or else its labels.
    Scoring(io::Dataset labelled, const std::vector<std::string>& names);

    /// An empty path is the starter model.
    [[nodiscard]] Results ofModel(const std::filesystem::path& model, const std::vector<int>& clicks,
                                  const learn::Device& device, const learn::WindowSettings& windows) const;
    /// With `onlyPredicted`, a case that has no prediction is passed over.
    [[nodiscard]] Results ofPredictions(const std::filesystem::path& folder, bool onlyPredicted) const;

    io::Dataset dataset;
    std::vector<Structure> structures;
    double toleranceMm = usualToleranceMm;
    bool takesPictures = false;
};

}  // namespace limn::app
