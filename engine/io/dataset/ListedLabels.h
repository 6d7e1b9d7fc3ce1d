#pragma once

#include <filesystem>

#include "engine/io/dataset/Dataset.h"

namespace limn::io {

/// What a study knows of its labels. All is empty for a dataset that has never been opened.
struct StudyLabels {
    LabelScheme labels{};
    LabelScheme listed{};  ///< Dataset::listedLabels, as the study last saw them.
    std::vector<LabelValue> removed{};
    bool hasWork = false;  ///< Whether anything has been drawn or submitted under these names.
};

/// Gives each name that a dataset's table or its files use one of the dataset's labels, and adds those that it lacks.
/// A name stays with its label when the study renames or removes that.
class LabelLister {
public:
    /// Starts the dataset's labels from the study's, and adds its table, which `dataset.labels` holds until then.
    LabelLister(Dataset& dataset, StudyLabels study, const std::filesystem::path& tableFile);

    /// The table, with the values that its names have in the dataset.
    [[nodiscard]] const LabelScheme& table() const { return table_; }
    /// For the files that name nothing.
    [[nodiscard]] const std::vector<LabelAlias>& aliasesOfTable() const { return aliasesOfTable_; }
    [[nodiscard]] bool knows(const std::string& name) const;

    /// For one of the dataset's own files.
    [[nodiscard]] std::vector<LabelAlias> list(const LabelScheme& names);
    /// For a file that Limn has submitted, whose names are the study's own or another study's.
    void add(const LabelScheme& names);

private:
    /// Nothing if the name is new.
    [[nodiscard]] std::optional<LabelValue> valueOf(const Label& named) const;
    [[nodiscard]] bool isRemoved(LabelValue value) const;
    void settleNewName(const Label& named, const LabelScheme& table, const std::filesystem::path& tableFile);

    Dataset& dataset_;
    StudyLabels study_;
    LabelScheme table_;
    std::vector<LabelAlias> aliasesOfTable_;
};

/// Joins the dataset's table, which `dataset.labels` holds, the study's labels, and those that only the cases' files
/// know of. Says in each case what its file's names and values mean, and which labels are absent if they are empty.
void addFoundLabels(Dataset& dataset, StudyLabels study, const std::filesystem::path& tableFile);

}  // namespace limn::io
