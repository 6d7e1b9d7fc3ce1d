#include "engine/core/platform/FileSystem.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "engine/core/platform/Descriptor.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

bool writeAll(int descriptor, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return false;
        bytes = bytes.subspan(std::max<ssize_t>(written, 0));
    }
    return true;
}

}  // namespace

std::error_code whyNotWritable(const fs::path& path) {
    return {::access(path.c_str(), W_OK) == 0 ? 0 : errno, std::generic_category()};
}

bool isOnFullDisk(const fs::path& path) {
    struct statvfs disk{};
    // A file system that does not know its size gives 0 for that too.
    return ::statvfs(path.c_str(), &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0;
}

std::optional<double> timeOfLastWrite(const fs::path& file) {
    struct stat status{};
    return ::stat(file.c_str(), &status) == 0 ? std::optional(static_cast<double>(status.st_mtime)) : std::nullopt;
}

void syncToDisk(const fs::path& path) {
    const Descriptor opened = Descriptor::toRead(path);
    // EINVAL: this file system cannot sync a folder.
    if (!opened || (::fsync(opened.number()) != 0 && errno != EINVAL)) failWithErrno(path);
}

fs::path writePrivateFile(const fs::path& start, const std::string& ending,
                          std::initializer_list<std::span<const std::byte>> parts) {
    std::string name = start.string() + "XXXXXX" + ending;
    const int descriptor = ::mkstemps(name.data(), static_cast<int>(ending.size()));
    if (descriptor < 0) failWithErrno(name);
    int cause = std::ranges::all_of(parts, [&](auto part) { return writeAll(descriptor, part); }) ? 0 : errno;
    if (::close(descriptor) != 0 && cause == 0) cause = errno;
    if (cause == 0) return name;
    ::unlink(name.c_str());
    errno = cause;
    failWithErrno(name);
}

TemporaryFolder::TemporaryFolder(const fs::path& start) {
    std::string name = start.string() + "XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) failWithErrno(name);
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void failWithErrno(const fs::path& path) {
    throw fs::filesystem_error("", path, std::error_code(errno, std::generic_category()));
}

}  // namespace limn
