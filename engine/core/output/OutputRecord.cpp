#include "engine/core/output/OutputRecord.h"

#include <format>
#include <fstream>
#include <map>
#include <mutex>
#include <string_view>

#include "engine/core/output/OutputPaths.h"
#include "engine/core/platform/UserFolders.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

struct Record {
    std::size_t command = 0, content = 0, source = 0;
};

std::mutex recordsMutex;
std::map<fs::path, Record> recordsOfProcess;

std::size_t hashOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

std::size_t hashOfContent(const fs::path& file) {
    std::string buffer(1 << 16, '\0');
    std::size_t hash = 0;
    for (const fs::path& part : {file, detachedDataOf(file)})
        for (std::ifstream in(part, std::ios::binary); in.read(buffer.data(), std::ssize(buffer)).gcount() > 0;)
            hash = hash * 31 + hashOf(std::string_view(buffer).substr(0, in.gcount()));
    return hash;
}

/// Empty if the user has no home.
fs::path recordFileOf(const fs::path& file) {
    const fs::path state = userStateFolder();
    return state.empty() ? state : state / "outputs" / std::format("{:016x}", hashOf(file.native()));
}

}  // namespace

Origin originOf(const fs::path& file, const std::string& command, const fs::path& source) {
    std::error_code missing;
    if ((fs::status(file, missing).permissions() & fs::perms::owner_write) == fs::perms::none) return Origin::Unknown;
    Record stored, own;
    std::ifstream(recordFileOf(file)) >> stored.command >> stored.content >> stored.source;
    if (const std::scoped_lock lock(recordsMutex); recordsOfProcess.contains(file)) own = recordsOfProcess[file];
    for (const Record& record : {stored, own})
        if (record.command == hashOf(command) && record.content == hashOfContent(file))
            return record.source == hashOf(source.native()) ? Origin::SameSource : Origin::OtherSource;
    return Origin::Unknown;
}

void recordOutput(const fs::path& file, const std::string& command, const fs::path& source) {
    const Record record{hashOf(command), hashOfContent(file), hashOf(source.native())};
    const fs::path kept = recordFileOf(file);
    std::error_code unwritable;
    fs::create_directories(kept.parent_path(), unwritable);
    std::ofstream(kept) << std::format("{} {} {}\n", record.command, record.content, record.source);
    const std::scoped_lock lock(recordsMutex);
    recordsOfProcess[file] = record;
}

}  // namespace limn
