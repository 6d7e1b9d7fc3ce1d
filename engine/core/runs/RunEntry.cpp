#include "engine/core/runs/RunEntry.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <format>
#include <fstream>
#include <thread>

#include "engine/core/Error.h"
#include "engine/core/json/Json.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

constexpr int formatVersion = 1;

fs::path requestFile(const fs::path& entry, RunRequest request) {
    return entry / (request == RunRequest::Stop ? "stop" : "pause");
}

std::optional<RunInfo> readDescription(const fs::path& entry) try {
    const Json json = Json::parse(std::ifstream(entry / "run.json"));
    if (json.at("version") != formatVersion) return std::nullopt;
    const auto state = std::ranges::find(runStateNames, json.at("state").get<std::string>());
    if (state == runStateNames.end()) return std::nullopt;
    const auto text = [&](const char* key) { return unpackText(json.at(key)); };
    RunInfo run{.entry = entry,
                .dataset = text("dataset"),
                .model = text("model"),
                .directory = text("directory"),
                .device = text("device"),
                .host = text("host"),
                .pid = json.at("pid"),
                .started = json.at("started"),
                .updated = json.at("updated"),
                .state = static_cast<RunState>(state - runStateNames.begin()),
                .progress = json.at("progress"),
                .message = text("message")};
    for (const Json& word : json.at("command")) run.command.push_back(unpackText(word));
    return run;
} catch (const std::exception&) {
    return std::nullopt;
}

// Some file systems have no locks, and some keep them within one machine. There, a long silence is the only sign.
bool hasOwner(const RunInfo& run) {
    const LockOutcome lock = Descriptor::toRead(run.entry / "lock").tryLock(FileLock::Shared);
    if (lock == LockOutcome::HeldByAnother) return true;
    if (lock == LockOutcome::Taken && run.host == thisHost()) return false;
    return secondsSince1970() - run.updated < 9 * runHeartbeatSeconds;
}

}  // namespace

double secondsSince1970() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<RunInfo> readRun(const fs::path& entry) {
    std::optional<RunInfo> run = readDescription(entry);
    if (!run || !run->alive()) return run;
    if (!hasOwner(*run)) {
        const int pid = run->pid;
        run = readDescription(entry);  // It may have ended properly just now, or been resumed.
        if (run && run->alive() && run->pid == pid) run->state = RunState::Killed;
    } else if (isAsked(entry, RunRequest::Stop)) {
        run->state = RunState::Stopping;
    } else if (run->state == RunState::Running && isAsked(entry, RunRequest::Pause)) {
        run->state = RunState::Pausing;
    }
    return run;
}

void writeRun(const RunInfo& run) {
    Json json{{"version", formatVersion},
              {"dataset", packText(run.dataset)},
              {"model", packText(run.model)},
              {"command", Json::array()},
              {"directory", packText(run.directory)},
              {"device", packText(run.device)},
              {"host", packText(run.host)},
              {"pid", run.pid},
              {"started", run.started},
              {"updated", run.updated},
              {"state", nameOf(run.state)},
              {"progress", run.progress},
              {"message", packText(run.message)}};
    for (const std::string& word : run.command) json["command"].push_back(packText(word));
    // Not writeAtomically, which syncs the disk and would bring back an entry that the user has deleted.
    const fs::path temporary = run.entry / "run.json.new";
    std::ofstream file(temporary);
    file << json << '\n';
    file.close();
    std::error_code ignored;
    if (file) fs::rename(temporary, run.entry / "run.json", ignored);
}

std::optional<Descriptor> claimEntry(const fs::path& entry) {
    Descriptor lock = Descriptor::toWrite(entry / "lock", 0600);
    if (!lock) return std::nullopt;
    // Whoever looks at the list holds the lock for a moment.
    for (int attempt = 0; lock.tryLock(FileLock::Exclusive) == LockOutcome::HeldByAnother; ++attempt) {
        if (attempt == 50) return std::nullopt;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    std::error_code ignored;
    for (const RunRequest request : {RunRequest::Pause, RunRequest::Stop})
        fs::remove(requestFile(entry, request), ignored);
    return lock;
}

void ask(const RunInfo& run, RunRequest request) {
    if (!run.alive()) throw Error(std::format("The run {} is not running: it is {}.", run.id(), nameOf(run.state)));
    const fs::path file = requestFile(run.entry, request);
    std::error_code failure;
    if (request == RunRequest::Resume)
        fs::remove(file, failure);
    else if (!Descriptor::toWrite(file, 0600))
        failure.assign(errno, std::generic_category());
    if (failure) throw Error(file, "cannot be changed: " + failure.message() + ".");
}

bool isAsked(const fs::path& entry, RunRequest request) {
    std::error_code ignored;
    return fs::exists(requestFile(entry, request), ignored) != (request == RunRequest::Resume);
}

}  // namespace limn
