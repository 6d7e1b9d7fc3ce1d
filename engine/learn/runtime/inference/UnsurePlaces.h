#pragma once

#include "engine/core/segmenter/Evidence.h"
#include "engine/learn/runtime/inference/Proposal.h"

namespace limn::learn {

/// Where the expected error of a proposal is densest, and the pieces that it left out. Labels are classes.
[[nodiscard]] std::vector<UnsurePlace> unsurePlacesOf(const Proposal& proposal, const Plan& plan, const Grid& scan);

}  // namespace limn::learn
