#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn {

/// Tells, without reading them, whether some files have been written, replaced, removed or made.
class FileWatch {
public:
    FileWatch() = default;
    explicit FileWatch(std::vector<std::filesystem::path> files) : files_(std::move(files)), stamp_(stampNow()) {}

    /// As they were at the start.
    [[nodiscard]] const std::string& stamp() const { return stamp_; }
    [[nodiscard]] std::string stampNow() const;
    [[nodiscard]] bool changed() const { return stampNow() != stamp_; }

private:
    std::vector<std::filesystem::path> files_;
    std::string stamp_;
};

/// Differs once anything has been done to the file. Unlike a FileWatch, it tells two files of one size and date apart.
[[nodiscard]] std::string changeStampOf(const std::filesystem::path& file);

}  // namespace limn
