#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace limn {

/// The input or the machine prevents something. The message is for the user: the cause, and what to do.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    Error(const std::filesystem::path& file, const std::string& cause) : runtime_error(file.string() + ": " + cause) {}
};

/// It would destroy work, and is refused unless the user insists. The message gives only the cause: each client adds
/// its own way to insist.
class Overridable : public Error {
public:
    using Error::Error;
};

}  // namespace limn
