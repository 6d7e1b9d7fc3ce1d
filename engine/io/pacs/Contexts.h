#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/archive/ArchiveServices.h"

// The presentation contexts of associations: which kinds of object travel, and in which transfer syntaxes.
namespace limn::io::pacs {

inline constexpr std::size_t mostContexts = 128;

struct Context {
    const char* sopClass;
    std::vector<const char*> syntaxes;
    bool receives = false;  ///< Limn takes the storing side's role, as in a C-GET.
};

[[nodiscard]] Context uncompressedContext(const char* sopClass);
/// What a series of this modality may hold, the likeliest first.
[[nodiscard]] std::vector<Context> contextsToReceive(const std::string& modality);
/// They refer to the files. Limn never compresses or decompresses what it sends.
[[nodiscard]] std::vector<Context> contextsToSend(std::span<const OutgoingFile> files);
/// One that Limn reads, and a lossy one only if there is no other. Null if there is none.
[[nodiscard]] const char* preferredSyntax(const std::vector<std::string_view>& offered);

}  // namespace limn::io::pacs
