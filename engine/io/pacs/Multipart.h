#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>

#include "engine/io/pacs/Inbox.h"

namespace limn::io::pacs {

/// Splits a multipart body (RFC 2046) as it arrives, and hands each part to an inbox. The parts' headers, and so any
/// file names in them, are not read.
class MultipartReader {
public:
    MultipartReader(const std::string& boundary, Inbox& inbox) : delimiter_("\r\n--" + boundary), inbox_(inbox) {}

    /// Empty if the type is not multipart.
    [[nodiscard]] static std::string boundaryOf(const std::string& contentType);

    void feed(std::string_view piece);
    /// Whether the closing delimiter has come. Without it, the last part may be cut short, and is not handed on.
    [[nodiscard]] bool finished() const { return state_ == State::Finished; }

private:
    enum class State : std::uint8_t { Preamble, Headers, Body, Finished };

    /// These return false if they need more bytes.
    bool readToDelimiter();
    bool skipHeaders();

    std::string delimiter_;
    Inbox& inbox_;
    State state_ = State::Preamble;
    std::string unread_ = "\r\n";  ///< The first delimiter need not follow a line.
    std::ofstream part_;
};

}  // namespace limn::io::pacs
