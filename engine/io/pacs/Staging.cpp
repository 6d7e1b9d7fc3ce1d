#include "engine/io/pacs/Staging.h"

#include <chrono>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/io/file/Folders.h"

namespace limn::io::pacs {

namespace fs = std::filesystem;

namespace {

void deleteAbandonedPulls(const fs::path& pulls) {
    const auto expiry = fs::file_time_type::clock::now() - std::chrono::weeks(1);
    std::error_code gone;
    for (const fs::path& folder : foldersIn(pulls))
        if (fs::last_write_time(folder, gone) < expiry && !gone &&
            Descriptor::toRead(folder).tryLock(FileLock::Exclusive) != LockOutcome::HeldByAnother)
            fs::remove_all(folder, gone);
}

}  // namespace

Staging::Staging(const std::string& address, const fs::path& study) {
    if (caseCacheFolder().empty()) throw Error("A pull needs a folder to gather files in. Set HOME or XDG_CACHE_HOME.");
    const fs::path pulls = caseCacheFolder().parent_path() / "pulls";
    fs::create_directories(pulls);
    fs::permissions(pulls, fs::perms::owner_all);
    deleteAbandonedPulls(pulls);

    root_ = pulls / digestOf(address + '\n' + fs::weakly_canonical(fs::absolute(study) / "x").string());
    fs::create_directory(root_);
    lock_ = Descriptor::toRead(root_);
    if (lock_.tryLock(FileLock::Exclusive) == LockOutcome::HeldByAnother)
        throw Error(study, "is being filled from this archive already. Wait until that pull has ended.");
    fs::last_write_time(root_, fs::file_time_type::clock::now());
    for (const fs::path& folder : {partial(), complete()}) fs::create_directory(folder);
    // An earlier pull's series may not be wanted this time.
    for (const fs::path& series : foldersIn(complete())) fs::rename(series, partial() / series.filename());
}

Staging::~Staging() {
    std::error_code notEmpty;
    for (fs::directory_iterator series(partial(), notEmpty); series != fs::end(series); series.increment(notEmpty))
        fs::remove(series->path(), notEmpty);
    for (const fs::path& folder : {partial(), complete(), root_}) fs::remove(folder, notEmpty);
}

fs::path Staging::folderFor(const std::string& seriesUid) const { return partial() / digestOf(seriesUid); }

void Staging::markComplete(const std::string& seriesUid) const {
    fs::rename(folderFor(seriesUid), complete() / digestOf(seriesUid));
}

}  // namespace limn::io::pacs
