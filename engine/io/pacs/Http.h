#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/io/pacs/Endpoint.h"

namespace limn::io::pacs {

struct HttpRequest {
    std::string path;  ///< Below the archive's address, with its query.
    std::string accept = "application/dicom+json";
    std::filesystem::path upload{};  ///< If given, it is posted as the one part of a multipart/related body.
    /// If given, it gets the body of a successful reply in pieces. It may throw.
    std::function<void(const std::string& contentType, std::string_view piece)> receive{};
};

struct HttpReply {
    long status = 0;
    std::vector<std::string> warnings{};  ///< The Warning headers.
    std::string body{};
};

/// A connection to the archive's address and no other: it uses no proxy, and follows no redirect.
class Http {
public:
    explicit Http(const Endpoint& endpoint);

    /// Throws what Endpoint does if there is no reply, or one that would meet any other request too.
    [[nodiscard]] HttpReply perform(const HttpRequest& request);

private:
    const Endpoint& endpoint_;
    std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace limn::io::pacs
