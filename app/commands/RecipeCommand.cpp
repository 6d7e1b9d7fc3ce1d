#include <format>
#include <iostream>
#include <ranges>

#include "app/commands/Commands.h"
#include "engine/core/json/Json.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

int printRecipe(const std::string& name) {
    if (!name.empty()) {
        std::cout << learn::allParts().builtIn.at(name);
        return 0;
    }
    for (const auto& [known, text] : learn::allParts().builtIn)
        std::cout << std::format("{:<15}{}\n", known, parseJson(text).value("about", ""));
    return 0;
}

}  // namespace

CommandSpec recipeCommand() {
    const auto name = std::make_shared<std::string>();
    const auto names = std::views::keys(learn::allParts().builtIn);
    return {.name = "recipe",
            .summary = "List the training recipes, or print one to copy and edit",
            .example = "limn recipe brats > mine.json",
            .options = {{.name = "NAME",
                         .target = name.get(),
                         .help = "The one to print",
                         .choices = {names.begin(), names.end()}}},
            .run = [name] { return printRecipe(*name); }};
}

}  // namespace limn::app
