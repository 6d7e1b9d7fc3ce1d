#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// Which command wrote which file, of which source. It is kept among the user's state, as checksums alone.
// The paths are real ones. Any thread may call these.
namespace limn {

enum class Origin : std::uint8_t {
    Unknown,  ///< Another command, another program or another user wrote it, or has changed or write-protected it.
    OtherSource,
    SameSource
};

[[nodiscard]] Origin originOf(const std::filesystem::path& file, const std::string& command,
                              const std::filesystem::path& source);
/// Where the user's state cannot be written, only this process will know.
void recordOutput(const std::filesystem::path& file, const std::string& command, const std::filesystem::path& source);

}  // namespace limn
