#pragma once

#include <string>
#include <vector>

#include "engine/core/volume/Image.h"
#include "engine/io/dicom/PetHeader.h"

namespace limn::io::dicom {

/// What takes a PET series to body-weight SUV, or else to named units. docs/clinicians/pet.md has the rules.
struct PetCalibration {
    std::string units{};
    std::vector<double> factors{};  ///< For each file's rescaled values.
    Injection injection{};
    std::vector<std::string> warnings{};
};

/// Of all the files of a series, of which there is at least one.
[[nodiscard]] PetCalibration calibrationOf(const std::vector<const PetHeader*>& files);

}  // namespace limn::io::dicom
