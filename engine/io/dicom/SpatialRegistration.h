#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/registration/Registration.h"
#include "engine/io/dicom/Dicom.h"

namespace limn::io {

/// A DICOM Spatial Registration or Deformable Spatial Registration. Its functions throw Error, naming the file.
class SpatialRegistration {
public:
    /// A field of more than DisplacementField::mostNodes is thinned, and an undefined displacement counts as none.
    explicit SpatialRegistration(std::filesystem::path file);

    /// The UIDs of the frames of reference that it links. The registered one comes first.
    [[nodiscard]] std::vector<std::string> frames() const;
    /// Takes points of one frame to the other. A deformation leads only away from the registered frame.
    [[nodiscard]] Registration between(const std::string& fixedFrame, const std::string& movingFrame) const;
    /// The images must have been read from DICOM, or be cases that addToStudy made.
    [[nodiscard]] Registration between(const ImageAndPath& fixed, const ImageAndPath& moving) const;

private:
    struct Link {
        std::string frame;
        Registration fromRegistered;
    };
    [[nodiscard]] Registration linkTo(const std::string& frame) const;

    std::filesystem::path file_;
    std::string registeredFrame_;
    std::vector<Link> links_;
};

}  // namespace limn::io
