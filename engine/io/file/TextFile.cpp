#include "engine/io/file/TextFile.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Limits.h"

namespace limn::io {
namespace {

std::u16string fromUtf16(const std::string& bytes, bool bigEndian) {
    std::u16string text;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        const auto first = static_cast<unsigned char>(bytes[at]), second = static_cast<unsigned char>(bytes[at + 1]);
        text += static_cast<char16_t>(bigEndian ? first << 8 | second : second << 8 | first);
    }
    return text;
}

std::u16string fromLatin1(const std::string& bytes) {
    std::u16string text;
    for (const char byte : bytes) text += static_cast<unsigned char>(byte);
    return text;
}

bool isUtf8(const std::string& bytes) {
    using Json = nlohmann::json;
    const Json text(bytes);
    return text.dump(-1, ' ', false, Json::error_handler_t::ignore) ==
           text.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string toUtf8(const std::u16string& text, const std::filesystem::path& file) {
    try {
        return std::filesystem::path(text).string();  // The standard's only conversion that is not deprecated.
    } catch (const std::filesystem::filesystem_error&) {
        throw Error(file, "is not text.");
    }
}

char separatorOf(std::string_view text) {
    bool quoted = false;
    for (const char letter : text) {
        quoted = quoted != (letter == '"');
        if (!quoted && (letter == ',' || letter == ';' || letter == '\t')) return letter;
    }
    return ',';
}

}  // namespace

std::string readTextFile(const std::filesystem::path& file) {
    ByteReader reader(file, 0, false);
    if (reader.capacity() > largestTextFile)
        throw Error(file, std::format("is larger than {} MB, the limit for text.", largestTextFile >> 20));
    std::string text(reader.capacity(), '\0');
    reader.read(std::as_writable_bytes(std::span(text)));
    const bool big = text.starts_with("\xfe\xff") || text.starts_with('\0');
    if (big || text.starts_with("\xff\xfe") || (text.size() > 1 && text[1] == '\0'))
        text = toUtf8(fromUtf16(text, big), file);
    else if (!isUtf8(text))
        text = toUtf8(fromLatin1(text), file);
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

void writeTextFile(const std::filesystem::path& file, const std::string& text) {
    writeAtomically(file, [&](const std::filesystem::path& temporary) {
        writeFile(temporary, [&](std::ostream& stream) { stream << text; });
    });
}

std::vector<std::vector<std::string>> readCsvFile(const std::filesystem::path& file) {
    const std::string text = readTextFile(file) + '\n';
    const char separator = separatorOf(text);
    std::vector<std::vector<std::string>> rows;
    std::vector<std::string> row;
    std::string cell;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        const bool endsRow = letter == '\n' || letter == '\r';
        if (letter == '"' && quoted && text[at + 1] == '"') {
            cell += text[++at];
        } else if (letter == '"' && (quoted || trimmed(cell).empty())) {
            quoted = !quoted;
        } else if (quoted || (letter != separator && !endsRow)) {
            cell += letter;
        } else {
            row.push_back(trimmed(std::exchange(cell, {})));
            if (endsRow && !std::ranges::all_of(row, &std::string::empty)) rows.push_back(row);
            if (endsRow) row.clear();
        }
    }
    if (quoted) throw Error(file, "has a quotation mark that is never closed.");
    return rows;
}

}  // namespace limn::io
