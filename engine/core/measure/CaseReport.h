#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/edit/LayeredMask.h"
#include "engine/core/measure/Measuring.h"
#include "engine/core/pet/FusedImage.h"
#include "engine/core/study/CaseNotes.h"

namespace limn {

/// All that a report says of a case. It refers to the case.
struct CaseReport {
    std::string caseId, author;
    std::shared_ptr<const Image> image;
    const std::filesystem::path& imageFile;
    const std::optional<FusedImage>& fused;
    const LayeredMask& mask;
    const LabelScheme& labels;
    const Markups& markups;
    int channel = 0;
    std::vector<LabelMeasures> measures{}, fusedMeasures{};  ///< Of the same labels, if there is a fused image.
    std::vector<LabelValue> outOfDate{};
};

}  // namespace limn
