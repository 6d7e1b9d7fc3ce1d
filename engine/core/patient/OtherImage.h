#pragma once

#include <memory>
#include <string>

#include "engine/core/registration/Registration.h"
#include "engine/core/study/CaseNotes.h"

namespace limn {

/// A second image as its file has it, and where it lies on a case's.
struct OtherImage {
    /// Takes the alignment that the notes have for it, or else what the two images' headers say.
    OtherImage(std::shared_ptr<const Image> read, const Image& fixed, const CaseNotes& notes);

    /// Throws Error if it cannot be SUV, or lies wholly outside the grid.
    [[nodiscard]] FusedImage fusedOn(const Grid& grid, const std::filesystem::path& file,
                                     const std::optional<SuvEntry>& suv) const;
    /// Throws Error if it is not aligned, so that nothing may be taken from it.
    void requireAligned() const;
    /// What the notes say of this very image, if anything.
    [[nodiscard]] std::optional<SuvEntry> suvIn(const CaseNotes& notes) const;
    void enterIn(CaseNotes& notes, const std::optional<SuvEntry>& entry) const;
    void storeIn(CaseNotes& notes) const;
    void forgetIn(CaseNotes& notes) const;

    std::shared_ptr<const Image> image;
    Alignment alignment = Alignment::Coordinates;
    Registration registration;
};

/// For people to read, as in "registered rigidly".
[[nodiscard]] const char* describe(Alignment alignment);

}  // namespace limn
