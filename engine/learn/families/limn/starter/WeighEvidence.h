#pragma once

#include <vector>

#include "engine/learn/families/limn/starter/Query.h"
#include "engine/learn/runtime/data/SamplingGrid.h"

namespace limn::learn {

/// Joins the starter's margin for the label with what a click's place says of the error that it mends, and with a
/// study model's log odds if the query has them.
/// `labelled` is 1 where the mask has the label now.
void weighEvidence(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled,
                   std::vector<float>& margin);

}  // namespace limn::learn
