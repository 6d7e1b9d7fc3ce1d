#pragma once

#include <filesystem>
#include <memory>

namespace limn::io {

inline constexpr const char* storeFileName = "study.sqlite";
/// It is made after the store, so without one it shows that the store was lost.
inline constexpr const char* versionFolderName = "models";

/// The folder that holds a study's store, or an empty path if it has none yet. `study` is canonical.
/// Throws Error if there is one that this user may not look into.
[[nodiscard]] std::filesystem::path findStoreFolder(const std::filesystem::path& study);

/// Makes a writable one: .limn in the study or, where that is read-only, a folder among the user's data,
/// which starts as a copy of .limn.
[[nodiscard]] std::filesystem::path makeStoreFolder(const std::filesystem::path& study);

/// Takes the folder and the store in it out of the reach of other accounts.
void closeStoreFolder(const std::filesystem::path& folder);

/// Keeps other processes out of a store for as long as any copy of the result lives, or this process does.
/// Throws Error if another has it.
[[nodiscard]] std::shared_ptr<void> lockStoreFolder(const std::filesystem::path& folder,
                                                    const std::filesystem::path& study);

/// Throws Error if the file or folder, or else the folder that it would be made in, is read-only or on a full disk.
void requireRoomToWrite(std::filesystem::path path);

/// Deletes what a killed process left of the files that it was writing in a folder. Only the study's writer may.
void removeUnfinishedWrites(const std::filesystem::path& folder);

}  // namespace limn::io
