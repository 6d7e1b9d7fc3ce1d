#include "engine/io/volume/TextHeader.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Limits.h"

namespace limn::io {

std::string TextHeader::operator[](const std::string& key) const {
    const auto found = fields.find(key);
    return found == fields.end() ? std::string() : found->second;
}

TextHeader readTextHeader(const fs::path& file, char separator, const std::function<bool(const std::string&)>& isLast) {
    ByteReader reader(file, 0, false);
    TextHeader header;
    std::string line;
    for (bool more = true; more && !header.complete && header.end < longestTextHeader;) {
        std::byte next{};
        more = reader.read({&next, 1}) == 1;
        header.end += more ? 1 : 0;
        if (more && next != std::byte{'\n'}) {
            line += static_cast<char>(next);
            continue;
        }
        if (!more && line.empty()) break;
        const auto split = std::min(line.find(separator), line.size());
        std::string key = lowerCase(trimmed(line.substr(0, split)));
        std::erase(key, ' ');
        const bool isCustomPair = line.compare(split, 2, ":=") == 0;
        if (isCustomPair)
            header.custom[line.substr(0, split)] = trimmed(line.substr(split + 2));
        else
            header.fields[key] = trimmed(line.substr(std::min(split + 1, line.size())));
        header.complete = isLast(key);
        line.clear();
    }
    if (header.end >= longestTextHeader)
        throw Error(file, std::format("has no header that ends within {} MB, the limit.", longestTextHeader >> 20));
    return header;
}

TextHeader readNrrdLines(const fs::path& file) {
    return readTextHeader(file, ':', [](const std::string& key) { return key.empty(); });
}

}  // namespace limn::io
