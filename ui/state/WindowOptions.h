#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/Progress.h"
#include "engine/core/archive/ArchiveServices.h"
#include "engine/core/engine/Services.h"
#include "engine/core/runs/CaseFiles.h"
#include "engine/core/study/Series.h"

namespace limn::ui {

/// Where the networks run.
struct DeviceDescription {
    std::string name = "CPU";
    std::string reason{};  ///< Why a GPU is not in use.
    int cudaIndex = -1;    ///< -1 is the CPU.
};

/// Makes what is missing of the demo study, and returns its folder.
using MakeDemo = std::function<std::filesystem::path(const Progress&)>;

struct WindowOptions {
    Services services{};
    std::filesystem::path open{};  ///< A study's folder, one volume, or nothing.
    bool startLearning = false;    ///< As soon as the study is open.
    bool opensDemo = false;
    MakeDemo makeDemo{};
    DeviceDescription device{};
    std::filesystem::path
        preferencesFolder{};          ///< For keys, presets and recent studies. runWindow gives the usual one.
    std::filesystem::path program{};  ///< `limn` itself, which carries out the runs.
    std::function<CaseFiles(const std::filesystem::path& dataset, const std::string& id)> findCase{};
    ScanSeries scanSeries{};
    ArchiveServices archives{};
    std::vector<std::string> volumeEndings{};  ///< Of the files that `services` reads, DICOM aside.
};

}  // namespace limn::ui
