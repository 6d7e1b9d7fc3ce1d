#include "engine/core/platform/ClaimRegistry.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <format>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

#include "engine/core/platform/Process.h"
#include "engine/core/platform/Sleep.h"

namespace limn {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view suffix = ".claim";

std::string encode(const ResourceClaim& claim) {
    std::ostringstream text;
    text << claim.wanted << ' ' << claim.running << ' ' << claim.background << ' ' << claim.quota << ' '
         << std::quoted(claim.cgroup) << ' ' << std::quoted(claim.gpu);
    for (const int cpu : claim.cpus) text << ' ' << cpu;
    return text.str() + " end\n";
}

std::optional<ResourceClaim> decode(const fs::path& file) {
    ResourceClaim claim{.id = file.stem()};
    std::ifstream text(file);
    text >> claim.wanted >> claim.running >> claim.background >> claim.quota >> std::quoted(claim.cgroup) >>
        std::quoted(claim.gpu);
    for (int cpu = 0; text >> cpu;) claim.cpus.push_back(cpu);
    return claim.cpus.empty() ? std::nullopt : std::optional(claim);
}

bool isHeld(const fs::path& file) {
    const Descriptor probe = Descriptor::toRead(file);
    return probe && probe.tryLock(FileLock::Shared) != LockOutcome::Taken;
}

/// In a folder that is open to all, such as /tmp, somebody else may have made it first.
bool makeOwnFolder(const fs::path& folder) {
    mkdir(folder.c_str(), 0700);
    struct stat status{};
    return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

}  // namespace

fs::path runtimeFolder() {
    const std::string chosen = environmentVariable("LIMN_RUNTIME_DIR");
    return !chosen.empty() ? chosen : std::format("/tmp/limn-{}", geteuid());
}

ClaimRegistry::ClaimRegistry(fs::path folder)
    : folder_(std::move(folder)),
      id_(std::format("{:020}-{}", std::chrono::steady_clock::now().time_since_epoch().count(), getpid())) {
    if (!makeOwnFolder(folder_)) folder_.clear();
}

ClaimRegistry::~ClaimRegistry() {
    if (!file_) return;
    heartbeat_ = {};
    unlink((folder_ / id_).concat(suffix).c_str());
}

// It takes its name only once it is locked, since others clear away the claims that are not.
void ClaimRegistry::create() {
    const fs::path draft = folder_ / id_;
    file_ = Descriptor(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file_) return;
    if (file_.tryLock(FileLock::Exclusive) != LockOutcome::Taken ||
        rename(draft.c_str(), fs::path(draft).concat(suffix).c_str()) != 0) {
        unlink(draft.c_str());
        file_ = Descriptor();
        return;
    }
    heartbeat_ = std::jthread([file = file_.number()](const std::stop_token& stop) {
        while (sleepFor(400ms, stop)) futimens(file, nullptr);
    });
}

void ClaimRegistry::post(const ResourceClaim& claim) {
    if (!file_ && !folder_.empty()) create();
    if (!file_) return;
    // Never emptied, so that a reader always finds a claim. What is left of a longer one lies beyond the word "end".
    const std::string text = encode(claim);
    [[maybe_unused]] const auto written = pwrite(file_.number(), text.data(), text.size(), 0);
}

std::vector<ResourceClaim> ClaimRegistry::others() const {
    std::vector<ResourceClaim> claims;
    std::error_code failure, ignored;
    for (fs::directory_iterator entry(folder_, failure), end; entry != end; entry.increment(failure)) {
        const fs::path& file = entry->path();
        if (file.extension() != suffix || file.stem() == id_) continue;
        if (!isHeld(file)) {
            fs::remove(file, ignored);
        } else if (std::optional<ResourceClaim> claim = decode(file)) {
            if (fs::last_write_time(file, ignored) < fs::file_time_type::clock::now() - longestSilence)
                claim->wanted = claim->running = 0;
            claims.push_back(std::move(*claim));
        }
    }
    return claims;
}

void ClaimRegistry::exclusively(const std::function<void()>& work) const {
    const Descriptor lock = Descriptor::toRead(folder_);
    // The holder may have been suspended.
    for (int attempt = 0; lock && attempt < 100 && lock.tryLock(FileLock::Exclusive) != LockOutcome::Taken; ++attempt)
        std::this_thread::sleep_for(10ms);
    work();
}

}  // namespace limn
