#pragma once

#include <cstdint>

namespace limn {

/// Which existing file an output may take the place of.
enum class Replace : std::uint8_t {
    Nothing,    ///< For a dialog, which then asks.
    OwnOutput,  ///< What the same command made of the same source, if nobody has changed it since.
    Anything,   ///< `--force`. Still no folder, and nothing in a study's store.
};

[[nodiscard]] constexpr Replace replacing(bool force) { return force ? Replace::Anything : Replace::OwnOutput; }

}  // namespace limn
