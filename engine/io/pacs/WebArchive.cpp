#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <optional>
#include <set>

#include "engine/core/Text.h"
#include "engine/core/json/Json.h"
#include "engine/io/pacs/Archive.h"
#include "engine/io/pacs/Http.h"
#include "engine/io/pacs/Multipart.h"

// QIDO-RS, WADO-RS and STOW-RS (PS3.18). Every URL is made from the archive's address: those in replies are ignored.
namespace limn::io::pacs {
namespace {

std::string hexOf(const DcmTagKey& tag) { return std::format("{:04X}{:04X}", tag.getGroup(), tag.getElement()); }

/// An attribute's values in the JSON model (PS3.18, annex F). None if it is absent or malformed.
const Json& valuesIn(const Json& object, const DcmTagKey& tag) {
    static const Json none = Json::array();
    const auto attribute = object.find(hexOf(tag));
    if (attribute == object.end()) return none;
    const auto values = attribute->find("Value");
    return values != attribute->end() && values->is_array() ? *values : none;
}

std::string textIn(const Json& object, const DcmTagKey& tag) {
    std::string text;
    for (const Json& value : valuesIn(object, tag)) {
        const Json& plain = value.is_object() && !value.empty() ? value.front() : value;  // A person's name.
        if (plain.is_string() || plain.is_number())
            text += (text.empty() ? "" : "\\") + (plain.is_string() ? plain.get<std::string>() : plain.dump());
    }
    return text;
}

/// Wildcards stay as they are, which a query allows: not every archive decodes them.
std::string percentEncoded(const std::string& text) {
    std::string encoded;
    for (const unsigned char letter : text) {
        const bool plain = (letter < 128 && std::isalnum(letter) != 0) ||
                           std::string_view("-._~*?/:").find(letter) != std::string::npos;
        encoded += plain ? std::string(1, letter) : std::format("%{:02X}", letter);
    }
    return encoded;
}

std::string describeHttpStatus(long status) {
    const char* meaning = status == 403                    ? "not allowed for this user"
                          : status == 404                  ? "not found, so check the path of its address"
                          : status == 406 || status == 415 ? "it does not support this format"
                          : status == 429 || status == 503 ? "it is busy, so try again later"
                          : status >= 500                  ? "a fault in the archive"
                                                           : "it did not accept the request";
    return std::format("HTTP {}, {}", status, meaning);
}

class WebArchive : public Archive {
public:
    explicit WebArchive(const Endpoint& endpoint) : endpoint_(endpoint), http_(endpoint) {}

    void echo() override { std::ignore = pageOf(http_.perform({"/studies?limit=1"})); }

    Matches find(Level level, const Attributes& query, std::size_t most) override {
        constexpr std::size_t pageSize = 1000;
        const std::string path = searchPath(level, query);
        Matches matches;
        std::set<Attributes> seen;
        // Not every archive says that it has more, so only a page with nothing new ends the list.
        for (std::size_t offset = 0, before = 0;; before = seen.size()) {
            HttpReply reply = http_.perform({std::format("{}limit={}&offset={}", path, pageSize, offset)});
            const bool hasMore = std::erase_if(reply.warnings, announcesMore) > 0 || reply.status == 206;
            const Json page = pageOf(reply);
            for (const Json& entry : page) {
                Attributes match = query;
                for (auto& [tag, value] : match) value = textIn(entry, tag);
                if (!seen.insert(match).second) continue;
                if (matches.found.size() == most) return {std::move(matches.found), true};
                matches.found.push_back(std::move(match));
            }
            if (seen.size() == before) return {std::move(matches.found), hasMore};
            offset += page.size();
        }
    }

    void retrieve(const ArchivedSeries& series, std::span<const std::string> instances, Inbox& inbox) override {
        const std::string path = std::format("/studies/{}/series/{}", series.examinationUid, series.uid);
        if (instances.empty()) download(path, inbox);
        for (const std::string& instance : instances) download(std::format("{}/instances/{}", path, instance), inbox);
    }

    void store(std::span<const OutgoingFile> files, const std::function<void()>& stored) override {
        for (const OutgoingFile& file : files) {
            checkReceipt(http_.perform({.path = "/studies", .upload = file.path}), file.path.filename().string());
            stored();
        }
    }

private:
    static bool announcesMore(const std::string& warning) {
        return lowerCase(warning).find("additional results") != std::string::npos;
    }

