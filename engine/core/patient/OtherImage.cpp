#include "engine/core/patient/OtherImage.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/registration/RegistrationJson.h"
#include "engine/core/registration/Warp.h"
#include "engine/core/volume/Resample.h"

namespace limn {
namespace {

std::string keyOf(const Image& image) {
    return digestOf(
        dumpJson(Affine::placing(image.grid).rows) +
        digestOf({reinterpret_cast<const char*>(image.voxels.data()), image.voxels.size() * sizeof(float)}));
}

/// The second of the digest's three parts. Empty if the image does not say.
std::string frameOf(const Image& image) {
    const std::string& digest = image.seriesDigest;
    const std::size_t first = digest.find(',');
    return first == std::string::npos ? "" : digest.substr(first + 1, digest.rfind(',') - first - 1);
}

bool isRigid(const Registration& registration) {
    const auto keepsLength = [&](int axis) { return std::abs(registration.affine.stretch(axis) - 1) < 1e-4; };
    return !registration.field && std::ranges::all_of(std::array{0, 1, 2}, keepsLength) &&
           std::abs(registration.affine.determinant() - 1) < 1e-6;
}

}  // namespace

OtherImage::OtherImage(std::shared_ptr<const Image> read, const Image& fixed, const CaseNotes& notes)
    : image(std::move(read)) {
    if (const auto stored = notes.alignments.empty() ? notes.alignments.end() : notes.alignments.find(keyOf(*image));
        stored != notes.alignments.end()) {
        alignment = stored->second.kind;
        registration = registrationFrom(parseJson(stored->second.registration));
    } else if (!frameOf(*image).empty() && !frameOf(fixed).empty()) {
        alignment = frameOf(*image) == frameOf(fixed) ? Alignment::SameFrame : Alignment::None;
    }
    if (alignment != Alignment::None) return;
    // Its coordinates mean nothing here, so it starts in the middle.
    const Affine::Vector from = centreOf(fixed.grid), to = centreOf(image->grid);
    registration.affine = Affine::shift({to[0] - from[0], to[1] - from[1], to[2] - from[2]});
}

FusedImage OtherImage::fusedOn(const Grid& grid, const std::filesystem::path& file,
                               const std::optional<SuvEntry>& suv) const {
    FusedImage fused{(file.has_filename() ? file : file.parent_path()).filename(),
                     suv ? std::make_shared<const Image>(inSuv(*image, *suv)) : image,
                     {},
                     alignment,
                     file};
    if (!registration.field && registration.affine == Affine()) {
        fused.resampled =
            image->grid.matches(grid) ? fused.own : std::make_shared<const Image>(resampled(*fused.own, grid));
        return fused;
    }
    fused.resampled = std::make_shared<const Image>(resampled(*fused.own, grid, registration));
    // Only a rigid move leaves its voxels on a grid.
    if (!isRigid(registration)) {
        fused.own = fused.resampled;
        return fused;
    }
    Image moved = *fused.own;
    moved.grid = registration.affine.inverse().moved(moved.grid);
    fused.own = std::make_shared<const Image>(std::move(moved));
    return fused;
}

void OtherImage::requireAligned() const {
    if (alignment == Alignment::None)
        throw Error("The fused image is in another frame of reference. Register it first.");
}

std::optional<SuvEntry> OtherImage::suvIn(const CaseNotes& notes) const {
    return notes.fusedSuv && notes.fusedSuvOf == keyOf(*image) ? notes.fusedSuv : std::nullopt;
}

void OtherImage::enterIn(CaseNotes& notes, const std::optional<SuvEntry>& entry) const {
    notes.fusedSuv = entry;
    notes.fusedSuvOf = keyOf(*image);
}

void OtherImage::storeIn(CaseNotes& notes) const {
    notes.alignments[keyOf(*image)] = {alignment, dumpJson(toJson(registration))};
}

void OtherImage::forgetIn(CaseNotes& notes) const { notes.alignments.erase(keyOf(*image)); }

const char* describe(Alignment alignment) {
    return std::array{"placed by its own coordinates",
                      "in the same frame of reference",
                      "not registered",
                      "registered rigidly",
                      "registered affinely",
                      "registered deformably",
                      "moved by hand",
                      "registered by a DICOM object"}
        .at(static_cast<std::size_t>(alignment));
}

}  // namespace limn
