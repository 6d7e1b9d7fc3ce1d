#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace limn::io {

/// Those that are accepted, in name order, without hidden ones. Empty if there is no such folder.
[[nodiscard]] std::vector<std::filesystem::path> entriesIn(
    const std::filesystem::path& folder, const std::function<bool(const std::filesystem::directory_entry&)>& accept);
/// The folder's entry of that name in any letter case, or an empty path.
[[nodiscard]] std::filesystem::path entryNamed(const std::filesystem::path& folder, const std::string& name);
/// In name order, without hidden ones and the study's `labels`.
[[nodiscard]] std::vector<std::filesystem::path> foldersIn(const std::filesystem::path& folder);

/// Whoever opens every file of a tree must pass such a folder by: closing the store's file drops the locks that SQLite
/// holds on it anywhere in the process.
[[nodiscard]] inline bool isStoreFolder(const std::filesystem::path& path) { return path.filename() == ".limn"; }

/// Where submitted labels go, below a study's folder.
[[nodiscard]] inline std::filesystem::path finalLabelsIn(const std::filesystem::path& folder) {
    return folder / "labels" / "final";
}

}  // namespace limn::io
