#pragma once

#include "engine/core/json/Json.h"
#include "engine/learn/families/Family.h"

namespace limn::learn::nnunet {

/// In name order.
[[nodiscard]] std::vector<std::filesystem::path> subfoldersOf(const std::filesystem::path& folder);

/// A folder with plans.json, dataset.json and a folder for each fold. Its functions throw Error, naming the file.
struct TrainedFolder {
    std::filesystem::path path;
    const TextReader& readText;

    [[nodiscard]] static bool isOne(const std::filesystem::path& folder);

    [[nodiscard]] Json json(const std::filesystem::path& name) const;
    /// nnInteractive's file of settings, or an empty path.
    [[nodiscard]] std::filesystem::path interactiveSettings() const;
    /// Empty if it names none.
    [[nodiscard]] std::string licence() const;
    /// The final ones of these folds. By default those of all numbered folds, or else that of fold_all.
    [[nodiscard]] std::vector<std::filesystem::path> checkpoints(const std::vector<int>& folds) const;
};

/// Runs `read`, and makes what it throws a reason why that file cannot be imported.
template <class Read>
auto blaming(const std::filesystem::path& file, const Read& read) try {
    return read();
} catch (const Json::exception& fault) {
    const std::string cause = fault.what();
    throw Error(file, "cannot be imported: " + cause.substr(cause.find("] ") + 2) + ".");
} catch (const Error& fault) {
    if (!fault.file().empty()) throw;
    throw Error(file, "cannot be imported: " + fault.cause() + (fault.cause().ends_with('.') ? "" : "."));
}

}  // namespace limn::learn::nnunet
