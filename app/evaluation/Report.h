#pragma once

#include "app/evaluation/Scoring.h"

namespace limn::app {

/// One page that needs no other file. `rival` may be null. `facts` say what is needed to repeat the run.
[[nodiscard]] std::string htmlReport(const Scoring& scoring, const Results& results, const Results* rival,
                                     const std::vector<Difference>& differences,
                                     const std::vector<std::pair<std::string, std::string>>& facts);

}  // namespace limn::app
