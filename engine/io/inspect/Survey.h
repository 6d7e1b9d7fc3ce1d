#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/io/dataset/Dataset.h"

namespace limn::io {

struct CaseSurvey {
    DatasetCase item;
    std::optional<Image> image{};                ///< Without its voxels. Nothing if it cannot be read.
    std::map<LabelValue, std::size_t> voxels{};  ///< For each of the dataset's values that occurs.
    std::vector<std::string> faults{};
};

struct Survey {
    std::vector<CaseSurvey> cases;
    std::vector<std::string> faults;  ///< The listing's, and then every case's.
};

/// Reads every image and label, one case at a time. A fault is noted, and the rest go on.
[[nodiscard]] Survey surveyDataset(const Dataset& dataset, const std::function<void(double)>& progress);

}  // namespace limn::io
