#pragma once

#include "engine/core/study/History.h"
#include "engine/io/store/StudyStore.h"

namespace limn::io {

/// Null if it cannot be read just now. It never writes, so its owner may be at work on another machine.
[[nodiscard]] std::unique_ptr<const StudyStore> peekAtStore(const std::filesystem::path& folder);

/// For each name that a store's labels have had and have no more, the name now.
class FormerNames {
public:
    /// None for a null store, or one that cannot be read.
    explicit FormerNames(const StudyStore* store);

    [[nodiscard]] std::string current(const std::string& name) const;
    [[nodiscard]] Reading current(Reading reading) const;

private:
    std::map<std::string, std::string> byKey_;
};

}  // namespace limn::io
