#pragma once

#include "engine/learn/runtime/inference/Predictor.h"

namespace limn::learn {

/// How unsure a model is of a scan: 1 less the Dice that it expects of its own proposal. Throws ForeignScan.
[[nodiscard]] double uncertaintyOf(Predictor& predictor, const Image& scan);

}  // namespace limn::learn
