#pragma once

#include <vector>

#include "app/cli/CommandSpec.h"
#include "app/commands/TrainCommand.h"

namespace limn::app {

[[nodiscard]] CommandSpec agreementCommand();
[[nodiscard]] CommandSpec completionCommand();
[[nodiscard]] CommandSpec convertCommand();
[[nodiscard]] CommandSpec demoCommand();
[[nodiscard]] CommandSpec doctorCommand();
[[nodiscard]] CommandSpec evaluateCommand();
[[nodiscard]] CommandSpec importCommand();
[[nodiscard]] CommandSpec infoCommand();
[[nodiscard]] CommandSpec measureCommand();
[[nodiscard]] CommandSpec modelCommand();
[[nodiscard]] CommandSpec pacsCommand();
[[nodiscard]] CommandSpec recipeCommand();
[[nodiscard]] CommandSpec registerCommand();
[[nodiscard]] CommandSpec runsCommand();
[[nodiscard]] CommandSpec scriptCommand();
[[nodiscard]] CommandSpec segmentCommand();
[[nodiscard]] CommandSpec trainerCommand();
[[nodiscard]] CommandSpec windowCommand();

/// In the order of the help.
[[nodiscard]] inline std::vector<CommandSpec> allCommands() {
    return {agreementCommand(), completionCommand(), convertCommand(), demoCommand(),     doctorCommand(),
            evaluateCommand(),  importCommand(),     infoCommand(),    measureCommand(),  modelCommand(),
            windowCommand(),    pacsCommand(),       recipeCommand(),  registerCommand(), runsCommand(),
            scriptCommand(),    segmentCommand(),    trainCommand(),   trainerCommand()};
}

}  // namespace limn::app
