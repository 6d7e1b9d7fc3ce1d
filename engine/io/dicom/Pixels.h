#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcfcache.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/io/dicom/Toolkit.h"

class DcmPixelItem;

namespace limn::io::dicom {

/// The frames of a file, in any transfer syntax, one at a time.
class Pixels {
public:
    [[nodiscard]] static bool areIn(File& file);
    /// Reads no pixel. Throws Error if the header claims more than the file holds.
    explicit Pixels(File& file);

    [[nodiscard]] int frames() const { return frames_; }
    [[nodiscard]] std::size_t perFrame() const { return static_cast<std::size_t>(size_[0]) * size_[1]; }
    /// Why the frames cannot be decoded, as a sentence; empty if they can.
    [[nodiscard]] std::string obstacle() const;

    /// Decodes a frame. Throws Error.
    void load(int frame);
    /// Gives the loaded frame's stored values times `slope` plus `intercept`.
    void rescale(double slope, double intercept, std::span<float> values) const;
    /// Calls `visit` with the loaded frame, as unsigned numbers of one or two bytes. Throws Error for larger ones.
    template <class Visit>
    void visitWhole(const Visit& visit) const {
        if (bytesEach_ > 2) throw Error(file_.path(), "has more than 16 bits a pixel.");
        if (bytesEach_ == 1) return visit(samples_.data());
        visit(reinterpret_cast<const std::uint16_t*>(samples_.data()));
    }
    /// The stored value that an attribute such as PixelPaddingValue means, whichever sign it was written with.
    [[nodiscard]] int signedLikePixels(int word) const {
        return signed_ ? static_cast<std::int16_t>(word) : word & 0xffff;
    }

private:
    void findFrames();
    [[nodiscard]] std::vector<std::uint8_t> compressedFrame(int frame);
    [[nodiscard]] bool decode(int frame);
    [[nodiscard]] bool decodeWithToolkit(int frame);
    void unpackBits(std::span<const std::uint8_t> packed, std::size_t firstBit);

    File& file_;
    DcmElement* element_ = nullptr;
    DcmFileCache cache_;
    E_TransferSyntax compression_ = EXS_Unknown;
    std::array<int, 2> size_{};
    int frames_ = 1, bitsAllocated_ = 0, bitsStored_ = 0, lowBit_ = 0, components_ = 1;
    std::size_t frameBits_ = 0;  ///< From one uncompressed frame to the next.
    bool signed_ = false, floating_ = false;
    std::vector<DcmPixelItem*> fragments_;  ///< Empty if the pixels are not compressed. The first is the offset table.
    std::vector<std::size_t> firstFragments_;

    std::vector<std::uint8_t> samples_;
    int bytesEach_ = 1;
};

// The Real World Value Mapping, which takes stored values to a quantity such as Bq/ml. Of several quantities, the first
// is used.

/// Whether the frame has a mapping that gives other values than this rescale.
[[nodiscard]] bool mapsOtherwise(const Frame& frame, double slope, double intercept);
/// These two for such a frame.
[[nodiscard]] std::string realWorldUnitsOf(File& file, const Frame& frame);
/// A stored value that is not mapped becomes NaN. Throws Error if the mapping is damaged.
void mapToRealWorld(File& file, const Frame& frame, const Pixels& pixels, std::span<float> values);

}  // namespace limn::io::dicom
