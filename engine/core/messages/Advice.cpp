#include "engine/core/messages/Advice.h"

#include <cctype>

namespace limn {

std::string withoutOptions(std::string message) {
    for (const char* opening : {" (--", " (limn "})
        for (std::size_t at = message.find(opening); at != std::string::npos; at = message.find(opening, at + 1)) {
            const std::size_t end = message.find(')', at);
            if (end == std::string::npos || message[end + 1] != '.') continue;
            if (std::isalnum(static_cast<unsigned char>(message[end + 2])) == 0) message.erase(at, end + 1 - at);
        }
    return message;
}

}  // namespace limn
