// `limn train`, with a part of its work slowed down. SLOW_DOWN names the part, and the milliseconds for each time:
// load=200 for a case or a box that is read, augment=20 for a patch, or clicks=20 for a sample.
#include <iostream>
#include <mutex>
#include <thread>

#include "app/cli/CommandLine.h"
#include "app/commands/TrainCommand.h"
#include "engine/core/platform/Process.h"

int main(int argc, char** argv) try {
    using namespace limn;
    std::ignore = processStart();
    const std::string setting = environmentVariable("SLOW_DOWN"), part = setting.substr(0, setting.find('='));
    const std::chrono::milliseconds delay(std::stoi(setting.substr(part.size() + 1)));
    std::once_flag announced;
    const auto before = [&](std::string_view work) {
        const bool reads = work == Work::readingCases || work == Work::readingBoxes;
        if (part == "load" ? !reads : work != (part == "augment" ? Work::resampling : Work::stamping)) return;
        std::call_once(announced, [] { std::cerr << "Slowed down.\n"; });
        std::this_thread::sleep_for(delay);
    };
    const learn::Watchers watchers{
        [&](Stage /*stage*/, std::string_view work, const auto& /*caseId*/) { before(work); },
        [&] { before(Work::readingBoxes); }};
    return app::runCommandLine({argv + 1, argv + argc}, {app::trainCommand(watchers)}, "");
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
