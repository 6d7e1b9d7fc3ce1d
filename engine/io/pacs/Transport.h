#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmnet/dcmlayer.h>
#include <dcmtk/dcmtls/tlslayer.h>
#include <dcmtk/dcmtls/tlstrans.h>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "engine/core/platform/Descriptor.h"
#include "engine/io/pacs/Endpoint.h"

namespace limn::io::pacs {

/// The one connection of an association, plain or with TLS. Cancelling ends it, whatever DCMTK is waiting for.
class Transport : public DcmTransportLayer {
public:
    Transport(const Endpoint& endpoint, T_ASC_NetworkRole role);

    DcmTransportConnection* createConnection(DcmNativeSocketType socket, OFBool secure) override;

    /// None until it has connected.
    [[nodiscard]] const Descriptor& socket() const { return socket_; }
    /// Why the other side's certificate was not accepted, or null.
    [[nodiscard]] const char* distrust() const;

private:
    const Endpoint& endpoint_;
    T_ASC_NetworkRole role_;
    std::optional<DcmTLSTransportLayer> tls_;
    std::shared_ptr<SSL> session_;
    Descriptor socket_;
    std::optional<std::stop_callback<std::function<void()>>> onCancel_;
};

}  // namespace limn::io::pacs
