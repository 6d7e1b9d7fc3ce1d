#include "engine/core/runs/EpochLog.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/core/training/TrainingJson.h"

namespace limn {
namespace {

std::optional<EpochReport> parseEpoch(const std::string& line) try {
    return unpackEpoch(nlohmann::ordered_json::parse(line));
} catch (const nlohmann::json::exception&) {
    return std::nullopt;
}

}  // namespace

EpochLog::EpochLog(std::filesystem::path file) : file_(std::move(file)) { catchUp(); }

bool EpochLog::catchUp() {
    const std::size_t before = read_;
    std::ifstream lines(file_);
    if (read_ > 0) lines.seekg(static_cast<std::streamoff>(read_));
    for (std::string line; std::getline(lines, line) && !lines.eof(); read_ += line.size() + 1) {
        std::optional<EpochReport> report = parseEpoch(line);
        if (!report) continue;
        while (!epochs_.empty() && epochs_.back().epoch >= report->epoch) epochs_.pop_back();
        epochs_.push_back(std::move(*report));
    }
    return read_ != before;
}

}  // namespace limn
