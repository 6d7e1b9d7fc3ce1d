#include "engine/core/platform/Process.h"

#include <dlfcn.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>

namespace limn {
namespace {

using Clock = std::chrono::steady_clock;

Clock::duration loadingTime() {
    std::string status;
    std::getline(std::ifstream("/proc/self/stat"), status, '\0');
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    std::string skipped;
    for (int field = 3; field < 22; ++field) fields >> skipped;
    double startTicks = 0;
    timespec now{};
    if (!(fields >> startTicks) || clock_gettime(CLOCK_BOOTTIME, &now) != 0) return {};

    const double age = static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9 -
                       startTicks / static_cast<double>(sysconf(_SC_CLK_TCK));
    // An older process was something else before it became this program: a script that ends in `exec limn`.
    if (age < 0 || age > 5) return {};
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(age));
}

}  // namespace

Clock::time_point processStart() {
    static const Clock::time_point start = Clock::now() - loadingTime();
    return start;
}

std::filesystem::path executablePath() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::vector<std::string> processArguments() {
    std::ifstream words("/proc/self/cmdline");
    words.ignore(std::numeric_limits<std::streamsize>::max(), '\0');
    std::vector<std::string> arguments;
    for (std::string word; std::getline(words, word, '\0');) arguments.push_back(word);
    return arguments;
}

int processId() { return ::getpid(); }

std::string thisHost() {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::string accountName() {
    const passwd* account = ::getpwuid(::geteuid());
    return account != nullptr ? account->pw_name : "user " + std::to_string(::geteuid());
}

std::string environmentVariable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool hasDisplay() { return !environmentVariable("DISPLAY").empty() || !environmentVariable("WAYLAND_DISPLAY").empty(); }

std::optional<int> terminalColumns() {
    if (::isatty(STDERR_FILENO) == 0 || environmentVariable("TERM") == "dumb") return std::nullopt;
    winsize size{};
    return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void* loadedFunction(const char* name) { return ::dlsym(RTLD_DEFAULT, name); }

int threadNiceness() { return ::getpriority(PRIO_PROCESS, 0); }

void setThreadNiceness(int niceness) { ::setpriority(PRIO_PROCESS, 0, niceness); }

// std::cerr keeps the stream that it started with.
void sendStderrThroughCerr() {
    cookie_io_functions_t functions{};
    functions.write = [](void* /*cookie*/, const char* text, std::size_t count) {
        std::cerr.write(text, static_cast<std::streamsize>(count));
        return static_cast<ssize_t>(count);
    };
    if (std::FILE* stream = ::fopencookie(nullptr, "w", functions)) {
        std::setvbuf(stream, nullptr, _IONBF, 0);
        stderr = stream;
    }
}

}  // namespace limn
