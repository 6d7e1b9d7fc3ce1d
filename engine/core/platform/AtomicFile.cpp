#include "engine/core/platform/AtomicFile.h"

#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "engine/core/Error.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/platform/Permissions.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

/// What takes the place of a file is no more open than that was.
void setPermissionsAt(const fs::path& made, const fs::path& place) {
    setPermissionsFor(made, place.parent_path());
    std::error_code ignored;
    if (const fs::file_status earlier = fs::status(place, ignored); fs::is_regular_file(earlier))
        fs::permissions(made, ~earlier.permissions() & fs::perms::group_all, fs::perm_options::remove, ignored);
    if (fs::is_directory(fs::symlink_status(made)))
        for (const auto& entry : fs::recursive_directory_iterator(made)) setPermissionsFor(entry, made);
}

}  // namespace

void writeAtomically(const fs::path& file, const std::function<void(const fs::path&)>& write) {
    try {
        if (!file.has_filename() || fs::is_directory(file)) throw Error(file, "is a folder. Name a file instead.");
        const fs::path folder = fs::absolute(file).parent_path();
        makeFolders(folder);
        const TemporaryFolder side(folder / ".limn-writing-");
        const fs::path temporary = side.path() / file.filename();
        write(temporary);

        std::vector<fs::path> written;
        for (const auto& entry : fs::directory_iterator(side.path()))
            if (entry.path() != temporary) written.push_back(entry.path());
        written.push_back(temporary);
        for (const fs::path& path : written) {
            setPermissionsAt(path, folder / path.filename());
            syncToDisk(path);
        }
        for (const fs::path& path : written) fs::rename(path, folder / path.filename());
        syncToDisk(folder);
    } catch (const fs::filesystem_error& failure) {
        throw Error(file, "cannot be written: " + failure.code().message() + ".");
    }
}

void writeAtomically(const std::filesystem::path& file, std::string_view bytes) {
    writeAtomically(file, [&](const std::filesystem::path& temporary) {
        if (!(std::ofstream(temporary, std::ios::binary) << bytes << std::flush)) failWithErrno(temporary);
    });
}

void copyAtomically(const fs::path& from, const fs::path& to) {
    writeAtomically(to, [&](const fs::path& temporary) { fs::copy_file(from, temporary); });
}

}  // namespace limn
