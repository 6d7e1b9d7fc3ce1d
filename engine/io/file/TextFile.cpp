#include "engine/io/file/TextFile.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <format>

#include "engine/core/Text.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Limits.h"

namespace limn::io {
namespace {

char separatorOf(std::string_view text) {
    bool quoted = false;
    for (const char letter : text) {
        quoted = quoted != (letter == '"');
        if (!quoted && (letter == ',' || letter == ';' || letter == '\t')) return letter;
    }
    return ',';
}

}  // namespace

std::string readTextFile(const TextFile& file) {
    ByteReader reader(file.path, 0, false);
    if (reader.capacity() > largestTextFile)
        throw Error(file.path, std::format("is larger than {} MB, the limit for text.", largestTextFile >> 20));
    std::string bytes(reader.capacity(), '\0'), text;
    reader.read(std::as_writable_bytes(std::span(bytes)));

    UErrorCode status = U_ZERO_ERROR;
    std::int32_t markLength = 0;
    const char* marked = ucnv_detectUnicodeSignature(bytes.data(), std::ssize(bytes), &markLength, &status);
    const char* encoding = marked != nullptr ? marked : (file.isLatin1 ? "ISO-8859-1" : "UTF-8");
    const icu::LocalUConverterPointer converter(ucnv_open(encoding, &status));
    ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    std::u16string letters(bytes.size(), u'\0');
    char16_t* end = letters.data();
    const char* next = bytes.data() + markLength;
    ucnv_toUnicode(converter.getAlias(), &end, end + letters.size(), &next, bytes.data() + bytes.size(), nullptr, true,
                   &status);
    icu::UnicodeString(false, letters.data(), end - letters.data()).toUTF8String(text);
    // UTF-16 without a mark passes for UTF-8 with zeros in it.
    if (const std::size_t zero = text.find('\0'); status > U_ZERO_ERROR || zero < text.find_last_not_of('\0'))
        throw WrongEncoding(
            file.path, std::format(R"(line {} is not {} text. Save the file as UTF-8, which Excel calls "CSV UTF-8".)",
                                   std::ranges::count(text.substr(0, zero), '\n') + 1, encoding));
    return text;
}

std::vector<std::vector<std::string>> readCsvFile(const TextFile& file) {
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
    if (quoted) throw Error(file.path, "has a quotation mark that is never closed.");
    return rows;
}

}  // namespace limn::io
