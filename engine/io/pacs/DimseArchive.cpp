#include <dcmtk/dcmdata/dcdatset.h>

#include <algorithm>
#include <array>
#include <format>

#include "engine/io/pacs/Archive.h"
#include "engine/io/pacs/Association.h"
#include "engine/io/pacs/MovePort.h"

// C-ECHO, C-FIND, C-GET, C-MOVE and C-STORE, in the study root model. Each request has an association of its own.
namespace limn::io::pacs {
namespace {

constexpr const char* findClass = UID_FINDStudyRootQueryRetrieveInformationModel;
constexpr const char* getClass = UID_GETStudyRootQueryRetrieveInformationModel;
constexpr const char* moveClass = UID_MOVEStudyRootQueryRetrieveInformationModel;

DcmDataset identifierOf(Level level, const Attributes& keys) {
    DcmDataset identifier;
    identifier.putAndInsertString(DCM_QueryRetrieveLevel,
                                  std::array{"STUDY", "SERIES", "IMAGE"}.at(static_cast<std::size_t>(level)));
    for (const auto& [tag, value] : keys) {
        identifier.putAndInsertString(tag, value.c_str());
        if (std::ranges::any_of(value, [](unsigned char letter) { return letter > 127; }))
            identifier.putAndInsertString(DCM_SpecificCharacterSet, "ISO_IR 192");
    }
    return identifier;
}

Attributes attributesIn(DcmDataset& match, Attributes keys) {
    // Many archives name no character set, or the wrong one.
    if (match.convertToUTF8().bad() && match.convertCharacterSet("ISO_IR 192", "ISO_IR 192").bad())
        match.convertCharacterSet("ISO_IR 100", "ISO_IR 192");
    for (auto& [tag, value] : keys) value = dicom::text(match, tag);
    return keys;
}

/// Fills in what all requests with a data set share.
template <class Request>
void prepare(Request& request, const Association& association, const char* sopClass) {
    request.MessageID = association.handle()->nextMsgID++;
    request.Priority = DIMSE_PRIORITY_MEDIUM;
    request.DataSetType = DIMSE_DATASET_PRESENT;
    OFStandard::strlcpy(request.AffectedSOPClassUID, sopClass, sizeof request.AffectedSOPClassUID);
}

class DimseArchive : public Archive {
public:
    explicit DimseArchive(const Endpoint& endpoint) : endpoint_(endpoint) {}

    void echo() override {
        Association association(endpoint_, {uncompressedContext(UID_VerificationSOPClass)});
        Association::Command command{association.contextFor(UID_VerificationSOPClass, "C-ECHO")};
        command.message.CommandField = DIMSE_C_ECHO_RQ;
        command.message.msg.CEchoRQ = {1, UID_VerificationSOPClass, DIMSE_DATASET_NULL};
        association.send(command, nullptr);
        const unsigned status = association.receive(DIMSE_C_ECHO_RSP).msg.CEchoRSP.DimseStatus;
        association.release();
        if (status != STATUS_Success) endpoint_.refuse(std::format("refused the C-ECHO ({}).", describeStatus(status)));
    }

    Matches find(Level level, const Attributes& query, std::size_t most) override {
        Association association(endpoint_, {uncompressedContext(findClass)});
        Association::Command command{association.contextFor(findClass, "C-FIND")};
        command.message.CommandField = DIMSE_C_FIND_RQ;
        prepare(command.message.msg.CFindRQ, association, findClass);
        DcmDataset identifier = identifierOf(level, query);
        association.send(command, &identifier);

        Matches matches;
        unsigned status = STATUS_Pending;
        while (DICOM_PENDING_STATUS(status)) {
            const T_DIMSE_C_FindRSP response = association.receive(DIMSE_C_FIND_RSP).msg.CFindRSP;
            status = response.DimseStatus;
            if (response.DataSetType == DIMSE_DATASET_NULL) continue;
            const std::unique_ptr<DcmDataset> match = association.receiveData();
            if (!DICOM_PENDING_STATUS(status)) break;
            if (matches.found.size() == most) return {std::move(matches.found), true};
            matches.found.push_back(attributesIn(*match, query));
        }
        association.release();
        // Archives end a list at their own limit with a warning, a cancellation or a lack of resources.
        matches.cutShort = status != STATUS_Success;
        if (matches.cutShort && matches.found.empty())
            endpoint_.refuse(std::format("refused the search ({}).", describeStatus(status)));
        return matches;
    }

    void retrieve(const ArchivedSeries& series, std::span<const std::string> instances, Inbox& inbox) override {
        constexpr std::size_t batch = 500;  // A list of UIDs must fit in 64 kB.
        Attributes keys{{DCM_StudyInstanceUID, series.examinationUid}, {DCM_SeriesInstanceUID, series.uid}};
        std::size_t next = 0;
        do {
            std::string list;
            for (const std::size_t end = std::min(next + batch, instances.size()); next < end; ++next)
                list += (list.empty() ? "" : "\\") + instances[next];
            if (!list.empty()) keys[DCM_SOPInstanceUID] = list;
            DcmDataset identifier = identifierOf(list.empty() ? Level::Series : Level::Instance, keys);
            if (endpoint_.access.movePort == 0)
                get(identifier, series.modality, inbox);
            else
                move(identifier, inbox);
        } while (next < instances.size());
    }

