#include "engine/core/output/OutputRecord.h"

#include <format>
#include <fstream>
#include <map>
#include <mutex>

#include "engine/core/Digest.h"
#include "engine/core/output/OutputPaths.h"
#include "engine/core/platform/UserFolders.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

struct Record {
    std::string command, content, source;  ///< Digests.
};

std::mutex recordsMutex;
std::map<fs::path, Record> recordsOfProcess;

/// With its detached data, if it has any.
std::string digestOfContent(const fs::path& file) {
    return digestOfFiles({file}).value_or("unread") + digestOfFiles({detachedDataOf(file)}).value_or("");
}

/// Empty if the user has no home.
fs::path recordFileOf(const fs::path& file) {
    const fs::path state = userStateFolder();
    return state.empty() ? state : state / "outputs" / digestOf(file.native());
}

}  // namespace

Origin originOf(const fs::path& file, const std::string& command, const fs::path& source) {
    std::error_code missing;
    if ((fs::status(file, missing).permissions() & fs::perms::owner_write) == fs::perms::none) return Origin::Unknown;
    Record stored, own;
    std::ifstream(recordFileOf(file)) >> stored.command >> stored.content >> stored.source;
    if (const std::scoped_lock lock(recordsMutex); recordsOfProcess.contains(file)) own = recordsOfProcess[file];
    for (const Record& record : {stored, own})
        if (record.command == digestOf(command) && record.content == digestOfContent(file))
            return record.source == digestOf(source.native()) ? Origin::SameSource : Origin::OtherSource;
    return Origin::Unknown;
}

void recordOutput(const fs::path& file, const std::string& command, const fs::path& source) {
    const Record record{digestOf(command), digestOfContent(file), digestOf(source.native())};
    const fs::path kept = recordFileOf(file);
    std::error_code unwritable;
    fs::create_directories(kept.parent_path(), unwritable);
    std::ofstream(kept) << std::format("{} {} {}\n", record.command, record.content, record.source);
    const std::scoped_lock lock(recordsMutex);
    recordsOfProcess[file] = record;
}

}  // namespace limn
