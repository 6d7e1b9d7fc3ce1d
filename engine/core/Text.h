#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace limn {

[[nodiscard]] inline std::string lowerCase(std::string text) {
    for (char& letter : text)
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    return text;
}

[[nodiscard]] inline std::string trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

/// Nothing unless all of the text is one number.
[[nodiscard]] inline std::optional<double> numberIn(std::string_view text) {
    double value = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    return failure == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace limn
