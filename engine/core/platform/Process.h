#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// What this process knows about itself and its surroundings.
namespace limn {

/// When the command was started, which is before its libraries were loaded. `--seconds` counts from here.
[[nodiscard]] std::chrono::steady_clock::time_point processStart();
[[nodiscard]] std::filesystem::path executablePath();
/// Those after the program's name.
[[nodiscard]] std::vector<std::string> processArguments();
[[nodiscard]] int processId();
[[nodiscard]] std::string thisHost();
/// The user's login name, or else a name made of the account's number.
[[nodiscard]] std::string accountName();
/// Empty if it is not set.
[[nodiscard]] std::string environmentVariable(const char* name);
/// Whether an X11 or Wayland display is named in the environment.
[[nodiscard]] bool hasDisplay();
/// The width of the terminal that standard error goes to. Nothing if there is none that can draw over a line.
[[nodiscard]] std::optional<int> terminalColumns();
/// A function of any library that is loaded, or null.
[[nodiscard]] void* loadedFunction(const char* name);

// A thread's priority is its own, and passes to the threads and programs that it starts. It counts as `nice` does.

inline constexpr int lowestPriority = 19;

[[nodiscard]] int threadNiceness();
/// Without privileges it can only be raised. Safe between fork and exec.
void setThreadNiceness(int niceness);

/// From now on, what C libraries print to `stderr` goes through std::cerr. Call it before any thread starts.
void sendStderrThroughCerr();

}  // namespace limn
