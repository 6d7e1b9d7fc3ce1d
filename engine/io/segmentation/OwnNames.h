#pragma once

#include <filesystem>

#include "engine/core/volume/Label.h"
#include "engine/io/file/TextFile.h"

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

/// Release 0.1 read what is not UTF-8 as Latin-1, and its studies hold names and splits that came from that. So in
/// those studies alone a dataset's file is still read so, with a fault that says it.
[[nodiscard]] TextFile textOfDataset(const std::filesystem::path& folder, const std::filesystem::path& file,
                                     std::vector<Error>* faults = nullptr);

/// The table of the dataset in whose folder of labels the file lies. Empty if there is none.
[[nodiscard]] LabelScheme labelsOfDatasetAround(const std::filesystem::path& label);

[[nodiscard]] bool wasSubmitted(const std::filesystem::path& label);
[[nodiscard]] bool wasExported(const std::filesystem::path& label);

/// The labels of the study that the file was submitted in. Empty if it lies in none.
[[nodiscard]] LabelScheme labelsOfStudyAround(const std::filesystem::path& label);

}  // namespace limn::io
