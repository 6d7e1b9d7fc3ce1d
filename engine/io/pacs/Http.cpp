#include "engine/io/pacs/Http.h"

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <exception>
#include <format>

namespace limn::io::pacs {
namespace {

CURL* newCurl() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    CURL* curl = started == CURLE_OK ? curl_easy_init() : nullptr;
    if (curl == nullptr) throw Error("libcurl could not be started.");
    return curl;
}

template <class Value>
void setOption(CURL* curl, CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(curl, option, value); code != CURLE_OK)
        throw Error(std::format("libcurl refused a setting: {}.", curl_easy_strerror(code)));
}

void setUpConnection(CURL* curl, const Endpoint& endpoint) {
    const ArchiveAccess& access = endpoint.access;
    setOption(curl, CURLOPT_PROXY, "");  // Otherwise http_proxy and its like would count.
    setOption(curl, CURLOPT_NOSIGNAL, 1L);
    setOption(curl, CURLOPT_CONNECTTIMEOUT, static_cast<long>(access.timeoutSeconds));
    setOption(curl, CURLOPT_BUFFERSIZE, 1L << 19);
    setOption(curl, CURLOPT_USERAGENT, "Limn");
    if (endpoint.isSecure) {
        setOption(curl, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
        setOption(curl, CURLOPT_CAINFO, endpoint.trusted().c_str());
        setOption(curl, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
        setOption(curl, CURLOPT_KEYPASSWD, "");  // OpenSSL would ask for it on the terminal.
        if (!access.certificate.empty()) setOption(curl, CURLOPT_SSLCERT, access.certificate.c_str());
        if (!access.key.empty()) setOption(curl, CURLOPT_SSLKEY, access.key.c_str());
    }
    if (!access.token.empty()) {
        setOption(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        setOption(curl, CURLOPT_XOAUTH2_BEARER, access.token.c_str());
    } else if (!access.user.empty()) {
        setOption(curl, CURLOPT_USERNAME, access.user.c_str());
        setOption(curl, CURLOPT_PASSWORD, access.password.c_str());
    }
}

/// One request while libcurl works on it. No exception may pass through libcurl, so it is kept for afterwards.
struct Exchange {
    using Clock = std::chrono::steady_clock;

    CURL* curl;
    const Endpoint& endpoint;
    const HttpRequest& request;
    HttpReply reply{};
    std::exception_ptr failure{};
    curl_off_t moved = 0;
    Clock::time_point movedAt = Clock::now();

    void take(std::string_view piece) {
        constexpr std::size_t largestBody = 64 << 20;
        const char* type = nullptr;
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
        curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
        if (request.receive && reply.status / 100 == 2) return request.receive(type == nullptr ? "" : type, piece);
        if (reply.body.append(piece).size() > largestBody) endpoint.fail("its reply is too large to be DICOMweb.");
    }

    static std::size_t onData(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
        auto& exchange = *static_cast<Exchange*>(self);
        try {
            exchange.take({bytes, count});
            return count;
        } catch (...) {
            exchange.failure = std::current_exception();
            return CURL_WRITEFUNC_ERROR;
        }
    }

    /// libcurl calls this at least once a second.
    static int onProgress(void* self, curl_off_t /*toGet*/, curl_off_t got, curl_off_t /*toSend*/, curl_off_t sent) {
        auto& exchange = *static_cast<Exchange*>(self);
        if (std::exchange(exchange.moved, got + sent) != got + sent) exchange.movedAt = Clock::now();
        const std::chrono::seconds timeout(exchange.endpoint.access.timeoutSeconds);
        return exchange.endpoint.monitor.stop.stop_requested() || Clock::now() - exchange.movedAt > timeout ? 1 : 0;
    }
};

[[noreturn]] void explainFailure(const Endpoint& endpoint, CURLcode code, const std::string& detail) {
    switch (code) {
        case CURLE_URL_MALFORMAT:
        case CURLE_COULDNT_RESOLVE_HOST:
        case CURLE_COULDNT_CONNECT:
            endpoint.failAsUnreachable(detail);
        case CURLE_SSL_CACERT_BADFILE:
        case CURLE_PEER_FAILED_VERIFICATION:
            endpoint.failAsUntrusted(detail);
        case CURLE_SSL_CERTPROBLEM:
        case CURLE_BAD_FUNCTION_ARGUMENT:
        case CURLE_SSL_CONNECT_ERROR:
            endpoint.fail(std::format(
                "TLS could not be set up ({}). Check the port, and any certificate of Limn's own.", detail));
        case CURLE_OPERATION_TIMEDOUT:
        case CURLE_ABORTED_BY_CALLBACK:
            endpoint.failAsSilent();
        default:
            endpoint.failAsDropped(detail);
    }
}

/// Without any that repeats a credential.
std::vector<std::string> warningsOf(CURL* curl, const ArchiveAccess& access) {
    std::vector<std::string> warnings;
    curl_header* header = nullptr;
    for (std::size_t n = 0; curl_easy_header(curl, "Warning", n, CURLH_HEADER, -1, &header) == CURLHE_OK; ++n) {
        const std::string text = header->value;
        const auto repeats = [&](const std::string& secret) {
            return !secret.empty() && text.find(secret) != std::string::npos;
        };
        if (!repeats(access.password) && !repeats(access.token) && !repeats("Basic ")) warnings.push_back(text);
    }
    return warnings;
}

}  // namespace

Http::Http(const Endpoint& endpoint) : endpoint_(endpoint), curl_(newCurl(), curl_easy_cleanup) {}

HttpReply Http::perform(const HttpRequest& request) {
    endpoint_.stopIfCancelled();
    CURL* curl = curl_.get();
    // Resetting keeps the connection, and forgets the pointers below.
    const std::unique_ptr<CURL, void (*)(CURL*)> resetAtEnd(curl, curl_easy_reset);
    setUpConnection(curl, endpoint_);
    setOption(curl, CURLOPT_URL, (endpoint_.access.address + request.path).c_str());

    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(nullptr, ("Accept: " + request.accept).c_str()), curl_slist_free_all);
    const std::unique_ptr<curl_mime, void (*)(curl_mime*)> body(curl_mime_init(curl), curl_mime_free);
    if (!request.upload.empty()) {
        curl_slist_append(headers.get(), R"(Content-Type: multipart/related; type="application/dicom")");
        curl_slist_append(headers.get(), "Expect:");
        curl_mimepart* part = curl_mime_addpart(body.get());
        if (curl_mime_filedata(part, request.upload.c_str()) != CURLE_OK)
            throw Error(request.upload, "cannot be read.");
        curl_mime_filename(part, nullptr);
        curl_mime_type(part, "application/dicom");
        setOption(curl, CURLOPT_MIMEPOST, body.get());
    }
    setOption(curl, CURLOPT_HTTPHEADER, headers.get());

    Exchange exchange{curl, endpoint_, request};
    std::array<char, CURL_ERROR_SIZE> detail{};
    setOption(curl, CURLOPT_ERRORBUFFER, detail.data());
    setOption(curl, CURLOPT_WRITEFUNCTION, &Exchange::onData);
    setOption(curl, CURLOPT_WRITEDATA, &exchange);
    setOption(curl, CURLOPT_XFERINFOFUNCTION, &Exchange::onProgress);
    setOption(curl, CURLOPT_XFERINFODATA, &exchange);
    setOption(curl, CURLOPT_NOPROGRESS, 0L);
    const CURLcode code = curl_easy_perform(curl);
    if (exchange.failure) std::rethrow_exception(exchange.failure);
    if (code != CURLE_OK) explainFailure(endpoint_, code, detail[0] == 0 ? curl_easy_strerror(code) : detail.data());

    HttpReply& reply = exchange.reply;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    reply.warnings = warningsOf(curl, endpoint_.access);
    if (reply.status / 100 == 3)
        endpoint_.fail(
            std::format("redirects to another address (HTTP {}), and Limn contacts only the one that you "
                        "name. Ask for the archive's own DICOMweb address.",
                        reply.status));
    if (reply.status == 401)
        endpoint_.fail(endpoint_.access.user.empty() && endpoint_.access.token.empty()
                           ? "needs a user and a password, or a token (HTTP 401)."
                           : "did not accept the credentials (HTTP 401).");
    return std::move(reply);
}

}  // namespace limn::io::pacs
