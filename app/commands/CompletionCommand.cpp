#include <iostream>
#include <memory>

#include "app/cli/Completion.h"
#include "app/commands/Commands.h"

namespace limn::app {

CommandSpec completionCommand() {
    const auto shell = std::make_shared<std::string>();
    return {.name = "completion",
            .summary = "Print the script with which a shell completes these commands",
            .example = "source <(limn completion bash)",
            .options = {{.name = "SHELL",
                         .target = shell.get(),
                         .help = "The shell",
                         .required = true,
                         .choices = {"bash", "zsh"}}},
            .run = [shell] {
                std::cout << (*shell == "bash" ? bashCompletion : zshCompletion)(allCommands());
                return 0;
            }};
}

}  // namespace limn::app
