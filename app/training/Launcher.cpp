#include "app/training/Launcher.h"

#include <cmath>
#include <format>
#include <regex>

#include "app/cli/CommandSpec.h"
#include "engine/core/Text.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/platform/Process.h"

namespace limn::app {
namespace {

int numberInVariable(const char* name, int low, int high, std::optional<int> otherwise = std::nullopt) {
    const std::string text = environmentVariable(name);
    if (text.empty() && otherwise) return *otherwise;
    const double number = numberIn(text).value_or(-1);
    if (!(number >= low && number <= high) || number != std::floor(number))
        throw UsageError(std::format("The variable {} is \"{}\", and must be from {} to {}.", name, text, low, high));
    return static_cast<int>(number);
}

bool isSet(const char* name) { return !environmentVariable(name).empty(); }

learn::Membership placeUnderTorchrun() {
    learn::Membership m;
    m.size = numberInVariable("WORLD_SIZE", 1, 4096);
    m.rank = numberInVariable("RANK", 0, m.size - 1);
    m.localRank = numberInVariable("LOCAL_RANK", 0, m.size - 1, 0);
    m.localSize = numberInVariable("LOCAL_WORLD_SIZE", 1, m.size, 1);
    m.host = environmentVariable("MASTER_ADDR");
    m.port = numberInVariable("MASTER_PORT", 1, 65535);
    m.launcherHostsStore = environmentVariable("TORCHELASTIC_USE_AGENT_STORE") == "True";
    m.attempt = environmentVariable("TORCHELASTIC_RESTART_COUNT");
    return m;
}

/// The tasks of the step that this process is one of. A batch script has the job's variables too, and is only one
/// process.
int tasksOfSlurmStep() {
    if (isSet("RANK") || !isSet("SLURM_PROCID")) return 1;
    if (isSet("SLURM_STEP_NUM_TASKS")) return numberInVariable("SLURM_STEP_NUM_TASKS", 1, 4096);
    return isSet("MASTER_ADDR") && environmentVariable("ENVIRONMENT") != "BATCH"
               ? numberInVariable("SLURM_NTASKS", 1, 4096, 1)
               : 1;
}

/// From a list such as "4(x2),3".
int tasksOnNode(const std::string& counts, int node, int otherwise) {
    static const std::regex entry(R"((\d{1,4})(?:\(x(\d{1,6})\))?)");
    for (std::sregex_iterator found(counts.begin(), counts.end(), entry), end; found != end; ++found) {
        node -= (*found)[2].matched ? std::stoi((*found)[2]) : 1;
        if (node < 0) return std::max(1, std::stoi((*found)[1]));
    }
    return otherwise;
}

/// From a list such as "gpu[07-09,12],big1".
std::string firstNodeOf(const std::string& nodes) {
    const std::string firsts = std::regex_replace(nodes, std::regex(R"(\[(\d+)[^\]]*\])"), "$1");
    return firsts.substr(0, firsts.find(','));
}

learn::Membership placeUnderSrun() {
    learn::Membership m;
    m.size = tasksOfSlurmStep();
    m.rank = numberInVariable("SLURM_PROCID", 0, m.size - 1);
    m.localRank = numberInVariable("SLURM_LOCALID", 0, m.size - 1, m.rank);
    m.localSize = tasksOnNode(environmentVariable("SLURM_STEP_TASKS_PER_NODE"),
                              numberInVariable("SLURM_NODEID", 0, 4096, 0), m.size);
    if (m.localSize < m.size) m.host = firstNodeOf(environmentVariable("SLURM_STEP_NODELIST"));
    if (isSet("MASTER_ADDR")) m.host = environmentVariable("MASTER_ADDR");
    // Steps that share a node get different ports, below those that the system hands out.
    const double step = 16 * numberIn(environmentVariable("SLURM_JOB_ID")).value_or(0) +
                        numberIn(environmentVariable("SLURM_STEP_ID")).value_or(0);
    m.port = numberInVariable("MASTER_PORT", 1, 65535, 15000 + static_cast<int>(std::fmod(std::abs(step), 15000)));
    m.attempt = environmentVariable("SLURM_RESTART_COUNT");
    return m;
}

}  // namespace

std::optional<learn::Membership> placeGivenByLauncher() {
    if (isSet("RANK") && isSet("MASTER_ADDR")) return placeUnderTorchrun();
    return tasksOfSlurmStep() > 1 ? std::optional(placeUnderSrun()) : std::nullopt;
}

bool hasOwnCores() {
    return tasksOfSlurmStep() > 1 && usableCores() <= numberInVariable("SLURM_CPUS_PER_TASK", 1, 4096, 0);
}

bool hasOwnGpu() {
    return tasksOfSlurmStep() > 1 && isSet("CUDA_VISIBLE_DEVICES") &&
           environmentVariable("CUDA_VISIBLE_DEVICES").find(',') == std::string::npos;
}

}  // namespace limn::app
