#pragma once

#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/volume/LabelMap.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/volume/StoredVolume.h"

namespace limn::io {

/// A volume to be written, in any format.
struct OutgoingVolume {
    Grid grid;
    int channels = 1;
    PixelType type = PixelType::UInt8;  ///< UInt8, Int16, UInt16 or Float32.
    std::string description{};
    std::span<const std::byte> sourceHeader{};
    /// Custom fields of a NRRD header. With any, the channels are a segmentation's layers.
    std::vector<std::pair<std::string, std::string>> fields{};
    HeaderFields ownFields{};
    /// One whole channel after another or, if `interleaved`, one voxel's channels after another's.
    std::function<void(ByteWriter&, bool interleaved)> passVoxels{};

    /// As one stream, since not every reader of NRRD takes several. The header is compressed together with them.
    void writeVoxels(std::ostream& stream, bool interleaved, Compression compression,
                     std::string_view header = {}) const;
};

/// Sets `type` to the smallest that holds every value exactly, and `passVoxels`. The values must outlive the volume.
void setVoxels(OutgoingVolume& volume, std::span<const float> values);
void setVoxels(OutgoingVolume& volume, std::span<const LabelValue> values);

}  // namespace limn::io
