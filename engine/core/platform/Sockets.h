#pragma once

#include <chrono>
#include <filesystem>
#include <span>
#include <string>

#include "engine/core/platform/Descriptor.h"

// TCP connections that a library reads and writes.
namespace limn {

/// A second handle, which stays valid whenever the library closes its own.
[[nodiscard]] Descriptor shareSocket(int socket);
/// Ends the connection, and wakes any thread that waits on it.
void shutDownSocket(const Descriptor& socket);
/// Turns off Nagle's algorithm, and acknowledges what arrives at once. The latter wears off, so call it before a read.
void hurrySocket(int socket);
/// The numeric IPv4 address of the other end, or an empty text.
[[nodiscard]] std::string peerOf(int socket);

/// Listens only at the IPv4 address of this machine that `connection` uses. Throws Error.
[[nodiscard]] Descriptor listenBeside(const Descriptor& connection, int port);
/// Never waits: -1 if nobody is calling. The caller owns the socket.
[[nodiscard]] int acceptCaller(const Descriptor& listener);
/// False if none of them had anything to read in that time.
[[nodiscard]] bool waitForInput(std::span<const int> sockets, std::chrono::milliseconds longest);

/// The file of the certificates that this system trusts, or an empty path.
[[nodiscard]] std::filesystem::path systemCertificates();

}  // namespace limn
