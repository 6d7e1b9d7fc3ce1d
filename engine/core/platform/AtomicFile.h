#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace limn {

/// Replaces `file` in one step, durably: `write` fills a temporary file, which is then synced and renamed.
///
/// The temporary has the same name, in a hidden folder beside `file`. Any other files that `write` leaves in that
/// folder, such as the data of a detached header, are moved into place first. Missing parent folders are made.
/// All get the permissions that Permissions.h describes.
/// `write` must throw if it fails. Then, or on Error from here, `file` is as it was and no temporary remains.
void writeAtomically(const std::filesystem::path& file,
                     const std::function<void(const std::filesystem::path& temporary)>& write);

/// The same, with these bytes, or with a copy of a file.
void writeAtomically(const std::filesystem::path& file, std::string_view bytes);
void copyAtomically(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace limn
