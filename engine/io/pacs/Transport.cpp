#include "engine/io/pacs/Transport.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "engine/core/platform/Sockets.h"

namespace limn::io::pacs {
namespace {

/// DIMSE peers write a message in pieces and then wait for its answer. With delayed acknowledgements, that costs 40 ms
/// for each file.
template <class Connection>
class Hurried : public Connection {
public:
    using Connection::Connection;

    ssize_t read(void* buffer, std::size_t bytes) override {
        hurrySocket(this->getSocket());
        return Connection::read(buffer, bytes);
    }
};

}  // namespace

Transport::Transport(const Endpoint& endpoint, T_ASC_NetworkRole role) : endpoint_(endpoint), role_(role) {
    if (!endpoint.isSecure) return;
    DcmTLSTransportLayer& tls = tls_.emplace(role, nullptr, OFTrue);
    constexpr DcmTLSSecurityProfile profile = TSP_Profile_BCP_195_RFC_8996;
    if (!tls || tls.setTLSProfile(profile).bad() || tls.activateCipherSuites().bad())
        throw Error("TLS could not be set up. Check OpenSSL's configuration.");
    tls.setCertificateVerification(DCV_requireCertificate);
    if (tls.addTrustedCertificateFile(endpoint.trusted().c_str(), DCF_Filetype_PEM).bad())
        throw Error(endpoint.trusted(), "holds no certificate in PEM format.");

    const std::filesystem::path& certificate = endpoint.access.certificate;
    if (certificate.empty()) return;
    const std::filesystem::path& key = endpoint.access.key.empty() ? certificate : endpoint.access.key;
    tls.setPrivateKeyPasswd("");  // OpenSSL would ask for it on the terminal.
    if (tls.setPrivateKeyFile(key.c_str(), DCF_Filetype_PEM).bad())
        throw Error(key, "holds no unencrypted private key in PEM format.");
    if (tls.setCertificateFile(certificate.c_str(), DCF_Filetype_PEM, profile).bad() ||
        !tls.checkPrivateKeyMatchesCertificate())
        throw Error(certificate, "is not a certificate in PEM format for that key, or is too weak.");
}

DcmTransportConnection* Transport::createConnection(DcmNativeSocketType socket, OFBool /*secure*/) {
    socket_ = shareSocket(socket);
    hurrySocket(socket);
    onCancel_.emplace(endpoint_.monitor.stop, [this] { shutDownSocket(socket_); });
    if (!tls_) return new Hurried<DcmTCPConnection>(socket);

    session_.reset(SSL_new(tls_->getNativeHandle()), SSL_free);
    SSL* session = session_.get();
    if (session == nullptr || SSL_set_fd(session, socket) != 1) return nullptr;
    // DCMTK checks who signed a certificate, but not whom it is for.
    const char* host = endpoint_.host.c_str();
    if (role_ == NET_REQUESTOR && X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) != 1 &&
        (SSL_set1_host(session, host) != 1 || SSL_set_tlsext_host_name(session, host) != 1))
        return nullptr;
    SSL_up_ref(session);  // The connection frees it too, before `distrust` is asked.
    return new Hurried<DcmTLSConnection>(socket, session);
}

const char* Transport::distrust() const {
    const long result = session_ ? SSL_get_verify_result(session_.get()) : X509_V_OK;
    return result == X509_V_OK ? nullptr : X509_verify_cert_error_string(result);
}

}  // namespace limn::io::pacs
