#pragma once

#include "app/evaluation/Results.h"
#include "engine/core/json/Json.h"

namespace limn::app {

/// Its first row has the headings. The second column is text, and the others are figures.
using TextTable = std::vector<std::vector<std::string>>;

/// The means. With `intervals`, each is followed by its own, and otherwise only Dice has one.
[[nodiscard]] TextTable summaryOf(const Results& results, bool intervals);
[[nodiscard]] TextTable tableOf(const std::vector<Difference>& differences);
[[nodiscard]] std::string asText(const TextTable& table);

/// docs/researchers/evaluating.md describes these two.
[[nodiscard]] Json asJson(const Results& results, const std::vector<Difference>& differences);
[[nodiscard]] std::string asCsv(const Results& results);

}  // namespace limn::app
