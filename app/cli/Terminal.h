#pragma once

#include <string>
#include <string_view>

// Names and messages come from files, and a terminal would obey the escape codes in them.
namespace limn::app {

/// With each control character but tabs and line ends spelled as JSON spells it, so that JSON keeps its meaning.
[[nodiscard]] std::string printable(std::string_view text);

/// From now on, all that is written to std::cout, std::cerr, std::clog and C's stderr is made printable.
void makeStandardStreamsPrintable();

/// Writes Limn's own escape codes to standard error, as they are.
void controlTerminal(std::string_view codes);

}  // namespace limn::app
