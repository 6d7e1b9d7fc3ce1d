#include "app/cli/Terminal.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <format>
#include <iostream>
#include <utility>

#include "engine/core/platform/Process.h"

namespace limn::app {
namespace {

std::FILE* const unfilteredErrors = stderr;

/// The first character and its length. A byte that starts no UTF-8 is taken as Latin-1.
std::pair<char32_t, std::size_t> firstCharacter(std::string_view text) {
    const auto first = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(first));
    if (first < 0xC2 || length > std::min<std::size_t>(text.size(), 4)) return {first, 1};
    char32_t code = first & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xC0) != 0x80) return {first, 1};
        code = code << 6 | (byte & 0x3F);
    }
    return {code, length};
}

bool isControl(char32_t code) {
    const bool reordersText = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0) || reordersText;
}

/// It keeps no state, so threads may share it as they share the stream.
class PrintableBuffer : public std::streambuf {
public:
    explicit PrintableBuffer(std::ostream& stream) : stream_(stream), target_(stream.rdbuf(this)) {}
    ~PrintableBuffer() override { stream_.rdbuf(target_); }
    PrintableBuffer(const PrintableBuffer&) = delete;
    PrintableBuffer& operator=(const PrintableBuffer&) = delete;

private:
    std::streamsize xsputn(const char* text, std::streamsize count) override {
        const std::string shown = printable({text, static_cast<std::size_t>(count)});
        return target_->sputn(shown.data(), std::ssize(shown)) == std::ssize(shown) ? count : 0;
    }
    int_type overflow(int_type letter) override {
        if (letter == traits_type::eof()) return 0;
        const char byte = traits_type::to_char_type(letter);
        return xsputn(&byte, 1) == 1 ? letter : traits_type::eof();
    }
    int sync() override { return target_->pubsync(); }

    std::ostream& stream_;
    std::streambuf* target_;
};

}  // namespace

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const auto [code, length] = firstCharacter(text);
        if (isControl(code) && !text.starts_with("\r\n"))
            shown += std::format("\\u{:04x}", static_cast<unsigned>(code));
        else
            shown += text.substr(0, length);
        text.remove_prefix(length);
    }
    return shown;
}

void makeStandardStreamsPrintable() {
    static PrintableBuffer out(std::cout), errors(std::cerr), log(std::clog);
    sendStderrThroughCerr();
}

void controlTerminal(std::string_view codes) { std::fwrite(codes.data(), 1, codes.size(), unfilteredErrors); }

}  // namespace limn::app
