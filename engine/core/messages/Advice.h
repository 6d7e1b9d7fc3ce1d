#pragma once

#include <string>

namespace limn {

/// A message names options and commands in brackets at the end of a sentence, as in "Free some memory (--roi needs
/// less).". They are of no use in the window, which shows the message without them.
[[nodiscard]] std::string withoutOptions(std::string message);

}  // namespace limn
