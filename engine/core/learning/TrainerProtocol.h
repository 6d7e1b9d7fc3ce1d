#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/core/training/StallMonitor.h"
#include "engine/core/training/Versions.h"

// What the engine and its trainer process say to each other: one JSON object a line, over the trainer's standard
// input and output. The trainer ends when its input closes.
namespace limn {

/// A first order. Any later one is a case that was submitted, or submitted again.
struct StartTraining {
    LabelScheme labels;
    std::vector<TrainingCase> cases;
    std::filesystem::path versionFolder;
    int firstVersion = 1;
    std::filesystem::path startFrom{};       ///< The model to carry on from where there is no checkpoint.
    std::vector<ModelVersion> promoted{};    ///< Oldest first.
    int memoryRetries = 0;                   ///< How often it has run out of memory.
    bool avoidsGpu = false;                  ///< It has failed too often, so this time it is to use the CPU.
    std::vector<TrainingCase> unlabelled{};  ///< For the teacher to label, if the study has one.
};
/// The other first order, and then the only one: to say how unsure a model is of each case.
struct RankCases {
    std::filesystem::path model;
    std::vector<TrainingCase> cases;
};
using TrainerOrder = std::variant<StartTraining, RankCases, TrainingCase>;

[[nodiscard]] inline std::filesystem::path versionFileIn(const std::filesystem::path& versionFolder, int id) {
    return versionFolder / ("v" + std::to_string(id) + ".safetensors");
}
[[nodiscard]] inline std::filesystem::path checkpointIn(const std::filesystem::path& versionFolder) {
    return versionFolder / "learning.checkpoint";
}
[[nodiscard]] inline std::filesystem::path teacherIn(const std::filesystem::path& versionFolder) {
    return versionFolder / "teacher.safetensors";
}

/// The live version's scores, when the held-out cases are no longer those that it was last scored on.
struct VersionRescored {
    int id = 0;
    Scorecard scores{};
};
/// A sentence or two on the spacing, the patch and the network, and why they were chosen.
struct TrainerPlan {
    std::string description;
};
struct CaseRanked {
    std::string id;
    double uncertainty = 0;
};
/// Something the user should know, such as a case that was left out.
struct TrainerWarning {
    std::string message;
};
/// Last words: it has stopped improving, or has ranked every case.
struct TrainerDone {
    std::size_t orders = 0;  ///< That it has carried out. Any more were still on their way.
};
/// Last words too.
struct TrainerFailure {
    enum class Cause : std::uint8_t { Input, Memory, Fault };  ///< Only with the first is there no use in trying again.

    std::string message;
    Cause cause = Cause::Input;
};
using TrainerNews = std::variant<EpochReport, ModelVersion, CaseRanked, Heartbeat, TrainerWarning, TrainerDone,
                                 TrainerFailure, VersionRescored, TrainerPlan>;

/// One line, without its line break.
[[nodiscard]] std::string encodeOrder(const TrainerOrder& order);
[[nodiscard]] std::string encodeNews(const TrainerNews& news);
/// Throw Error on a line that is not part of the protocol.
[[nodiscard]] TrainerOrder decodeOrder(std::string_view line);
[[nodiscard]] TrainerNews decodeNews(std::string_view line);

}  // namespace limn