    void store(std::span<const OutgoingFile> files, const std::function<void()>& stored) override {
        Association association(endpoint_, contextsToSend(files));
        for (const OutgoingFile& file : files) {
            Association::Command command{contextToSend(association, file)};
            command.message.CommandField = DIMSE_C_STORE_RQ;
            T_DIMSE_C_StoreRQ& request = command.message.msg.CStoreRQ;
            prepare(request, association, file.classUid.c_str());
            OFStandard::strlcpy(request.AffectedSOPInstanceUID, file.instanceUid.c_str(), sizeof(DIC_UI));
            association.send(command, &dicom::File(file.path).data());

            const unsigned status = association.receive(DIMSE_C_STORE_RSP).msg.CStoreRSP.DimseStatus;
            const std::string name = file.path.filename().string();
            if (DICOM_WARNING_STATUS(status))
                endpoint_.warn(std::format("{} is stored, with a warning ({}).", name, describeStatus(status)));
            else if (status != STATUS_Success)
                endpoint_.refuse(std::format("did not store {} ({}).", name, describeStatus(status)));
            stored();
        }
        association.release();
    }

private:
    void get(DcmDataset& identifier, const std::string& modality, Inbox& inbox) const {
        std::vector<Context> contexts = contextsToReceive(modality);
        // Some archives accept a retrieval only beside C-FIND.
        contexts.insert(contexts.begin(), {uncompressedContext(getClass), uncompressedContext(findClass)});
        Association association(endpoint_, contexts);
        Association::Command command{association.contextFor(getClass, "C-GET. Pull by C-MOVE instead")};
        command.message.CommandField = DIMSE_C_GET_RQ;
        prepare(command.message.msg.CGetRQ, association, getClass);
        association.send(command, &identifier);
        while (true) {
            const Association::Command reply = association.receive();
            if (reply.message.CommandField != DIMSE_C_GET_RSP)
                association.serve(reply, inbox);
            else if (isLast(association, reply.message.msg.CGetRSP))
                return conclude(association, reply.message.msg.CGetRSP, "C-GET");
        }
    }

    void move(DcmDataset& identifier, Inbox& inbox) const {
        Association association(endpoint_, {uncompressedContext(moveClass), uncompressedContext(findClass)});
        Association::Command command{association.contextFor(moveClass, "C-MOVE")};
        command.message.CommandField = DIMSE_C_MOVE_RQ;
        T_DIMSE_C_MoveRQ& request = command.message.msg.CMoveRQ;
        prepare(request, association, moveClass);
        OFStandard::strlcpy(request.MoveDestination, endpoint_.access.ownTitle.c_str(), sizeof(DIC_AE));
        MovePort port(endpoint_, association);
        association.send(command, &identifier);
        T_DIMSE_C_MoveRSP response;
        do {
            port.serveUntilAnswer(inbox);
            response = association.receive(DIMSE_C_MOVE_RSP).msg.CMoveRSP;
        } while (!isLast(association, response));
        port.finishDeliveries(inbox);
        conclude(association, response, "C-MOVE");
    }

    /// Also reads past the list of failed instances, if one follows.
    static bool isLast(Association& association, const auto& response) {
        if (response.DataSetType != DIMSE_DATASET_NULL) std::ignore = association.receiveData();
        return !DICOM_PENDING_STATUS(response.DimseStatus);
    }

    /// Throws Refusal if some files were not sent.
    void conclude(Association& association, const auto& response, const char* service) const {
        const unsigned status = response.DimseStatus;
        association.release();
        if (status != STATUS_Success && !DICOM_WARNING_STATUS(status))
            endpoint_.refuse(std::format("ended the {} ({}).", service, describeStatus(status)));
        if (response.NumberOfFailedSubOperations > 0)
            endpoint_.refuse(std::format("failed to send {} file(s).", response.NumberOfFailedSubOperations));
        if (status != STATUS_Success) endpoint_.warn(std::format("The {} ended with warning {:04X}.", service, status));
    }

    [[nodiscard]] T_ASC_PresentationContextID contextToSend(const Association& association,
                                                            const OutgoingFile& file) const {
        // DCMTK falls back on any context of the class, whatever its syntax.
        const T_ASC_PresentationContextID id = ASC_findAcceptedPresentationContextID(
            association.handle(), file.classUid.c_str(), file.transferSyntax.c_str());
        T_ASC_PresentationContext context{};
        const DcmXfer own(file.transferSyntax.c_str());
        if (id != 0 && ASC_findAcceptedPresentationContext(association.handle()->params, id, &context).good() &&
            (file.transferSyntax == context.acceptedTransferSyntax ||
             !(own.usesEncapsulatedFormat() || DcmXfer(context.acceptedTransferSyntax).usesEncapsulatedFormat())))
            return id;
        endpoint_.refuse(std::format("does not take {}, which is {} in {}.", file.path.filename().string(),
                                     dcmFindNameOfUID(file.classUid.c_str(), file.classUid.c_str()),
                                     own.getXferName()));
    }

    const Endpoint& endpoint_;
};

}  // namespace

std::unique_ptr<Archive> dimseArchive(const Endpoint& endpoint) { return std::make_unique<DimseArchive>(endpoint); }

}  // namespace limn::io::pacs
