#include "engine/core/platform/Permissions.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/core/platform/FileSystem.h"

namespace limn {
namespace {

/// The umask, which cannot be read safely once threads run.
mode_t withheld = S_IRWXO;

}  // namespace

void closeNewFilesToOthers() {
    withheld |= ::umask(S_IRWXG | S_IRWXO);
    ::umask(withheld);
}

void setPermissionsFor(const std::filesystem::path& made, const std::filesystem::path& folder) {
    struct stat own{}, around{};
    if (::lstat(made.c_str(), &own) != 0 || S_ISLNK(own.st_mode) || ::stat(folder.c_str(), &around) != 0) return;
    mode_t mode = own.st_mode & (S_ISGID | S_IRWXU | S_IRWXG) & ~withheld;
    // The group of a folder such as /tmp is no team.
    const bool shared = (around.st_mode & S_IWGRP) != 0 && (around.st_mode & S_ISVTX) == 0 && (mode & S_IRGRP) != 0;
    if (shared && ::chown(made.c_str(), static_cast<uid_t>(-1), around.st_gid) == 0)
        mode |= S_ISDIR(own.st_mode) ? S_IWGRP | S_ISGID : S_IWGRP;
    ::chmod(made.c_str(), mode);
}

void makeFolders(const std::filesystem::path& folder) {
    if (std::filesystem::is_directory(folder)) return;
    const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
    makeFolders(parent);
    if (std::filesystem::create_directory(folder)) setPermissionsFor(folder, parent);
    syncToDisk(parent);
}

}  // namespace limn
