#include "app/cli/CommandLine.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <format>
#include <string_view>
#include <type_traits>

#include "app/cli/Terminal.h"
#include "engine/core/Error.h"
#include "engine/core/platform/Permissions.h"

namespace limn::app {
namespace {

template <class T>
constexpr bool isList = std::is_same_v<T, std::vector<int>> || std::is_same_v<T, std::vector<double>> ||
                        std::is_same_v<T, std::vector<std::string>>;
template <class T>
constexpr bool isOptional = requires(T value) { value.has_value(); };

/// Stricter than CLI11's own conversion, which reads 010 as eight and lets "nan" through a range.
template <class Number>
Number parseNumber(std::string_view text, const Option& option) {
    Number value{};
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(std::to_address(text.begin()), end, value);
    const auto number = static_cast<double>(value);
    if (failure != std::errc() || stop != end || !std::isfinite(number)) {
        const char* kind = std::is_integral_v<Number> ? "a whole number" : "a number";
        throw CLI::ValidationError(std::format("{} takes {}, not '{}'", option.name, kind, text));
    }
    if (option.range && number < option.range->min) {
        throw CLI::ValidationError(std::format("{} must be at least {}, not {}", option.name, option.range->min, text));
    }
    if (option.range && number > option.range->max) {
        throw CLI::ValidationError(std::format("{} must be at most {}, not {}", option.name, option.range->max, text));
    }
    return value;
}

template <class T>
T parseValue(const std::string& text, const Option& option) {
    if (text.empty()) throw CLI::ValidationError(option.name + " is empty");
    if constexpr (isList<T>) {
        T items;
        for (std::size_t begin = 0; begin <= text.size();) {
            const std::size_t end = std::min(text.find(',', begin), text.size());
            items.push_back(parseValue<typename T::value_type>(text.substr(begin, end - begin), option));
            begin = end + 1;
        }
        return items;
    } else if constexpr (isOptional<T>) {
        return parseNumber<typename T::value_type>(text, option);
    } else if constexpr (std::is_arithmetic_v<T>) {
        return parseNumber<T>(text, option);
    } else {
        return text;
    }
}

template <class T>
std::string shown(const T& value) {
    if constexpr (isList<T>) {
        return CLI::detail::join(value, ",");
    } else if constexpr (isOptional<T>) {
        return value ? shown(*value) : "";
    } else if constexpr (std::is_arithmetic_v<T>) {
        return std::format("{}", value);
    } else {
        return value;
    }
}

void addOption(CLI::App& parser, const Option& option) {
    CLI::Option* added = std::visit(
        [&]<class T>(T* target) {
            if constexpr (std::is_same_v<T, bool>) {
                return parser.add_flag_callback(option.name, [target] { *target = true; }, option.help);
            } else if constexpr (std::is_same_v<T, std::vector<std::filesystem::path>>) {
                const auto store = [target, option](const CLI::results_t& words) {
                    for (const std::string& word : words)
                        target->push_back(parseValue<std::filesystem::path>(word, option));
                    return true;
                };
                return parser.add_option(option.name, store, option.help)
                    ->type_name(option.valueName)
                    ->allow_extra_args(!option.name.starts_with('-'))
                    ->take_all();
            } else {
                const auto store = [target, option](const CLI::results_t& words) {
                    *target = parseValue<T>(words.back(), option);
                    return true;
                };
                const char* kind = std::is_arithmetic_v<T> || isOptional<T> ? "N" : "VALUE";
                return parser.add_option(option.name, store, option.help)
                    ->type_name(option.valueName.empty() && option.name.starts_with('-') ? kind : option.valueName)
                    ->default_str(shown(*target));
            }
        },
        option.target);
    added->required(option.required);
    if (!option.excludes.empty()) added->excludes(option.excludes);
    if (option.choices.empty()) return;
    added->type_name(CLI::detail::join(option.choices, "|"))
        ->check([choices = option.choices](const std::string& word) {
            if (std::ranges::find(choices, word) != choices.end()) return std::string();
            return std::format("'{}' is not one of {}", word, CLI::detail::join(choices, ", "));
        });
}

void addComputeOptions(CLI::App& parser, ComputeOptions& compute) {
    addOption(parser, {"--device", &compute.device, "Where to compute", "auto|cpu|cuda[:N]"});
    parser.get_option("--device")->check([](const std::string& device) {
        const bool numbered = device.starts_with("cuda:") && device.size() > 5 && device.size() < 9 &&
                              device.find_first_not_of("0123456789", 5) == std::string::npos;
        if (numbered || device == "auto" || device == "cpu" || device == "cuda") return std::string();
        return std::format("'{}' is not one of auto, cpu, cuda, cuda:N", device);
    });
    addOption(parser, {.name = "--threads",
                       .target = &compute.threads,
                       .help = "CPU threads; by default, the usable cores",
                       .range = Range{1, 1024}});
}

void addCommand(CLI::App& parent, const CommandSpec& command, const CommandSpec*& chosen) {
    CLI::App& parser = *parent.add_subcommand(command.name, command.summary);
    parser.group(command.hidden ? "" : "COMMANDS");
    parser.footer(command.example.empty() ? "" : "Example: " + command.example);
    for (const Option& option : command.options) addOption(parser, option);
    if (command.compute != nullptr) addComputeOptions(parser, *command.compute);
    for (const CommandSpec& subcommand : command.subcommands) addCommand(parser, subcommand, chosen);
    if (command.subcommands.empty()) {
        parser.callback([&] { chosen = &command; });
    } else {
        parser.require_subcommand(1);
    }
}

/// Puts the default command's name in front of arguments that name no other.
void nameDefaultCommand(std::vector<std::string>& arguments, const std::vector<CommandSpec>& commands) {
    if (!arguments.empty()) {
        const std::string& first = arguments.front();
        if (first == "--help" || first == "-h" || first == "--version") return;
        if (std::ranges::find(commands, first, &CommandSpec::name) != commands.end()) return;
        std::error_code ignored;
        const bool couldBePath =
            first.find_first_of("./") != std::string::npos || std::filesystem::exists(first, ignored);
        if (!first.starts_with('-') && !couldBePath) {
            throw UsageError(std::format("'{}' is not a command, a folder or a file. See 'limn --help'.", first));
        }
    }
    const auto fallback = std::ranges::find(commands, true, &CommandSpec::isDefault);
    if (fallback != commands.end()) arguments.insert(arguments.begin(), fallback->name);
}

}  // namespace

int runCommandLine(std::vector<std::string> arguments, const std::vector<CommandSpec>& commands,
                   const std::string& version) {
    makeStandardStreamsPrintable();
    closeNewFilesToOthers();
    CLI::App parser("Outlines structures in CT, MR and PET volumes, and learns from each finished case.", "limn");
    parser.get_formatter()->enable_footer_formatting(false);
    parser.set_version_flag("--version", "limn " + version, "Print the version and exit");
    const CommandSpec* chosen = nullptr;
    for (const CommandSpec& command : commands) addCommand(parser, command, chosen);
    parser.usage("Usage: limn [FOLDER or FILE]\n       limn COMMAND [OPTIONS]");
    parser.footer("Example: limn demo\nEach command has its own --help.");
    parser.require_subcommand(1);

    nameDefaultCommand(arguments, commands);
    const std::string help = arguments.empty() || arguments.front().starts_with('-') ? "" : arguments.front() + " ";
    std::ranges::reverse(arguments);
    try {
        parser.parse(arguments);
    } catch (const CLI::Success& request) {
        return parser.exit(request);
    } catch (const CLI::ParseError& error) {
        throw UsageError(std::format("{}. See 'limn {}--help'.", error.what(), help));
    }
    try {
        return chosen->run();
    } catch (const Overridable& refusal) {
        throw Error(std::string(refusal.what()) + " Name another place, or add --force.");
    }
}

}  // namespace limn::app
