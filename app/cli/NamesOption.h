#pragma once

#include <string>

#include "app/cli/CommandSpec.h"
#include "engine/core/study/Series.h"

namespace limn::app {

[[nodiscard]] inline Option namesOption(std::string& names) {
    return {.name = "--names",
            .target = &names,
            .help = "Whether the cases' names show the patient and the date (default pseudonymous)",
            .choices = {"pseudonymous", "real"}};
}

[[nodiscard]] inline CaseNames caseNamesOf(const std::string& names) {
    return names == "real" ? CaseNames::Real : CaseNames::Pseudonymous;
}

}  // namespace limn::app
