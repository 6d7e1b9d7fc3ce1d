#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/CommandSpec.h"
#include "engine/learn/training/recipe/Recipe.h"

namespace limn::app::recipe_command {
namespace {

int print(const std::string& name) {
    if (!name.empty()) {
        std::cout << *learn::builtInRecipeText(name);
        return 0;
    }
    for (const std::string& known : learn::builtInRecipeNames())
        std::cout << std::format("{:<10}{}\n", known,
                                 nlohmann::json::parse(*learn::builtInRecipeText(known)).value("about", ""));
    return 0;
}

CommandSpec describe() {
    const auto name = std::make_shared<std::string>();
    return {.name = "recipe",
            .summary = "List the training recipes, or print one to copy and edit",
            .example = "limn recipe brats > mine.json",
            .options = {{.name = "NAME",
                         .target = name.get(),
                         .help = "The one to print",
                         .choices = learn::builtInRecipeNames()}},
            .run = [name] { return print(*name); }};
}

const Registration registration(describe);

}  // namespace
}  // namespace limn::app::recipe_command
