#include "engine/core/platform/ChangeStamp.h"

#include <sys/stat.h>

#include <format>

namespace limn {

std::string changeStampOf(const std::filesystem::path& file) {
    struct stat facts{};
    if (::stat(file.c_str(), &facts) != 0) return "missing;";
    return std::format("{} {}.{} {}.{};", facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                       facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

}  // namespace limn
