#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

namespace limn {

/// The input or the machine prevents something. The message is for the user: the cause, and what to do.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    Error(const std::filesystem::path& file, const std::string& cause)
        : runtime_error(file.string() + ": " + cause), fileLength_(file.native().size()) {}

    /// The file at fault, or an empty path.
    [[nodiscard]] std::filesystem::path file() const { return std::string(what()).substr(0, fileLength_.value_or(0)); }
    /// The message without that file's name.
    [[nodiscard]] std::string cause() const { return std::string(what()).substr(fileLength_ ? *fileLength_ + 2 : 0); }

private:
    std::optional<std::size_t> fileLength_;  ///< In the message, so that copying cannot throw.
};

/// It would destroy work, and is refused unless the user insists. The message gives only the cause: each client adds
/// its own way to insist.
class Overridable : public Error {
public:
    using Error::Error;
};

}  // namespace limn
