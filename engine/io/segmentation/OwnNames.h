#pragma once

#include <filesystem>

#include "engine/core/Error.h"
#include "engine/core/volume/Label.h"

// These throw Error if a header or a table is damaged.
namespace limn::io {

/// A label holds a value that neither its file nor its dataset names, or that they disagree about.
class UnnamedValue : public Error {
public:
    using Error::Error;
};

/// The key, in dataset.json and in each label's header, whose value tells that Limn exported them together.
inline constexpr const char* exportStampKey = "limn_export";

/// What one label file calls its own values: in a label table of the same name beside it, in its header, or in the
/// index of its MONAI Label datastore. Empty if it has no names. A label that Limn has submitted follows its study
/// where that renames a label, and one that Limn has exported follows the dataset.json that was written with it.
/// Throws UnnamedValue where the header and the dataset's table disagree, and either may be right.
[[nodiscard]] LabelScheme ownNamesOf(const std::filesystem::path& label);

/// The table of the dataset in whose folder of labels the file lies. Empty if there is none.
[[nodiscard]] LabelScheme labelsOfDatasetAround(const std::filesystem::path& label);

[[nodiscard]] bool wasSubmitted(const std::filesystem::path& label);
[[nodiscard]] bool wasExported(const std::filesystem::path& label);

/// The labels of the study that the file was submitted in. Empty if it lies in none.
[[nodiscard]] LabelScheme labelsOfStudyAround(const std::filesystem::path& label);

}  // namespace limn::io
