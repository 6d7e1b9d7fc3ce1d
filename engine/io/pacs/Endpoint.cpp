#include "engine/io/pacs/Endpoint.h"

#include <format>
#include <fstream>
#include <regex>

#include "engine/core/Text.h"
#include "engine/core/platform/Sockets.h"

namespace limn::io::pacs {
namespace {

bool isAeTitle(const std::string& text) {
    return text.size() <= 16 && text == trimmed(text) && std::regex_match(text, std::regex(R"([ -\[\]-~]+)"));
}

bool isLoopback(const std::string& host) {
    return std::regex_match(host, std::regex(R"(localhost|127(\.\d{1,3}){3}|\[::1\])"));
}

}  // namespace

Endpoint::Endpoint(ArchiveAccess given, TransferMonitor listener)
    : access(std::move(given)), monitor(std::move(listener)) {
    // DCMTK cuts "host:port" at 63 characters, which would name another host.
    const std::regex dimse(R"(dicom(s?)://([^@:]+)@([\w.-]{1,57}):(\d{1,5})/?)", std::regex::icase);
    const std::regex web(R"(http(s?)://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^@?#\s]*)?)", std::regex::icase);
    constexpr std::size_t longestAddress = 2000;
    std::smatch parts;
    const std::string address = access.address.size() > longestAddress ? "" : trimmed(access.address);
    if (std::regex_match(address, parts, web)) {
        isWeb = true;
        host = lowerCase(parts[2]);
    } else if (std::regex_match(address, parts, dimse)) {
        title = parts[2];
        host = parts[3];
        port = std::stoi(parts[4]);
        if (port < 1 || port > 65535) throw Error("The archive's port must be from 1 to 65535.");
    } else if (lowerCase(address).starts_with("http") && address.find_first_of("@?") != std::string::npos) {
        throw Error(
            "An archive's address must not hold a user, a password or a query. Give credentials apart from it.");
    } else {
        throw Error(
            "An archive's address is dicom://AET@host:port, dicoms://AET@host:port for TLS, or a DICOMweb URL.");
    }
    isSecure = parts[1].length() > 0;
    access.address = address.substr(0, address.find_last_not_of('/') + 1);

    if (!isWeb && !(isAeTitle(title) && isAeTitle(access.ownTitle)))
        throw Error("An AE title has 1 to 16 ASCII characters, and no backslash.");
    if (isWeb && access.movePort != 0) throw Error("C-MOVE needs a dicom:// or dicoms:// address.");
    if (isSecure && access.movePort != 0 && access.certificate.empty())
        throw Error("C-MOVE over TLS needs a certificate of Limn's own, since the archive calls back.");
    if (!isSecure && !(access.trusted.empty() && access.certificate.empty()))
        throw Error("A certificate was given, but this address is not encrypted. Use dicoms:// or https://.");
    if (isWeb && !isSecure && !isLoopback(host) && !(access.password.empty() && access.token.empty()))
        throw Error("Limn sends no password or token unencrypted. Use the archive's https:// address.");
    if (access.token.find_first_of("\r\n") != std::string::npos) throw Error("The token must be on one line.");
    for (const std::filesystem::path& file : {access.trusted, access.certificate, access.key})
        if (!file.empty() && !std::ifstream(file)) throw Error(file, "cannot be read.");
}

std::filesystem::path Endpoint::trusted() const {
    const std::filesystem::path file = access.trusted.empty() ? systemCertificates() : access.trusted;
    if (file.empty()) failAsUntrusted("this system has no list of authorities");
    return file;
}

void Endpoint::stopIfCancelled() const {
    if (monitor.stop.stop_requested()) throw TransferCancelled();
}

void Endpoint::warn(const std::string& text) const { monitor.warn(text); }

void Endpoint::refuse(const std::string& cause) const { throw Refusal(access.address, cause); }

void Endpoint::fail(const std::string& cause) const {
    stopIfCancelled();
    throw ConnectionFailure(access.address, cause);
}

void Endpoint::failAsUnreachable(const std::string& detail) const {
    fail(std::format("cannot be reached ({}). Check the address and the network.", detail));
}

void Endpoint::failAsUntrusted(const std::string& detail) const {
    fail(
        std::format("its certificate cannot be verified ({}). Check the host's name, and name the certificate of the "
                    "authority that signed it.",
                    detail));
}

void Endpoint::failAsSilent() const {
    fail(std::format("timed out: it was silent for {} s. Try again, or allow it longer.", access.timeoutSeconds));
}

void Endpoint::failAsDropped(const std::string& detail) const {
    fail(std::format("the connection was lost ({}). Try again.", detail));
}

}  // namespace limn::io::pacs
