#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

// How a command describes itself. Only CommandLine.cpp sees the parser, which is slow to compile.
namespace limn::app {

/// The command line is wrong: exit status 2. Any other exception gives status 1.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Both ends are allowed.
struct Range {
    double min = 0;
    double max = std::numeric_limits<double>::max();
};

struct Option {
    /// A bool is a flag, and a vector takes a list with commas, but one of paths takes the option several times. What
    /// it holds beforehand is the default.
    using Target = std::variant<bool*, std::string*, std::filesystem::path*, int*, std::optional<std::uint64_t>*,
                                double*, std::optional<int>*, std::optional<double>*, std::vector<int>*,
                                std::vector<double>*, std::vector<std::string>*, std::vector<std::filesystem::path>*>;

    std::string name;  ///< "--out", or "DATASET" for a positional argument.
    Target target;
    std::string help;
    std::string valueName{};  ///< Stands for the value in the help: "MODEL".
    bool required = false;
    std::optional<Range> range{};        ///< For numbers, and each number of a list.
    std::vector<std::string> choices{};  ///< If any, the only values allowed.
    std::string excludes{};              ///< An earlier option that cannot be given with this one.
};

/// `--device` and `--threads`. Wiring.h turns them into a device.
struct ComputeOptions {
    std::string device = "auto";
    std::optional<int> threads{};  ///< If not given, the usable cores.
};

struct CommandSpec {
    std::string name;
    std::string summary;
    std::string example{};
    std::vector<Option> options{};
    ComputeOptions* compute = nullptr;  ///< Set by the commands that compute.
    /// Returns the exit status. It keeps the options' targets alive, by holding a shared pointer to them.
    std::function<int()> run{};
    std::vector<CommandSpec> subcommands{};  ///< In place of `run`.
    bool hidden = false;
    bool isDefault = false;  ///< Runs when no command is named.
};

}  // namespace limn::app
