#include "engine/io/pacs/MovePort.h"

#include <algorithm>
#include <format>

#include "engine/core/platform/Sockets.h"

namespace limn::io::pacs {

MovePort::MovePort(const Endpoint& endpoint, const Association& request)
    : endpoint_(endpoint), request_(request), listener_(listenBeside(request.socket(), endpoint.access.movePort)) {}

void MovePort::serveUntilAnswer(Inbox& inbox) {
    using Clock = std::chrono::steady_clock;
    const std::chrono::seconds timeout(endpoint_.access.timeoutSeconds);
    // Only a delivery counts as a sign of life, so that other callers cannot keep the port open.
    for (Clock::time_point deadline = Clock::now() + timeout; !request_.hasInput();) {
        endpoint_.stopIfCancelled();
        const auto hasInput = [](const Association& delivery) { return delivery.hasInput(); };
        if (const auto ready = std::ranges::find_if(deliveries_, hasInput); ready != deliveries_.end()) {
            if (!serve(*ready, inbox)) deliveries_.erase(ready);
            deadline = Clock::now() + timeout;
            continue;
        }
        std::vector<int> sockets{request_.socket().number(), listener_.number()};
        for (const Association& delivery : deliveries_) sockets.push_back(delivery.socket().number());
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
        if (left.count() <= 0 || !waitForInput(sockets, left)) endpoint_.failAsSilent();
        answerCall();
    }
}

void MovePort::finishDeliveries(Inbox& inbox) {
    constexpr int graceSeconds = 1;
    for (Association& delivery : deliveries_)
        for (bool open = true; open;) open = delivery.hasInput(graceSeconds) && serve(delivery, inbox);
    deliveries_.clear();
}

void MovePort::answerCall() {
    const int socket = acceptCaller(listener_);
    if (socket < 0) return;
    if (const std::string caller = peerOf(socket); caller != peerOf(request_.socket().number())) {
        const Descriptor closed(socket);
        return endpoint_.warn(std::format("A call from {} was turned away, since that is not the archive.", caller));
    }
    try {
        deliveries_.emplace_back(endpoint_, socket);
    } catch (const ConnectionFailure& failure) {
        endpoint_.warn("A call to Limn's port was turned away: " + failure.cause());
    }
}

bool MovePort::serve(Association& delivery, Inbox& inbox) const {
    try {
        const Association::Command command = delivery.receive();
        if (command.message.CommandField == DIMSE_NOTHING) return false;
        delivery.serve(command, inbox);
        return true;
    } catch (const ConnectionFailure& failure) {
        endpoint_.warn("A delivery broke off: " + failure.cause());  // The archive may call again.
        return false;
    }
}

}  // namespace limn::io::pacs
