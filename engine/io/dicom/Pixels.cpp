#include "engine/io/dicom/Pixels.h"

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>

#include <algorithm>
#include <format>

#include "engine/io/dicom/Codestream.h"
#include "engine/io/file/Limits.h"

namespace limn::io::dicom {
namespace {

/// A few bytes of JPEG 2000 or JPEG-LS can describe a blank frame of any size, so the file's length is no check.
constexpr std::size_t mostCompressedPixels = 8192 * 8192;

DcmElement* pixelsOf(File& file) {
    DcmElement* element = nullptr;
    for (const DcmTagKey& tag : {DCM_PixelData, DCM_FloatPixelData, DCM_DoubleFloatPixelData})
        if (file.data().findAndGetElement(tag, element).good()) return element;
    return nullptr;
}

bool isJpeg2000(E_TransferSyntax syntax) {
    return syntax == EXS_JPEG2000LosslessOnly || syntax == EXS_JPEG2000 || syntax == EXS_HighThroughputJPEG2000 ||
           syntax == EXS_HighThroughputJPEG2000LosslessOnly ||
           syntax == EXS_HighThroughputJPEG2000withRPCLOptionsLosslessOnly;
}

template <class Sample, class Value>
void convert(const std::uint8_t* samples, std::span<float> values, const Value& valueOf) {
    const auto* from = reinterpret_cast<const Sample*>(samples);
    float* to = values.data();
    for (std::size_t n = 0; n < values.size(); ++n) to[n] = static_cast<float>(valueOf(from[n]));
}

}  // namespace

bool Pixels::areIn(File& file) { return pixelsOf(file) != nullptr; }

Pixels::Pixels(File& file) : file_(file), element_(pixelsOf(file)) {
    if (element_ == nullptr) throw Error(file.path(), "is cut short: it has no pixels. Copy it again.");
    DcmItem& data = file.data();
    size_ = {wholeNumber(data, DCM_Columns), wholeNumber(data, DCM_Rows)};
    frames_ = std::max(1, wholeNumber(data, DCM_NumberOfFrames));
    components_ = wholeNumber(data, DCM_SamplesPerPixel, 1);
    bitsAllocated_ = wholeNumber(data, DCM_BitsAllocated);
    bitsStored_ = wholeNumber(data, DCM_BitsStored, bitsAllocated_);
    signed_ = wholeNumber(data, DCM_PixelRepresentation) == 1;
    floating_ = element_->getTag() != DCM_PixelData;
    if (std::ranges::min(size_) < 1 || bitsStored_ < 1 || bitsStored_ > bitsAllocated_)
        throw Error(file.path(), std::format("is damaged: its header claims {}x{} pixels with {} of {} bits.", size_[0],
                                             size_[1], bitsStored_, bitsAllocated_));

    if (auto* pixels = dynamic_cast<DcmPixelData*>(element_)) {
        const DcmRepresentationParameter* parameter = nullptr;
        DcmPixelSequence* sequence = nullptr;
        pixels->getOriginalRepresentationKey(compression_, parameter);
        if (pixels->getEncapsulatedRepresentation(compression_, parameter, sequence).good())
            for (DcmObject* next = nullptr; (next = sequence->nextInContainer(next)) != nullptr;)
                fragments_.push_back(static_cast<DcmPixelItem*>(next));
    }
    frameBits_ = perFrame() * bitsAllocated_;
    const double claimed = static_cast<double>(frameBits_) * frames_ / 8;
    double held = fragments_.empty() ? element_->getLength() : 0;
    for (const DcmPixelItem* fragment : fragments_) held += fragment->getLengthField();
    const auto refuse = [&] {
        throw Error(file.path(),
                    std::format("is damaged or cut short: its header claims {} frame(s) of {}x{} pixels, but "
                                "it holds {:.0f} bytes of them.",
                                frames_, size_[0], size_[1], held));
    };
    if (fragments_.empty()) {
        // Single bits run straight across frames, but some writers begin each frame on a new byte.
        const std::size_t padded = (frameBits_ + 7) / 8 * frames_;
        if (held > claimed + 2 && held >= padded && held <= padded + 1) frameBits_ = padded / frames_ * 8;
        const double expected = static_cast<double>(frameBits_) * frames_ / 8;
        // Far more than is claimed means that the size is wrong, and every row would begin in the wrong place.
        if (held < claimed || (components_ == 1 && held >= expected + std::max(256.0, expected / frames_ / 8)))
            refuse();
        const int highBit = wholeNumber(data, DCM_HighBit, bitsStored_ - 1);
        lowBit_ = highBit < bitsAllocated_ ? std::max(0, highBit + 1 - bitsStored_) : 0;
    } else if (obstacle().empty()) {
        constexpr double bestRunLengthRatio = 64;
        if (std::ssize(fragments_) <= frames_ ||
            (compression_ == EXS_RLELossless && claimed > bestRunLengthRatio * held))
            refuse();
        if (perFrame() > mostCompressedPixels)
            throw Error(file.path(), std::format("claims {}x{} pixels. The limit for a compressed slice is {}.",
                                                 size_[0], size_[1], mostCompressedPixels));
    }
    if (static_cast<std::size_t>(frames_) > mostFiles)
        throw Error(file.path(), std::format("claims {} frames. The limit is {}.", frames_, mostFiles));
}

std::string Pixels::obstacle() const {
    if (components_ != 1) return "It is in colour.";
    const int floatBits = element_->getTag() == DCM_FloatPixelData ? 32 : 64;
    const bool usual = bitsAllocated_ == 1 || bitsAllocated_ == 8 || bitsAllocated_ == 16;
    const bool bigEndian = DcmXfer(file_.data().getOriginalXfer()).isBigEndian();
    if (floating_ ? bitsAllocated_ != floatBits : !usual && (bitsAllocated_ != 32 || bigEndian))
        return std::format("Its pixels are stored in {} bits, in a way that Limn does not read.", bitsAllocated_);
    if (fragments_.empty() || isJpeg2000(compression_) ||
        DcmCodecList::canChangeCoding(compression_, EXS_LittleEndianExplicit))
        return {};
    return std::format("It is compressed as {}, which Limn does not read. Export it uncompressed.",
                       DcmXfer(compression_).getXferName());
}

// The offset table is often empty or wrong, but a frame's first bytes are unmistakable.
void Pixels::findFrames() {
    for (std::size_t n = 1; n < fragments_.size(); ++n) {
        std::array<std::uint8_t, 8> start{};
        if (n == 1 || std::ssize(fragments_) == frames_ + 1 ||
            (frames_ > 1 && fragments_[n]->getPartialValue(start.data(), 0, start.size(), &cache_).good() &&
             startsCodestream(start)))
            firstFragments_.push_back(n);
    }
    if (std::ssize(firstFragments_) != frames_)
        throw Error(file_.path(),
                    std::format("is damaged: it claims {} frames, but holds {}.", frames_, firstFragments_.size()));
    firstFragments_.push_back(fragments_.size());
}

std::vector<std::uint8_t> Pixels::compressedFrame(int frame) {
    std::vector<std::uint8_t> bytes;
    for (std::size_t n = firstFragments_[frame]; n < firstFragments_[frame + 1]; ++n) {
        const std::size_t at = bytes.size(), length = fragments_[n]->getLengthField();
        bytes.resize(at + length);
        if (length > 0 && fragments_[n]->getPartialValue(&bytes[at], 0, length, &cache_).bad()) return {};
    }
    return bytes;
}

bool Pixels::decodeWithToolkit(int frame) {
    if (compression_ != EXS_RLELossless) {
        // The codecs trust the data set's size, and would return another one's rows cut up wrongly.
        const auto header = jpegHeaderOf(compressedFrame(frame));
        if (!header || header->size != size_ || header->components != 1 || header->bits > 8 * bytesEach_) return false;
        const bool jpegLs = compression_ == EXS_JPEGLSLossless || compression_ == EXS_JPEGLSLossy;
        if (header->bits <= 8 && !jpegLs) bytesEach_ = 1;
    }
    auto fragment = static_cast<Uint32>(firstFragments_[frame]);
    OFString colourModel;
    return element_
        ->getUncompressedFrame(&file_.data(), frame, fragment, samples_.data(), samples_.size(), colourModel, &cache_)
        .good();
}

void Pixels::unpackBits(std::span<const std::uint8_t> packed, std::size_t firstBit) {
    std::ranges::fill(samples_, 0);
    for (std::size_t byte = 0; byte < packed.size(); ++byte)
        for (std::size_t bits = packed[byte], n = 8 * byte - firstBit; bits != 0; bits >>= 1, ++n)
            if (n < perFrame()) samples_[n] = bits & 1;  // The previous frame's bits wrap round to a huge index.
}

bool Pixels::decode(int frame) {
    if (!fragments_.empty()) {
        if (firstFragments_.empty()) findFrames();
        return isJpeg2000(compression_) ? decodeJpeg2000(compressedFrame(frame), size_, bytesEach_, samples_.data())
                                        : decodeWithToolkit(frame);
    }
    const std::size_t bits = perFrame() * bitsAllocated_, firstBit = frameBits_ * frame;
    if (bitsAllocated_ > 1) return element_->getPartialValue(samples_.data(), firstBit / 8, bits / 8, &cache_).good();
    std::vector<std::uint8_t> packed((firstBit % 8 + bits + 7) / 8);
    if (element_->getPartialValue(packed.data(), firstBit / 8, packed.size(), &cache_).bad()) return false;
    unpackBits(packed, firstBit % 8);
    return true;
}

void Pixels::load(int frame) {
    if (const std::string why = obstacle(); !why.empty()) throw Error(file_.path(), why);
    bytesEach_ = (bitsAllocated_ + 7) / 8;
    samples_.resize((perFrame() * bytesEach_ + 1) / 2 * 2);  // The codecs want an even length.
    if (frame >= frames_ || !decode(frame))
        throw Error(file_.path(),
                    std::format("is damaged: frame {} does not hold the {}x{} pixels that its header claims.",
                                frame + 1, size_[0], size_[1]));
}

void Pixels::rescale(double slope, double intercept, std::span<float> values) const {
    const auto scaled = [=](double stored) { return stored * slope + intercept; };
    if (floating_)
        return bytesEach_ == 4 ? convert<float>(samples_.data(), values, scaled)
                               : convert<double>(samples_.data(), values, scaled);

    // Shifting up and back drops the bits that are not the pixel's, and spreads its sign.
    const int up = 32 - bitsStored_ - lowBit_, back = 32 - bitsStored_;
    const auto convertWhole = [&](const auto& valueOf) {
        if (bytesEach_ == 1) return convert<std::uint8_t>(samples_.data(), values, valueOf);
        if (bytesEach_ == 2) return convert<std::uint16_t>(samples_.data(), values, valueOf);
        convert<std::uint32_t>(samples_.data(), values, valueOf);
    };
    if (signed_)
        return convertWhole([=](std::uint32_t word) { return scaled(static_cast<std::int32_t>(word << up) >> back); });
    if (back == 0) return convertWhole(scaled);
    convertWhole([=](std::uint32_t word) { return scaled(static_cast<std::int32_t>(word << up >> back)); });
}

}  // namespace limn::io::dicom
