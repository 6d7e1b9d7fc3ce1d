#pragma once

#include <cstdint>
#include <optional>

#include "engine/core/edit/Corrections.h"
#include "engine/core/edit/Edit.h"
#include "engine/core/volume/LabelMap.h"
#include "engine/io/store/Database.h"

// How the study store holds edits and masks: runs, as variable-length integers. Part of the store's format.
namespace limn::io {

[[nodiscard]] Blob encodeEdit(const Edit& edit);
/// After the runs of the map, each overlapping label follows as a run of no length, and then its spans.
[[nodiscard]] Blob encodeMask(const LabelMap& mask, const SpansByLabel& overlapping = {});
/// Nothing if the bytes are damaged or do not fit the grid.
[[nodiscard]] std::optional<Edit> decodeEdit(const Blob& bytes, const Grid& grid);
[[nodiscard]] std::optional<Flattened> decodeMask(const Blob& bytes, const Grid& grid);
[[nodiscard]] std::size_t voxelsInMask(const Blob& bytes);

[[nodiscard]] Blob encodeCorrections(const Corrections& corrections);
/// None if the bytes are damaged.
[[nodiscard]] Corrections decodeCorrections(const Blob& bytes);

/// These cover the place where the bytes are stored too.
[[nodiscard]] std::int64_t checksumOfEdit(const Blob& bytes, std::int64_t draft, std::int64_t position);
[[nodiscard]] std::int64_t checksumOfBase(const Blob& bytes, std::int64_t draft);

[[nodiscard]] Blob encodeSpans(const Spans& spans);
[[nodiscard]] std::optional<Spans> decodeSpans(const Blob& bytes, const Grid& grid);

}  // namespace limn::io
