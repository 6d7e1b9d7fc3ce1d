#include "engine/io/pacs/Association.h"

#include <dcmtk/dcmdata/dcostrmf.h>

#include <algorithm>
#include <format>
#include <mutex>

#include "engine/core/Text.h"

namespace limn::io::pacs {
namespace {

/// DCMTK stacks its causes, one a line and each after a code. The last is the first that happened.
std::string causeOf(const OFCondition& outcome) {
    const std::string text = trimmed(outcome.text());
    const std::size_t line = text.rfind('\n');
    return line == std::string::npos ? text : text.substr(text.find(' ', line) + 1);
}

const char* whyRejected(T_ASC_Parameters* parameters) {
    T_ASC_RejectParameters rejection{ASC_RESULT_REJECTEDPERMANENT, ASC_SOURCE_SERVICEUSER, ASC_REASON_SU_NOREASON};
    ASC_getRejectParameters(parameters, &rejection);
    if (rejection.reason == ASC_REASON_SU_CALLEDAETITLENOTRECOGNIZED) return "that is not its AE title";
    if (rejection.reason == ASC_REASON_SU_CALLINGAETITLENOTRECOGNIZED)
        return "it does not know Limn's AE title, which its administrator must add";
    return rejection.result == ASC_RESULT_REJECTEDTRANSIENT ? "it is busy, so try again later" : "it gave no reason";
}

}  // namespace

Association::Association(const Endpoint& endpoint, const std::vector<Context>& contexts)
    : endpoint_(endpoint), timeout_(endpoint.access.timeoutSeconds), transport_(endpoint, NET_REQUESTOR) {
    constexpr int longestConnect = 10;  // The one wait that cannot be cancelled.
    endpoint.stopIfCancelled();
    openNetwork(NET_REQUESTOR);
    T_ASC_Parameters* parameters = nullptr;
    check(ASC_createAssociationParameters(&parameters, ASC_MAXIMUMPDUSIZE, std::min(timeout_, longestConnect)));
    ASC_setAPTitles(parameters, endpoint.access.ownTitle.c_str(), endpoint.title.c_str(), nullptr);
    ASC_setPresentationAddresses(parameters, "", std::format("{}:{}", endpoint.host, endpoint.port).c_str());
    ASC_setTransportLayerType(parameters, endpoint.isSecure);
    for (std::size_t n = 0; n < std::min(contexts.size(), mostContexts); ++n) {
        std::vector<const char*> syntaxes = contexts[n].syntaxes;
        ASC_addPresentationContext(parameters, 2 * n + 1, contexts[n].sopClass, syntaxes.data(), std::ssize(syntaxes),
                                   contexts[n].receives ? ASC_SC_ROLE_SCP : ASC_SC_ROLE_DEFAULT);
    }

    T_ASC_Association* made = nullptr;
    const OFCondition outcome =
        ASC_requestAssociation(network_.get(), parameters, &made, nullptr, nullptr, DUL_NOBLOCK, timeout_);
    association_.reset(made);
    if (made == nullptr) ASC_destroyAssociationParameters(&parameters);
    // DCMTK gives a stale errno for a call that is refused or unanswered.
    if (const std::string cause = causeOf(outcome); outcome.bad() && !socket())
        endpoint.failAsUnreachable(cause.starts_with("TCP Init") ? "nothing answers at that port" : cause);
    if (outcome == DUL_ASSOCIATIONREJECTED)
        endpoint.fail(std::format("rejected the association: {}.", whyRejected(parameters)));
    if (outcome.bad() && transport_.distrust() == nullptr && Clock::now() - lastSuccess_ < std::chrono::seconds(1))
        endpoint.fail(std::format("closed the connection at once ({}). Check the port, and whether it needs {}.",
                                  causeOf(outcome), endpoint.isSecure ? "TLS and a certificate of Limn's own" : "TLS"));
    check(outcome);
}

Association::Association(const Endpoint& endpoint, int socket)
    : endpoint_(endpoint), timeout_(endpoint.access.timeoutSeconds), transport_(endpoint, NET_ACCEPTOR) {
    {
        // DCMTK would listen on every interface. It takes a socket from outside only through a global.
        static std::mutex handingOver;
        const std::scoped_lock lock(handingOver);
        dcmDisableGethostbyaddr.set(OFTrue);
        dcmExternalSocketHandle.set(socket);
        openNetwork(NET_ACCEPTOR);
        T_ASC_Association* made = nullptr;
        const OFCondition outcome = ASC_receiveAssociation(network_.get(), &made, ASC_MAXIMUMPDUSIZE, nullptr, nullptr,
                                                           endpoint.isSecure, DUL_NOBLOCK, timeout_);
        dcmExternalSocketHandle.set(DCMNET_INVALID_SOCKET);
        association_.reset(made);
        check(outcome);
    }
    if (trimmed(handle()->params->DULparams.calledAPTitle) != endpoint.access.ownTitle) {
        const T_ASC_RejectParameters rejection{ASC_RESULT_REJECTEDPERMANENT, ASC_SOURCE_SERVICEUSER,
                                               ASC_REASON_SU_CALLEDAETITLENOTRECOGNIZED};
        ASC_rejectAssociation(handle(), &rejection);
        endpoint.fail("the call was for another AE title.");
    }
    acceptContexts();
    check(ASC_acknowledgeAssociation(handle()));
}

void Association::openNetwork(T_ASC_NetworkRole role) {
    dcmSocketReceiveTimeout.set(timeout_);
    dcmSocketSendTimeout.set(timeout_);
    T_ASC_Network* network = nullptr;
    check(ASC_initializeNetwork(role, 0, timeout_, &network));
    network_.reset(network);
    check(ASC_setTransportLayer(network, &transport_, 0));
}

void Association::acceptContexts() {
    for (int n = 0; n < ASC_countPresentationContexts(handle()->params); ++n) {
        T_ASC_PresentationContext offer{};
        check(ASC_getPresentationContext(handle()->params, n, &offer));
        const std::vector<std::string_view> offered(offer.proposedTransferSyntaxes,
                                                    offer.proposedTransferSyntaxes + offer.transferSyntaxCount);
        if (const char* syntax = preferredSyntax(offered))
            ASC_acceptPresentationContext(handle()->params, offer.presentationContextID, syntax);
        else
            ASC_refusePresentationContext(handle()->params, offer.presentationContextID,
                                          ASC_P_TRANSFERSYNTAXESNOTSUPPORTED);
    }
}

T_ASC_PresentationContextID Association::contextFor(const char* sopClass, const char* service) const {
    const T_ASC_PresentationContextID context = ASC_findAcceptedPresentationContextID(handle(), sopClass);
    if (context == 0) endpoint_.refuse(std::format("does not offer {}.", service));
    return context;
}

void Association::send(Command command, DcmDataset* data) {
    check(
        DIMSE_sendMessageUsingMemoryData(handle(), command.context, &command.message, nullptr, data, nullptr, nullptr));
}

Association::Command Association::receive() {
    Command command;
    DcmDataset* detail = nullptr;
    const OFCondition outcome =
        DIMSE_receiveCommand(handle(), DIMSE_NONBLOCKING, timeout_, &command.context, &command.message, &detail);
    delete detail;  // Its comment may name the patient.
    if (outcome == DUL_PEERREQUESTEDRELEASE) {
        ASC_acknowledgeRelease(handle());
        return {};
    }
    check(outcome);
    return command;
}

T_DIMSE_Message Association::receive(T_DIMSE_Command expected) {
    const T_DIMSE_Message message = receive().message;
    if (message.CommandField != expected) endpoint_.failAsDropped("it did not answer the request");
    return message;
}

std::unique_ptr<DcmDataset> Association::receiveData() {
    auto data = std::make_unique<DcmDataset>();
    DcmDataset* filled = data.get();
    T_ASC_PresentationContextID context = 0;
    check(DIMSE_receiveDataSetInMemory(handle(), DIMSE_NONBLOCKING, timeout_, &context, &filled, nullptr, nullptr));
    return data;
}

void Association::serve(const Command& command, Inbox& inbox) {
    if (command.message.CommandField == DIMSE_C_STORE_RQ) return store(command, inbox);
    if (command.message.CommandField != DIMSE_C_ECHO_RQ) endpoint_.failAsDropped("it did not answer the request");
    check(DIMSE_sendEchoResponse(handle(), command.context, &command.message.msg.CEchoRQ, STATUS_Success, nullptr));
}

void Association::store(const Command& command, Inbox& inbox) {
    const T_DIMSE_C_StoreRQ& request = command.message.msg.CStoreRQ;
    DcmOutputFileStream* opened = nullptr;
    if (DIMSE_createFilestream(inbox.arrival().c_str(), &request, handle(), command.context, 1, &opened).bad())
        inbox.failToWrite();
    {
        // The bytes go to disk as they come, with no decoding.
        const std::unique_ptr<DcmOutputFileStream> file(opened);
        T_ASC_PresentationContextID context = 0;
        const OFCondition outcome =
            DIMSE_receiveDataSetInFile(handle(), DIMSE_NONBLOCKING, timeout_, &context, opened, nullptr, nullptr);
        if (outcome.module() == OFM_dcmnet && outcome.code() == DIMSEC_OUTOFRESOURCES) inbox.failToWrite();
        check(outcome);
    }
    T_DIMSE_C_StoreRSP response{};  // NOLINT(bugprone-invalid-enum-default-initialization): DCMTK fills it in.
    response.DimseStatus = inbox.admit() ? STATUS_Success : STATUS_STORE_Error_CannotUnderstand;
    check(DIMSE_sendStoreResponse(handle(), command.context, &request, &response, nullptr));
}

void Association::release() { ASC_releaseAssociation(handle()); }

void Association::check(const OFCondition& outcome) {
    const Clock::duration waited = Clock::now() - std::exchange(lastSuccess_, Clock::now());
    endpoint_.stopIfCancelled();
    if (outcome.good()) return;
    if (const char* distrust = transport_.distrust()) endpoint_.failAsUntrusted(distrust);
    // A socket's own timeout reaches DCMTK as a closed connection.
    if (outcome == DIMSE_NODATAAVAILABLE || outcome == DUL_READTIMEOUT || waited >= std::chrono::seconds(timeout_))
        endpoint_.failAsSilent();
    endpoint_.failAsDropped(causeOf(outcome));
}

}  // namespace limn::io::pacs
