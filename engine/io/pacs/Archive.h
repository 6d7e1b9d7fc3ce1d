#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/io/dicom/Toolkit.h"
#include "engine/io/pacs/Endpoint.h"
#include "engine/io/pacs/Inbox.h"

namespace limn::io::pacs {

enum class Level : std::uint8_t { Examination, Series, Instance };

/// In UTF-8, with backslashes between several values. In a query, an empty value asks for the attribute.
using Attributes = std::map<DcmTagKey, std::string>;

struct Matches {
    std::vector<Attributes> found{};  ///< Each has every key of the query.
    bool cutShort = false;            ///< The archive has more.
};

/// What DIMSE and DICOMweb have in common. Its functions throw ConnectionFailure, Refusal or TransferCancelled.
class Archive {
public:
    virtual ~Archive() = default;

    virtual void echo() = 0;
    [[nodiscard]] virtual Matches find(Level level, const Attributes& query, std::size_t most) = 0;
    /// Those instances of the series, or all of it if none is named.
    virtual void retrieve(const ArchivedSeries& series, std::span<const std::string> instances, Inbox& inbox) = 0;
    /// Calls `stored` after each.
    virtual void store(std::span<const OutgoingFile> files, const std::function<void()>& stored) = 0;
};

/// It refers to the endpoint, and connects when it is asked for something.
[[nodiscard]] std::unique_ptr<Archive> archiveAt(const Endpoint& endpoint);
[[nodiscard]] std::unique_ptr<Archive> dimseArchive(const Endpoint& endpoint);
[[nodiscard]] std::unique_ptr<Archive> webArchive(const Endpoint& endpoint);

/// Whether it can stand in a URL or a query for one thing alone. Real UIDs break the standard's stricter rules.
[[nodiscard]] bool isPlainUid(const std::string& uid);
/// A DIMSE status, which STOW-RS uses too: "status A700, out of resources".
[[nodiscard]] std::string describeStatus(unsigned status);

}  // namespace limn::io::pacs
