#include <sqlite3.h>

#include <format>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>

#include "app/commands/Commands.h"
#include "app/wiring/Wiring.h"
#include "engine/core/Error.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Nvml.h"
#include "engine/core/platform/Process.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/device/Runtime.h"

namespace limn::app {
namespace {

using Json = nlohmann::ordered_json;

struct DoctorArguments {
    bool json = false;
    ComputeOptions compute;
};

Json describeGpus(const Nvml& nvml) {
    Json gpus = Json::array();
    for (const GpuSample& gpu : nvml.sample()) {
        gpus.push_back({{"name", gpu.name},
                        {"memory_bytes", gpu.memoryTotalBytes},
                        {"used_memory_bytes", gpu.memoryUsedBytes},
                        {"lost", gpu.lost},
                        {"uuid", gpu.uuid.empty() ? Json() : Json(gpu.uuid)},
                        {"cuda_index", gpu.cudaIndex},
                        {"utilisation", gpu.utilisation},
                        {"power_watts", gpu.powerWatts},
                        {"temperature_celsius", gpu.temperatureCelsius},
                        {"throttling", gpu.throttling}});
    }
    return gpus;
}

/// What could not be read is null.
Json examine(const learn::Device& device) {
    const Nvml nvml;
    const auto memory = usableMemory();
    const learn::ConvolutionCheck check = learn::checkConvolution(device);
    const learn::ConvolutionSpeed speed = learn::timeConvolution(device);
    return {{"version", LIMN_VERSION},
            {"device", deviceArgument(device)},
            {"device_name", device.name},
            {"device_reason", device.reason},
            {"built_with_cuda", learn::builtWithCuda()},
            {"driver", nvml.driverVersion()},
            {"gpus", describeGpus(nvml)},
            {"why_no_gpu", nvml.whyNoGpu()},
            {"cores", usableCores()},
            {"threads", device.threads},
            {"memory_bytes", memory ? Json(memory->totalBytes) : Json()},
            {"available_memory_bytes", memory ? Json(memory->availableBytes) : Json()},
            {"display", hasDisplay()},
            {"starter_model", exists(starterModelPath()) ? Json(starterModelPath().string()) : Json()},
            {"libraries",
             {{"LibTorch", learn::torchVersion()},
              {"Qt", LIMN_Qt6_VERSION},
              {"VTK", LIMN_VTK_VERSION},
              {"ITK", LIMN_ITK_VERSION},
              {"SQLite", sqlite3_libversion()}}},
            {"convolution",
             {{"passed", check.passed},
              {"precision", check.precision},
              {"gigaflops", speed.gigaflops},
              {"channels", speed.channels},
              {"side", speed.side},
              {"relative_error", check.relativeError}}}};
}

void printForPeople(const Json& report) {
    const auto row = [](std::string_view name, const std::string& text) {
        std::cout << std::format("{:<15}{}\n", name, text);
    };
    const auto text = [](const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
    const auto gib = [](const Json& bytes) {
        return bytes.is_null() ? "unknown" : std::format("{:.1f} GiB", bytes.get<double>() / (1 << 30));
    };

    row("Limn", text(report["version"]) + (report["built_with_cuda"] ? ", built with CUDA" : ", built for the CPU"));
    row("Device", text(report["device_name"]));
    if (!text(report["device_reason"]).empty()) row("", text(report["device_reason"]));
    for (const Json& gpu : report["gpus"]) {
        const std::string memory = gib(gpu["used_memory_bytes"]) + " of " + gib(gpu["memory_bytes"]) + " in use";
        std::string line = text(gpu["name"]) + ", " + (gpu["lost"] ? "lost by its driver" : memory);
        if (gpu["throttling"].is_string() && !text(gpu["throttling"]).empty())
            line += ", throttled (" + text(gpu["throttling"]) + ")";
        row(gpu["cuda_index"].is_null() ? "GPU" : "GPU cuda:" + text(gpu["cuda_index"]), line);
    }
    if (report["gpus"].empty()) row("GPU", text(report["why_no_gpu"]));
    if (!report["driver"].is_null()) row("NVIDIA driver", text(report["driver"]));
    row("Cores", std::format("{} usable; threads: {}", text(report["cores"]), text(report["threads"])));
    row("Memory", gib(report["memory_bytes"]) + " usable, " + gib(report["available_memory_bytes"]) + " available");
    row("Display", report["display"] ? "Found" : "None. Only the window needs one.");
    row("Starter model",
        report["starter_model"].is_null() ? "Missing: " + starterModelPath().string() : text(report["starter_model"]));
    for (const auto& library : report["libraries"].items()) row(library.key(), text(library.value()));

    const Json& check = report["convolution"];
    row("Convolution",
        std::format("{} in {}: {:.0f} GFLOP/s on {} channels of {}^3, relative error {:.1e}",
                    check["passed"] ? "Correct" : "WRONG", text(check["precision"]), check["gigaflops"].get<double>(),
                    text(check["channels"]), text(check["side"]), check["relative_error"].get<double>()));
}

int runDoctor(const DoctorArguments& options) {
    const learn::Device device = chooseDevice(options.compute);
    const Json report = examine(device);
    if (options.json) {
        std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
    } else {
        printForPeople(report);
    }
    if (!report["convolution"]["passed"]) {
        throw Error("a test convolution on " + device.name + " gave the wrong result. Use another --device.");
    }
    return 0;
}

}  // namespace

CommandSpec doctorCommand() {
    const auto options = std::make_shared<DoctorArguments>();
    return {.name = "doctor",
            .summary = "Check this machine with a real convolution",
            .example = "limn doctor --device cuda",
            .options = {{"--json", &options->json, "Print one JSON object"}},
            .compute = &options->compute,
            .run = [options] { return runDoctor(*options); }};
}

}  // namespace limn::app
