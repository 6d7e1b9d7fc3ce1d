#include "engine/io/file/Folders.h"

#include <algorithm>

#include "engine/core/Text.h"
#include "engine/io/file/Limits.h"

namespace limn::io {

namespace fs = std::filesystem;

std::vector<fs::path> entriesIn(const fs::path& folder, const std::function<bool(const fs::directory_entry&)>& accept) {
    std::vector<fs::path> entries;
    if (std::error_code absent; !fs::is_directory(folder, absent)) return entries;
    std::size_t count = 0;
    for (const auto& entry : fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
        checkFileCount(folder, ++count);
        if (!entry.path().filename().string().starts_with('.') && accept(entry)) entries.push_back(entry.path());
    }
    std::ranges::sort(entries, {}, &fs::path::native);
    return entries;
}

fs::path entryNamed(const fs::path& folder, const std::string& name) {
    if (fs::exists(folder / name)) return folder / name;
    for (const auto& entry : fs::directory_iterator(folder))
        if (lowerCase(entry.path().filename()) == lowerCase(name)) return entry.path();
    return {};
}

std::vector<fs::path> foldersIn(const fs::path& folder) {
    return entriesIn(folder, [](const fs::directory_entry& entry) {
        std::error_code unreadable;
        return entry.is_directory(unreadable) && entry.path().filename() != "labels";
    });
}

}  // namespace limn::io
