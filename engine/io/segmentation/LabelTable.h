#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/volume/Label.h"
#include "engine/core/volume/LabelRegion.h"
#include "engine/io/file/TextFile.h"

// Files that give values their names and colours. These throw Error, naming the file and the line.
namespace limn::io {

/// By the ending: ITK-SNAP's .txt and .label, Slicer's .ctbl and .csv, .tsv and .json.
[[nodiscard]] bool isLabelTable(const std::filesystem::path& file);
/// Without the value 0. No value comes twice, but a name may.
[[nodiscard]] LabelScheme readLabelTable(const TextFile& file);
/// For Slicer if the ending is .ctbl, and for ITK-SNAP if it is .txt or .label.
void writeLabelTable(const std::filesystem::path& file, const LabelScheme& labels);

/// The table of this name in a folder, if there is one: NAME.ctbl, NAME.label, or a NAME.txt that says it is a table.
[[nodiscard]] std::optional<std::filesystem::path> labelTableIn(const std::filesystem::path& folder,
                                                                const std::string& name);

/// What nnU-Net calls the value of voxels that nobody has labelled.
inline constexpr const char* ignoreName = "ignore";

struct DescribedLabels {
    LabelScheme labels{};
    std::optional<LabelValue> ignored{};  ///< Marks voxels that nobody has labelled.
    std::vector<LabelRegion> regions{};   ///< In the file's order. Empty unless one of them has several values.

    /// With a label "ignore" for that value.
    [[nodiscard]] LabelScheme withIgnored() const;
};

/// From the `labels` of a dataset.json: values to names, names to values or to lists of them, or a list of names.
[[nodiscard]] DescribedLabels labelsInJson(const nlohmann::ordered_json& labels, const std::filesystem::path& file);

}  // namespace limn::io
