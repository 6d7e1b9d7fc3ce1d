#include "engine/core/platform/FileWatch.h"

#include <sys/stat.h>

#include <format>

namespace limn {

// Not the inode, which some network shares make up anew at each look.
std::string FileWatch::stampNow() const {
    std::string stamp;
    for (const std::filesystem::path& file : files_) {
        struct stat facts{};
        if (::stat(file.c_str(), &facts) != 0) facts = {};
        stamp += std::format("{} {}.{};", facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
    }
    return stamp;
}

std::string changeStampOf(const std::filesystem::path& file) {
    struct stat facts{};
    if (::stat(file.c_str(), &facts) != 0) return "missing;";
    return std::format("{} {}.{} {}.{};", facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                       facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace limn
