#include "engine/io/store/StoreFolder.h"

#include <map>
#include <mutex>

#include "engine/core/Error.h"
#include "engine/core/platform/Descriptor.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/platform/Permissions.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/io/file/Fingerprint.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// Empty if the user has no home.
fs::path userFolderFor(const fs::path& study) {
    const fs::path data = userDataFolder();
    return data.empty() ? "" : data / "studies" / fingerprintOfText(study.native());
}

bool hasStore(const fs::path& folder) {
    std::error_code cause, none;
    const bool exists = !folder.empty() && fs::exists(folder / storeFileName, cause);
    // Going on without it would lose the split, and pair labels with images that they were not drawn on.
    if (cause == std::errc::permission_denied && fs::is_directory(folder, none))
        throw Error(folder, "holds the study's store, but you may not read it. Ask its owner to share it.");
    return exists;
}

bool isWritableOrAbsent(const fs::path& path) {
    const std::error_code cause = whyNotWritable(path);
    return !cause || cause == std::errc::no_such_file_or_directory;
}

// The store itself comes last and in one step, since it marks the copy as complete.
void copyStore(const fs::path& from, const fs::path& to) {
    const fs::path unfinished = to / "copy.sqlite";
    for (const auto& entry : fs::recursive_directory_iterator(from)) {
        if (!entry.is_regular_file()) continue;
        const fs::path target =
            entry.path() == from / storeFileName ? unfinished : to / entry.path().lexically_relative(from);
        makeFolders(target.parent_path());
        fs::remove(target);
        fs::copy_file(entry.path(), target);
        fs::permissions(target, fs::perms::owner_write, fs::perm_options::add);
        setPermissionsFor(target, to);
    }
    fs::rename(unfinished, to / storeFileName);
}

}  // namespace

fs::path findStoreFolder(const fs::path& study) {
    for (const fs::path& folder : {userFolderFor(study), study / ".limn"})
        if (hasStore(folder)) return folder;
    return {};
}

fs::path makeStoreFolder(const fs::path& study) {
    fs::path inside = study / ".limn", outside = userFolderFor(study);
    if (hasStore(outside)) return outside;
    if (isWritableOrAbsent(study) && isWritableOrAbsent(inside) && isWritableOrAbsent(inside / storeFileName)) {
        makeFolders(inside);
        return inside;
    }
    if (outside.empty())
        throw Error(study, "is read-only, and there is no home folder to keep edits in. Set XDG_DATA_HOME.");
    // What a window that has the study open stores later would never reach the copy.
    if (Descriptor::toRead(inside / "lock").tryLock(FileLock::Shared) == LockOutcome::HeldByAnother)
        throw Error(study, "is read-only, and already open in a Limn window or script. Close that one first.");
    makeFolders(outside);
    if (hasStore(inside)) copyStore(inside, outside);
    return outside;
}

void closeStoreFolder(const fs::path& folder) {
    setPermissionsFor(folder, folder.parent_path());
    for (const auto& entry : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied))
        setPermissionsFor(entry.path(), entry.path().parent_path());
}

std::shared_ptr<void> lockStoreFolder(const fs::path& folder, const fs::path& study) {
    // One process may open a study again before it lets go of it.
    static std::mutex mutex;
    static std::map<fs::path, std::weak_ptr<Descriptor>> held;
    const std::scoped_lock guard(mutex);
    if (auto lock = held[folder].lock()) return lock;
    auto lock = std::make_shared<Descriptor>(Descriptor::toWrite(folder / "lock", 0666));
    if (!*lock) failWithErrno(folder / "lock");
    if (lock->tryLock(FileLock::Exclusive) == LockOutcome::HeldByAnother)
        throw Error(
            study,
            "is already open in another Limn window or script. Close that one first, or work as another reader.");
    held[folder] = lock;
    return lock;
}

void requireRoomToWrite(fs::path path) {
    while (const std::error_code cause = whyNotWritable(path)) {
        if (cause != std::errc::no_such_file_or_directory || path == path.parent_path())
            throw Error(path, "cannot be written: " + cause.message() + ".");
        path = path.parent_path();
    }
    if (isOnFullDisk(path)) throw Error(path, "is on a full disk. Make some room there.");
}

void removeUnfinishedWrites(const fs::path& folder) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored))
        if (entry.path().filename().string().starts_with(".limn-writing-")) fs::remove_all(entry.path(), ignored);
}

}  // namespace limn::io
