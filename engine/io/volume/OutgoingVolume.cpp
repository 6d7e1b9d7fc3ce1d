#include "engine/io/volume/OutgoingVolume.h"

#include <algorithm>

namespace limn::io {

namespace {

template <class Stored, class Value>
void storeAs(PixelType type, OutgoingVolume& volume, std::span<const Value> values) {
    volume.type = type;
    volume.passVoxels = [values, channels = volume.channels](ByteWriter& writer, bool interleaved) {
        const auto narrow = [](Value value) { return static_cast<Stored>(value); };
        const std::size_t together = interleaved ? channels : 1, voxels = values.size() / together;
        const std::size_t atATime = (std::size_t{1} << 18) / together;
        std::vector<Stored> stored;
        for (std::size_t first = 0; first < voxels; first += atATime) {
            stored.resize(std::min(atATime, voxels - first) * together);
            if (together == 1)
                std::ranges::transform(values.subspan(first, stored.size()), stored.data(), narrow);
            else
                for (std::size_t voxel = first, n = 0; n < stored.size(); ++voxel)
                    for (int channel = 0; channel < channels; ++channel)
                        stored[n++] = narrow(values[channel * voxels + voxel]);
            writer.write(std::as_bytes(std::span(stored)));
        }
    };
}

/// `bits` is all the values, none of them negative, joined by OR.
template <class Value>
void storeUnsigned(unsigned bits, OutgoingVolume& volume, std::span<const Value> values) {
    if (bits <= UINT8_MAX)
        storeAs<std::uint8_t>(PixelType::UInt8, volume, values);
    else
        storeAs<std::uint16_t>(bits <= INT16_MAX ? PixelType::Int16 : PixelType::UInt16, volume, values);
}

}  // namespace

void OutgoingVolume::writeVoxels(std::ostream& stream, bool interleaved, Compression compression,
                                 std::string_view header) const {
    ByteWriter writer(stream, compression);
    writer.write(std::as_bytes(std::span(header)));
    passVoxels(writer, interleaved);
    writer.finish();
}

void setVoxels(OutgoingVolume& volume, std::span<const float> values) {
    int bits = 0, magnitudes = 0;
    for (const float value : values) {
        const int whole = value >= INT16_MIN && value <= UINT16_MAX ? static_cast<int>(value) : 0;
        if (static_cast<float>(whole) != value) return storeAs<float>(PixelType::Float32, volume, values);
        bits |= whole;
        magnitudes |= std::max(whole, 0);
    }
    if (bits >= 0) return storeUnsigned(bits, volume, values);
    if (magnitudes <= INT16_MAX) return storeAs<std::int16_t>(PixelType::Int16, volume, values);
    storeAs<float>(PixelType::Float32, volume, values);
}

void setVoxels(OutgoingVolume& volume, std::span<const LabelValue> values) {
    LabelValue bits = 0;
    for (const LabelValue value : values) bits |= value;
    storeUnsigned(bits, volume, values);
}

}  // namespace limn::io
