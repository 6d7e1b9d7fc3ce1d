#pragma once

#include "engine/core/json/Json.h"
#include "engine/core/readers/Agreement.h"

// The agreement between readers, as docs/clinicians/readers.md describes it.
namespace limn::app {

[[nodiscard]] Json jsonOfAgreement(const std::vector<PairScore>& pairs);
[[nodiscard]] std::string csvOfAgreement(const std::vector<PairScore>& pairs);
[[nodiscard]] std::string textOfAgreement(const std::vector<PairScore>& pairs);

}  // namespace limn::app
