#pragma once

#include <filesystem>

// Scans, labels, stores and tables all tell of patients, so nothing that Limn makes is open to every account.
namespace limn {

/// Adds to the process's umask. Call it before any thread starts.
void closeNewFilesToOthers();

/// For a file or folder that was just made in `folder`, or is about to be moved there. It closes it to other accounts,
/// whatever a default ACL or a copied mode says. Where the folder's group may write to the folder, that group gets the
/// file too and may change it, unless the umask keeps groups out. Does nothing where the file system has no
/// permissions.
void setPermissionsFor(const std::filesystem::path& made, const std::filesystem::path& folder);

/// Like create_directories, with those permissions, and synced. Throws filesystem_error.
void makeFolders(const std::filesystem::path& folder);

}  // namespace limn
