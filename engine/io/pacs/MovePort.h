#pragma once

#include <list>

#include "engine/io/pacs/Association.h"

namespace limn::io::pacs {

/// Where the archive delivers the files of one C-MOVE. It is open while this lives, only at the address from which
/// Limn called the archive, and only to the archive's own address.
class MovePort {
public:
    /// `request` is the association that asks for the move.
    MovePort(const Endpoint& endpoint, const Association& request);

    /// Takes files until there is something to read on that association.
    void serveUntilAnswer(Inbox& inbox);
    /// After the last answer. Some archives end their deliveries only then, and do nothing else until they have.
    void finishDeliveries(Inbox& inbox);

private:
    void answerCall();
    /// False once that association has ended.
    bool serve(Association& delivery, Inbox& inbox) const;

    const Endpoint& endpoint_;
    const Association& request_;
    Descriptor listener_;
    std::list<Association> deliveries_;
};

}  // namespace limn::io::pacs
