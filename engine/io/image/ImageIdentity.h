#pragma once

#include <string>

namespace limn::io {

/// What tells a case's image again, from the cheapest to the surest. A part that has not been worked out is empty.
struct ImageIdentity {
    std::string stamp{};  ///< The sizes and times of its files.
    std::string mark{};   ///< Samples of their bytes, which a copy or a new name keeps.
    std::string exact{};  ///< fingerprintOf its voxels and grid.
    std::string scan{};   ///< fingerprintOfScan, which a conversion keeps too.

    [[nodiscard]] bool wasRead() const { return !exact.empty(); }
    [[nodiscard]] bool has(const std::string& fingerprint) const { return fingerprint == scan || fingerprint == exact; }
    /// By the surest part that both have. False if there is none.
    [[nodiscard]] bool sameAs(const ImageIdentity& other) const {
        if (!scan.empty() && !other.scan.empty()) return scan == other.scan;
        if (wasRead() && other.wasRead()) return exact == other.exact;
        return !mark.empty() && mark == other.mark;
    }
    bool operator==(const ImageIdentity&) const = default;
};

}  // namespace limn::io
