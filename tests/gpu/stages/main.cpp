// Usage: limn-gpu-stage STAGE SETTINGS, where SETTINGS is a JSON object. tests/gpu/prove and train run it.
#include <iostream>
#include <map>

#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/StandInGpu.h"

namespace limn::learn {

void print(const Json& figures) { std::cout << figures.dump() << '\n' << std::flush; }

double secondsOf(const std::function<void()>& work) {
    const auto began = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

namespace {

void runStage(const std::string& name, const Json& settings) {
    const std::map<std::string, void (*)(const Device&, const Json&)> stages{
        {"train", trainStage}, {"click", clickStage}, {"deepedit", deepEditStage}, {"share", shareStage},
        {"full", fullStage},   {"rank", rankStage},   {"starter", starterStage},   {"nnunet", nnUnetStage}};
    std::optional<StandInGpu> standIn;
    if (settings.at("rehearse")) standIn.emplace(600'000'000, Precision::BFloat16);
    stages.at(name)(chooseDevice(settings.value("device", "cuda"), usableCores()), settings);
}

}  // namespace
}  // namespace limn::learn

int main(int count, char** arguments) {
    if (count != 3) return 2;
    try {
        limn::learn::runStage(arguments[1], limn::Json::parse(arguments[2]));
        return 0;
    } catch (const std::exception& failure) {
        std::cerr << failure.what() << '\n';
        return 1;
    }
}
