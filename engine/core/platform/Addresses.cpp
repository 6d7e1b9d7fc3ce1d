#include "engine/core/platform/Addresses.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "engine/core/Error.h"
#include "engine/core/platform/Descriptor.h"

namespace limn {

int listenOnLoopback(int port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(static_cast<std::uint16_t>(port));
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);  // A job that is requeued takes its port again.
    if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    const std::string cause = std::generic_category().message(errno);
    close(listener);
    throw Error("The ranks cannot talk over the loopback interface: " + cause + ".");
}

int portOf(int socket) {
    sockaddr_in address{};
    socklen_t length = sizeof address;
    getsockname(socket, reinterpret_cast<sockaddr*>(&address), &length);
    return ntohs(address.sin_port);
}

// Connecting a datagram socket picks the route, and sends nothing.
std::string addressTowards(const std::string& host, int port) {
    addrinfo hints{}, *found = nullptr;
    hints.ai_socktype = SOCK_DGRAM;
    if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return {};
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
    const Descriptor probe(socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    sockaddr_storage own{};
    auto* const address = reinterpret_cast<sockaddr*>(&own);
    socklen_t length = sizeof own;
    std::array<char, NI_MAXHOST> text{};
    if (connect(probe.number(), found->ai_addr, found->ai_addrlen) != 0 ||
        getsockname(probe.number(), address, &length) != 0 ||
        getnameinfo(address, length, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0)
        return {};
    const std::string numeric = text.data();
    return numeric.starts_with("127.") || numeric == "::1" ? "" : numeric;
}

}  // namespace limn
