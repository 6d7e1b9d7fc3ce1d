#pragma once

#include <string>

namespace limn {

/// A socket that listens on the loopback interface, at a free port if none is given. The caller owns it. Throws Error.
[[nodiscard]] int listenOnLoopback(int port);
[[nodiscard]] int portOf(int socket);

/// The address of this machine from which it reaches a host. Empty if that is loopback, or is not known.
[[nodiscard]] std::string addressTowards(const std::string& host, int port);

}  // namespace limn
