#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmnet/dimse.h>

#include <chrono>
#include <memory>
#include <vector>

#include "engine/io/pacs/Contexts.h"
#include "engine/io/pacs/Inbox.h"
#include "engine/io/pacs/Transport.h"

namespace limn::io::pacs {

/// A DICOM association with the archive. Its functions throw what Endpoint does. Unless it is released, it ends by
/// closing the connection, which never waits for the other side.
class Association {
public:
    struct Command {
        T_ASC_PresentationContextID context = 0;
        // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): a union, filled in for each command.
        T_DIMSE_Message message{};  ///< DIMSE_NOTHING if the other side has released the association.
    };

    /// Calls the archive.
    Association(const Endpoint& endpoint, const std::vector<Context>& contexts);
    /// Answers the archive's call for a C-MOVE, and owns the socket from then on.
    Association(const Endpoint& endpoint, int socket);

    /// Throws Refusal, which names the `service`, if the archive did not accept that class.
    [[nodiscard]] T_ASC_PresentationContextID contextFor(const char* sopClass, const char* service) const;
    [[nodiscard]] T_ASC_Association* handle() const { return association_.get(); }
    [[nodiscard]] const Descriptor& socket() const { return transport_.socket(); }
    [[nodiscard]] bool hasInput(int withinSeconds = 0) const { return ASC_dataWaiting(handle(), withinSeconds); }

    void send(Command command, DcmDataset* data);
    [[nodiscard]] Command receive();
    /// As `receive`, where nothing else may come.
    [[nodiscard]] T_DIMSE_Message receive(T_DIMSE_Command expected);
    /// What follows a command whose DataSetType says so.
    [[nodiscard]] std::unique_ptr<DcmDataset> receiveData();
    /// Carries out a C-STORE request or a C-ECHO request.
    void serve(const Command& command, Inbox& inbox);
    void release();

private:
    using Clock = std::chrono::steady_clock;
    struct Close {
        void operator()(T_ASC_Network* network) const { ASC_dropNetwork(&network); }
        void operator()(T_ASC_Association* association) const { ASC_destroyAssociation(&association); }
    };

    void openNetwork(T_ASC_NetworkRole role);
    void acceptContexts();
    void store(const Command& command, Inbox& inbox);
    void check(const OFCondition& outcome);

    const Endpoint& endpoint_;
    int timeout_;
    Transport transport_;
    std::unique_ptr<T_ASC_Network, Close> network_;
    std::unique_ptr<T_ASC_Association, Close> association_;
    Clock::time_point lastSuccess_ = Clock::now();
};

}  // namespace limn::io::pacs
