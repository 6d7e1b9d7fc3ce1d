#include "engine/io/pacs/Multipart.h"

#include <algorithm>
#include <regex>

namespace limn::io::pacs {

std::string MultipartReader::boundaryOf(const std::string& contentType) {
    constexpr std::size_t longestType = 1000;
    const std::regex pattern(R"re(^\s*multipart/.*;\s*boundary=(?:"([^"]+)"|([^;\s]+)))re", std::regex::icase);
    std::smatch found;
    if (contentType.size() > longestType || !std::regex_search(contentType, found, pattern)) return {};
    return found[1].matched ? found[1] : found[2];
}

void MultipartReader::feed(std::string_view piece) {
    if (!finished()) unread_ += piece;
    for (bool more = true; more && !finished();) more = state_ == State::Headers ? skipHeaders() : readToDelimiter();
}

bool MultipartReader::readToDelimiter() {
    const std::size_t found = unread_.find(delimiter_);
    // The end of what has come may be the start of a delimiter.
    const std::size_t content = std::min(found, unread_.size() - std::min(unread_.size(), delimiter_.size()));
    if (state_ == State::Body && !part_.write(unread_.data(), static_cast<std::streamsize>(content)))
        inbox_.failToWrite();
    unread_.erase(0, content);
    if (found == std::string::npos) return false;

    unread_.erase(0, delimiter_.size());
    if (std::exchange(state_, State::Headers) == State::Body) {
        part_.close();
        if (!part_) inbox_.failToWrite();
        inbox_.admit();
    }
    return true;
}

bool MultipartReader::skipHeaders() {
    constexpr std::string_view blankLine = "\r\n\r\n";
    constexpr std::size_t longestHeaders = 1 << 20;
    if (unread_.starts_with("--")) {
        state_ = State::Finished;
        return false;
    }
    const std::size_t end = unread_.find(blankLine);
    if (end == std::string::npos) {
        if (unread_.size() > longestHeaders) throw Error("The archive's reply is not a valid multipart message.");
        return false;
    }
    unread_.erase(0, end + blankLine.size());
    part_.open(inbox_.arrival(), std::ios::binary);
    state_ = State::Body;
    return true;
}

}  // namespace limn::io::pacs
