#pragma once

namespace limn {

/// From now on, what C libraries print to `stderr` goes through std::cerr. Call it before any thread starts.
void sendStderrThroughCerr();

}  // namespace limn
