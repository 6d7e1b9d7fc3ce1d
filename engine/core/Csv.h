#pragma once

#include <string>
#include <string_view>

namespace limn {

/// Text as a cell of a table. An apostrophe keeps a spreadsheet from taking it for a formula.
[[nodiscard]] inline std::string csvText(std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    const bool formula = first != std::string_view::npos && text.find_first_of("=+-@\t\r\n", first) == first;
    std::string cell = formula ? "\"'" : "\"";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

}  // namespace limn
