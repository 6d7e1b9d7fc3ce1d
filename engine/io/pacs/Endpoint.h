#pragma once

#include <filesystem>
#include <string>

#include "engine/core/archive/ArchiveServices.h"

namespace limn::io::pacs {

/// The archive cannot be reached, or broke off.
class ConnectionFailure : public Error {
public:
    using Error::Error;
};

/// The archive answered, but did not do all that was asked. Another request may still succeed.
class Refusal : public Error {
public:
    using Error::Error;
};

/// The archive that the user named, and the words for what can go wrong on the way to it.
struct Endpoint {
    /// Throws Error if the address is malformed, and does not repeat it, since it may hold a password.
    Endpoint(ArchiveAccess given, TransferMonitor listener);

    /// The certificates that the archive's must lead to.
    [[nodiscard]] std::filesystem::path trusted() const;

    void stopIfCancelled() const;
    void warn(const std::string& text) const;
    [[noreturn]] void refuse(const std::string& cause) const;
    /// A cancelled transfer also ends as a broken connection, so these throw TransferCancelled if that is the cause.
    [[noreturn]] void fail(const std::string& cause) const;
    [[noreturn]] void failAsUnreachable(const std::string& detail) const;
    [[noreturn]] void failAsUntrusted(const std::string& detail) const;
    [[noreturn]] void failAsSilent() const;
    [[noreturn]] void failAsDropped(const std::string& detail) const;

    ArchiveAccess access;
    TransferMonitor monitor;
    bool isWeb = false, isSecure = false;
    std::string host;
    std::string title;  ///< The archive's AE title. It and the port are for DIMSE only.
    int port = 0;
};

}  // namespace limn::io::pacs
