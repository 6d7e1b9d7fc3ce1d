#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// As in "a, b or c".
[[nodiscard]] inline std::string asAlternatives(const std::vector<std::string_view>& words) {
    std::string text;
    for (std::size_t n = 0; n < words.size(); ++n)
        text.append(n == 0 ? "" : (n + 1 < words.size() ? ", " : " or ")).append(words[n]);
    return text;
}

}  // namespace limn
