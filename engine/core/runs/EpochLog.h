#pragma once

#include "engine/core/training/Training.h"

namespace limn {

/// Follows a file of epochs, one a line, as `limn train --log` writes it. Other lines are passed over.
class EpochLog {
public:
    explicit EpochLog(std::filesystem::path file);

    /// Reads the whole lines that are new, and returns whether there were any.
    bool catchUp();
    /// In rising order. The epochs that a resumed run did again replace the first attempts.
    [[nodiscard]] const std::vector<EpochReport>& epochs() const { return epochs_; }

private:
    std::filesystem::path file_;
    std::size_t read_ = 0;
    std::vector<EpochReport> epochs_;
};

}  // namespace limn
