#include "engine/io/volume/OutgoingVolume.h"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "engine/io/volume/LabelDeflate.h"

namespace limn::io {

namespace {

template <class Stored, class Value>
void storeAs(PixelType type, OutgoingVolume& volume, std::span<const Value> values) {
    volume.type = type;
    volume.storeVoxels = [values, channels = volume.channels](std::byte* bytes, bool interleaved) {
        const auto narrow = [](Value value) { return static_cast<Stored>(value); };
        auto* stored = reinterpret_cast<Stored*>(bytes);
        if (!interleaved || channels == 1) {
            std::ranges::transform(values, stored, narrow);
            return;
        }
        const std::size_t voxels = values.size() / channels;
        for (std::size_t voxel = 0; voxel < voxels; ++voxel)
            for (int channel = 0; channel < channels; ++channel) *stored++ = narrow(values[channel * voxels + voxel]);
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

Buffer OutgoingVolume::encode(bool interleaved, Compression compression, std::span<const std::byte> header) const {
    if (!labels.empty() && channels == 1 && compression != Compression::None)
        return deflatedLabels(header, labels, bytesOf(type), grid.size[0], compression);
    Buffer plain(header.size() + grid.voxelCount() * channels * bytesOf(type));
    std::ranges::copy(header, plain.bytes().begin());
    storeVoxels(plain.bytes().data() + header.size(), interleaved);
    return compressed(std::move(plain), compression);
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
    volume.labels = values;
}

std::ostream& operator<<(std::ostream& stream, const Buffer& buffer) {
    return stream.write(reinterpret_cast<const char*>(buffer.bytes().data()), std::ssize(buffer.bytes()));
}

}  // namespace limn::io