    /// It ends where a further parameter can follow.
    static std::string searchPath(Level level, Attributes query) {
        std::string path;
        const auto descend = [&](const char* resource, const DcmTagKey& tag) {
            if (!query[tag].empty()) path += resource + query.extract(tag).mapped();
        };
        if (level != Level::Examination) descend("/studies/", DCM_StudyInstanceUID);
        if (level == Level::Instance) descend("/series/", DCM_SeriesInstanceUID);
        path += std::array{"/studies?", "/series?", "/instances?"}.at(static_cast<std::size_t>(level));
        for (const auto& [tag, value] : query)
            path += value.empty() ? std::format("includefield={}&", hexOf(tag))
                                  : std::format("{}={}&", hexOf(tag), percentEncoded(value));
        return path;
    }

    [[nodiscard]] Json pageOf(const HttpReply& reply) {
        passOnWarnings(reply);
        if (reply.status / 100 != 2)
            endpoint_.refuse(std::format("refused the search ({}).", describeHttpStatus(reply.status)));
        if (trimmed(reply.body).empty()) return Json::array();
        Json page = jsonIn(reply);
        if (!page.is_array())
            endpoint_.fail("did not answer in DICOM's JSON. Check that this is its DICOMweb address.");
        return page;
    }

    /// Null if it is none. The parser's message is not passed on, since it quotes the text.
    static Json jsonIn(const HttpReply& reply) {
        try {
            return parseJson(reply.body, RepeatedKey::TakeLast);
        } catch (const Error&) {
            return nullptr;
        }
    }

    void download(const std::string& path, Inbox& inbox) {
        std::optional<MultipartReader> parts;
        const auto receive = [&](const std::string& contentType, std::string_view piece) {
            if (!parts) {
                const std::string boundary = MultipartReader::boundaryOf(contentType);
                if (boundary.empty()) endpoint_.refuse("sent something other than DICOM files.");
                parts.emplace(boundary, inbox);
            }
            parts->feed(piece);
        };
        // As they are stored, since converting could lose detail. An archive that will not gets to choose.
        const std::string files = R"(multipart/related; type="application/dicom")";
        HttpReply reply;
        try {
            reply = http_.perform({.path = path, .accept = files + "; transfer-syntax=*", .receive = receive});
            if (reply.status == 406) reply = http_.perform({.path = path, .accept = files, .receive = receive});
        } catch (const ConnectionFailure&) {
            if (parts && parts->finished()) return;  // Some servers hang up without closing TLS.
            throw;
        }
        passOnWarnings(reply);
        if (reply.status / 100 != 2)
            endpoint_.refuse(std::format("did not send the files ({}).", describeHttpStatus(reply.status)));
        if (parts && !parts->finished()) endpoint_.failAsDropped("its reply broke off");
        if (reply.status == 206) endpoint_.refuse("sent only some of the files (HTTP 206).");
    }

    void checkReceipt(const HttpReply& reply, const std::string& name) {
        passOnWarnings(reply);
        const Json receipt = jsonIn(reply);
        const auto reasonIn = [](const Json& item, const DcmTagKey& tag) {
            const double status = numberIn(textIn(item, tag)).value_or(0);
            return describeStatus(status > 0 && status <= 0xFFFF ? static_cast<unsigned>(status) : 0x0110);
        };
        if (const Json& failed = valuesIn(receipt, DCM_FailedSOPSequence); !failed.empty())
            endpoint_.refuse(std::format("did not store {} ({}).", name, reasonIn(failed[0], DCM_FailureReason)));
        if (reply.status / 100 != 2)
            endpoint_.refuse(std::format("did not store {} ({}).", name, describeHttpStatus(reply.status)));
        // A login page comes with 200 too.
        const Json& kept = valuesIn(receipt, DCM_ReferencedSOPSequence);
        if (kept.empty() && (reply.status != 200 || !(receipt.is_object() || reply.body.empty())))
            endpoint_.refuse(std::format("did not confirm that it stored {}. Look for it there.", name));
        if (!kept.empty() && !valuesIn(kept[0], DCM_WarningReason).empty())
            endpoint_.warn(
                std::format("{} is stored, with a warning ({}).", name, reasonIn(kept[0], DCM_WarningReason)));
    }

    void passOnWarnings(const HttpReply& reply) {
        for (const std::string& warning : reply.warnings)
            if (!announcesMore(warning) && warned_.insert(warning).second)
                endpoint_.warn("The archive warns: " + warning);
    }

    const Endpoint& endpoint_;
    Http http_;
    std::set<std::string> warned_;
};

}  // namespace

std::unique_ptr<Archive> webArchive(const Endpoint& endpoint) { return std::make_unique<WebArchive>(endpoint); }

}  // namespace limn::io::pacs
