#include "engine/io/volume/HeaderFields.h"

#include <charconv>
#include <format>
#include <ranges>

#include "engine/core/Error.h"
#include "engine/io/file/Limits.h"

namespace limn::io {
namespace {

std::string percentEncoded(std::string_view text) {
    std::string encoded;
    for (const char letter : text) {
        const bool plain = (letter >= '+' && letter <= '9') || (letter >= 'A' && letter <= 'Z') ||
                           (letter >= 'a' && letter <= 'z') || letter == '_';
        encoded += plain ? std::string(1, letter) : std::format("%{:02X}", static_cast<unsigned char>(letter));
    }
    return encoded;
}

std::string percentDecoded(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        auto byte = static_cast<unsigned char>(text[at]);
        if (byte == '%' && at + 2 < text.size()) {
            std::from_chars(text.data() + at + 1, text.data() + at + 3, byte, 16);
            at += 2;
        }
        decoded += static_cast<char>(byte);
    }
    return decoded;
}

}  // namespace

std::string encodeFields(const HeaderFields& fields) {
    std::string text;
    for (const auto& [key, value] : fields)
        text += std::format("{}{}={}", text.empty() ? "" : "&", percentEncoded(key), percentEncoded(value));
    return text;
}

std::string encodeFieldsForText(const std::filesystem::path& file, const HeaderFields& fields) {
    std::string text = encodeFields(fields);
    if (text.size() > longestTextHeader / 4)
        throw Error(file.filename(), "was not written: its header would be too long for this format. Use .nii.gz.");
    return text;
}

HeaderFields decodeFields(std::string_view text) {
    HeaderFields fields;
    for (const auto part : std::views::split(text, '&')) {
        const std::string_view pair(part.begin(), part.end());
        if (const auto equals = pair.find('='); equals != std::string_view::npos)
            fields[percentDecoded(pair.substr(0, equals))] = percentDecoded(pair.substr(equals + 1));
    }
    return fields;
}

}  // namespace limn::io
