#pragma once

#include <filesystem>

#include "engine/core/Error.h"

namespace limn::io {

/// Runs `work`, and turns the failures of the file system and of memory into an Error that names a file.
template <class Work>
auto explainingFailures(const std::filesystem::path& path, const Work& work) {
    try {
        return work();
    } catch (const std::filesystem::filesystem_error& failure) {
        throw Error(failure.path1().empty() ? path : failure.path1(),
                    "cannot be read: " + failure.code().message() + ".");
    } catch (const std::bad_alloc&) {
        throw Error(path, "does not fit in this machine's memory.");
    }
}

/// Runs `work`, whose Errors name no file, and names this one in them.
template <class Work>
auto namingFile(const std::filesystem::path& file, const Work& work) {
    return explainingFailures(file, [&] {
        try {
            return work();
        } catch (const Error& failure) {
            throw Error(file, failure.what());
        }
    });
}

}  // namespace limn::io
