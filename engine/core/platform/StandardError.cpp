#include "engine/core/platform/StandardError.h"

#include <sys/types.h>

#include <cstdio>
#include <iostream>

namespace limn {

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
