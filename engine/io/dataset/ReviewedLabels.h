#pragma once

#include "engine/io/dataset/Dataset.h"
#include "engine/io/readers/HistoryFolder.h"
#include "engine/io/store/KnownImages.h"

namespace limn::io {

/// What the history of a study with several readers adds to its listing. It holds whatever a killed or racing process
/// has left among the final labels.
class ReviewedLabels {
public:
    explicit ReviewedLabels(const std::filesystem::path& study);

    /// By case id, the image that was last read, with the label files that were drawn on any.
    [[nodiscard]] std::map<std::string, KnownImage> images() const;
    /// Leaves a case that several have labelled only its agreed label, and that label's absent marks.
    void applyTo(Dataset& dataset) const;

private:
    std::string firstReader_;
    std::optional<HistoryFolder> history_;
};

}  // namespace limn::io
