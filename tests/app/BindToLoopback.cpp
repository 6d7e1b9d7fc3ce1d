// Preloaded into the archives that the tests start. They have no setting for where they listen.
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): it stands in for the C library's.
extern "C" int bind(int socket, const sockaddr* address, socklen_t length) noexcept {
    if (address->sa_family != AF_INET) return static_cast<int>(syscall(SYS_bind, socket, address, length));
    sockaddr_in local = *reinterpret_cast<const sockaddr_in*>(address);
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return static_cast<int>(syscall(SYS_bind, socket, &local, sizeof local));
}
