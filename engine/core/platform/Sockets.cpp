#include "engine/core/platform/Sockets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <format>
#include <system_error>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/platform/Process.h"

namespace limn {

Descriptor shareSocket(int socket) {
    ::fcntl(socket, F_SETFD, FD_CLOEXEC);  // A trainer that starts meanwhile must not hold the connection open.
    return Descriptor(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
}

void shutDownSocket(const Descriptor& socket) { ::shutdown(socket.number(), SHUT_RDWR); }

void hurrySocket(int socket) {
    const int on = 1;
    for (const int option : {TCP_NODELAY, TCP_QUICKACK}) ::setsockopt(socket, IPPROTO_TCP, option, &on, sizeof on);
}

std::string peerOf(int socket) {
    sockaddr_in address{};
    socklen_t length = sizeof address;
    std::array<char, INET_ADDRSTRLEN> text{};
    if (::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &length) == 0)
        ::inet_ntop(AF_INET, &address.sin_addr, text.data(), text.size());
    return text.data();
}

Descriptor listenBeside(const Descriptor& connection, int port) {
    sockaddr_in address{};
    socklen_t length = sizeof address;
    Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    ::setsockopt(listener.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);  // Each series opens the port anew.
    if (::getsockname(connection.number(), reinterpret_cast<sockaddr*>(&address), &length) == 0) {
        address.sin_port = htons(static_cast<std::uint16_t>(port));
        if (::bind(listener.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
            ::listen(listener.number(), SOMAXCONN) == 0)
            return listener;
    }
    throw Error(std::format("Limn cannot listen on port {}: {}.", port, std::generic_category().message(errno)));
}

int acceptCaller(const Descriptor& listener) { return ::accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC); }

bool waitForInput(std::span<const int> sockets, std::chrono::milliseconds longest) {
    std::vector<pollfd> watched;
    for (const int socket : sockets) watched.push_back({socket, POLLIN, 0});
    return ::poll(watched.data(), watched.size(), static_cast<int>(longest.count())) != 0;
}

std::filesystem::path systemCertificates() {
    if (std::string chosen = environmentVariable("SSL_CERT_FILE"); !chosen.empty()) return chosen;
    std::error_code unreadable;
    for (const char* file :
         {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"})
        if (std::filesystem::exists(file, unreadable)) return file;
    return {};
}

}  // namespace limn
