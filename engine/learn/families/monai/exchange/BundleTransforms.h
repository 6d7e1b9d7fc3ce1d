#pragma once

#include "engine/learn/families/monai/exchange/BundleConfig.h"
#include "engine/learn/families/monai/exchange/BundleSettings.h"

namespace limn::learn {

/// Makes the settings do what each transform before and after the network does, unless what is `given` takes its place.
/// Throws Error, naming the transform but not the file, if they cannot.
void readTransforms(const BundleConfig& config, const ImportSettings& given, BundleSettings& settings,
                    std::vector<std::string>& notes);

}  // namespace limn::learn
