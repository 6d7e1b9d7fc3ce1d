#include "engine/io/pacs/Archive.h"

#include <algorithm>
#include <cctype>
#include <format>

namespace limn::io::pacs {
namespace {

/// From PS3.7, annex C, and PS3.4, annexes B and C.
const char* meaningOf(unsigned status) {
    switch (status) {
        case 0x0110:
            return "a failure in processing";
        case 0x0111:
            return "it has the instance already";
        case 0x0122:
            return "it does not support this kind of object";
        case 0x0124:
            return "not authorised";
        case 0xA701:
        case 0xA702:
            return "it could not send the files";
        case 0xA801:
            return "it does not know Limn's AE title as a destination, which its administrator must add";
        case 0xB000:
            return "it changed some attributes";
        case 0xB006:
            return "it discarded some attributes";
        case 0xB007:
            return "the data do not match their class";
        case 0xFE00:
            return "it broke off";
        default:
            break;
    }
    if ((status & 0xFF00U) == 0xA700) return "out of resources";
    if ((status & 0xFF00U) == 0xA900) return "the data do not match their class";
    return (status & 0xF000U) == 0xC000 ? "unable to process" : "of no standard meaning";
}

}  // namespace

std::unique_ptr<Archive> archiveAt(const Endpoint& endpoint) {
    dicom::startToolkit();
    return endpoint.isWeb ? webArchive(endpoint) : dimseArchive(endpoint);
}

bool isPlainUid(const std::string& uid) {
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '.' || letter == '-';
    };
    return !uid.empty() && uid.size() <= 64 && uid.front() != '.' && std::ranges::all_of(uid, isPlain);
}

std::string describeStatus(unsigned status) { return std::format("status {:04X}, {}", status, meaningOf(status)); }

}  // namespace limn::io::pacs
