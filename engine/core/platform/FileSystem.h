#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <system_error>

// What std::filesystem lacks.
namespace limn {

/// No error if this user may write there.
[[nodiscard]] std::error_code whyNotWritable(const std::filesystem::path& path);
[[nodiscard]] bool isOnFullDisk(const std::filesystem::path& path);
/// In whole seconds since 1970. Nothing if the file is missing.
[[nodiscard]] std::optional<double> timeOfLastWrite(const std::filesystem::path& file);

/// A file or a folder. Throws filesystem_error.
void syncToDisk(const std::filesystem::path& path);

/// Writes a new file that only its owner may read, named `start`, six random letters and `ending`. Not synced.
/// Throws filesystem_error, and then leaves no file.
[[nodiscard]] std::filesystem::path writePrivateFile(const std::filesystem::path& start, const std::string& ending,
                                                     std::initializer_list<std::span<const std::byte>> parts);

/// A new folder that only its owner may enter, named `start` and six random letters. It goes with all that it holds.
class TemporaryFolder {
public:
    /// Throws filesystem_error.
    explicit TemporaryFolder(const std::filesystem::path& start);
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// Throws filesystem_error, for the cause in `errno`.
[[noreturn]] void failWithErrno(const std::filesystem::path& path);

}  // namespace limn
