#include "engine/io/file/TextFile.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Limits.h"

namespace limn::io {
namespace {

/// In UTF-8. Nothing unless every byte fits the encoding.
std::optional<std::string> decoded(std::string_view bytes, const char* encoding) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUConverterPointer converter(ucnv_open(encoding, &status));
    ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    std::string text;
    icu::UnicodeString(bytes.data(), std::ssize(bytes), converter.getAlias(), status).toUTF8String(text);
    return status > U_ZERO_ERROR ? std::nullopt : std::optional(std::move(text));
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
    std::string bytes(reader.capacity(), '\0');
    reader.read(std::as_writable_bytes(std::span(bytes)));
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t markLength = 0;
    const char* marked = ucnv_detectUnicodeSignature(bytes.data(), std::ssize(bytes), &markLength, &status);
    auto text = decoded(std::string_view(bytes).substr(markLength), marked != nullptr ? marked : "UTF-8");
    if (!text && marked == nullptr) text = decoded(bytes, "windows-1252");  // Excel's plain CSV. It covers Latin-1.
    if (!text || text->find('\0') < text->find_last_not_of('\0'))
        throw Error(file, "is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8.");
    return std::move(*text);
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
