#pragma once

#include "engine/core/volume/LabelMap.h"
#include "engine/io/file/ByteStream.h"

namespace limn::io {

/// Compresses a header and then labels, of one byte each or of two. It looks only for runs and for repeats of the row
/// before, which is all that labels have, and needs no copy of them. That is several times faster than a library.
[[nodiscard]] Buffer deflatedLabels(std::span<const std::byte> header, std::span<const LabelValue> labels,
                                    std::size_t bytesEach, std::size_t rowLength, Compression compression);

}  // namespace limn::io
