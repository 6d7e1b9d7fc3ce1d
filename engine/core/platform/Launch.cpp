#include "engine/core/platform/Launch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "engine/core/Error.h"
#include "engine/core/platform/ChildProcess.h"
#include "engine/core/platform/Process.h"

namespace limn {
namespace {

// Says that standard input is a socket, which gets a byte as the release, and closes when the launcher goes.
constexpr const char* tetherVariable = "LIMN_TETHERED";

/// Returns an error number, or 0.
int spawn(int& pid, std::vector<std::string>& command, const std::filesystem::path& directory, int input, int errors) {
    std::vector<std::string> variables{tetherVariable + std::string("=1")};
    for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!directory.empty()) posix_spawn_file_actions_addchdir_np(&files, directory.c_str());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    // Out of reach of the terminal's Ctrl+C. A session of its own would get a full share of the CPU, however nice.
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int cause = 0;
    std::jthread([&] {  // A thread's priority is its own, and passes to what it starts.
        setThreadNiceness(lowestPriority);
        cause = posix_spawn(&pid, command.front().c_str(), &files, &attributes, pointersTo(command).data(),
                            pointersTo(variables).data());
    })
        .join();
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

}  // namespace

// Its messages go to memory. A pipe would end it by SIGPIPE once nobody read them.
Launch::Launch(const std::filesystem::path& program, std::vector<std::string> arguments,
               const std::filesystem::path& directory)
    : errors_(memfd_create("limn-messages", MFD_CLOEXEC)) {
    auto [ours, theirs] = Descriptor::socketPair();
    int cause = errors_ && ours ? 0 : errno;
    tether_ = std::move(ours);
    arguments.insert(arguments.begin(), program);
    if (cause == 0) cause = spawn(pid_, arguments, directory, theirs.number(), errors_.number());
    if (cause != 0)
        throw Error(program, "could not be started" + (directory.empty() ? "" : " in " + directory.string()) + ": " +
                                 std::generic_category().message(cause) + ".");
}

bool Launch::ended() {
    reap(WNOHANG);
    return ended_;
}

void Launch::release() const { send(tether_.number(), "r", 1, MSG_NOSIGNAL | MSG_DONTWAIT); }

void Launch::kill() {
    if (!ended_) ::kill(pid_, SIGKILL);
    reap(0);
}

void Launch::reap(int options) {
    int status = 0;
    if (ended_ || waitpid(pid_, &status, options) == 0) return;
    ended_ = true;
    if (status == 0) return;
    const ChildProcess::Ending ending{WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    failure_ = lastError();
    if (failure_->empty()) failure_ = "It " + ending.description() + ".";
}

std::string Launch::lastError() const {
    constexpr off_t longest = 4096;
    constexpr std::string_view mark = "\nlimn: ";
    std::string text(longest, '\0');
    const off_t from = std::max<off_t>(0, lseek(errors_.number(), 0, SEEK_END) - longest);
    text.resize(std::max<ssize_t>(0, pread(errors_.number(), text.data(), text.size(), from)));
    text.insert(0, "\n");
    if (text.ends_with('\n')) text.pop_back();
    const std::size_t start = text.rfind(mark);
    return start == std::string::npos ? "" : text.substr(start + mark.size());
}

Tether::Tether() : tied_(std::getenv(tetherVariable) != nullptr) {}

bool Tether::broken() {
    if (!tied_) return false;
    char release = 0;
    const ssize_t count = recv(STDIN_FILENO, &release, 1, MSG_DONTWAIT);
    tied_ = count <= 0;
    return count == 0;
}

}  // namespace limn
