#pragma once

#include <filesystem>
#include <fstream>
#include <set>

#include "engine/learn/runtime/device/StageClock.h"

namespace limn::app {

/// A training's stages as trace-event JSON, for Perfetto. The file is whole after every epoch.
class TraceFile {
public:
    /// Throws Error if the file cannot be written.
    TraceFile(const std::filesystem::path& file, std::string device);

    /// False once the file cannot be written any more.
    bool add(const std::vector<learn::TraceSpan>& spans);

private:
    std::ofstream out_;
    std::string device_;
    std::set<int> namedLanes_;
};

}  // namespace limn::app
