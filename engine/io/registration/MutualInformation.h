#pragma once

#include <array>
#include <memory>
#include <vector>

#include "engine/core/registration/Registration.h"
#include "engine/core/volume/Image.h"

// ITK's Mattes mutual information, in nats, between two images of Pyramid.h, to which each object refers.
// ITK's own threads are not used, because they add up in an order that varies.
namespace limn::io::registration {

struct Match {
    double information = 0;
    double overlap = 0;              ///< The share of the fixed scan that lies within the moving one.
    std::array<double, 12> slope{};  ///< Of the information, by each number of the affine.
};

struct Sampling {
    int samples, bins;
    /// Along each axis. Each block has a histogram of its own, so a tissue may look different from place to place.
    int blocks = 1;
};

/// At places spread evenly over the fixed scan.
class SampledInformation {
public:
    SampledInformation(const Image& fixed, const Image& moving, const Sampling& sampling);
    ~SampledInformation();

    /// No information where the scans barely overlap.
    [[nodiscard]] Match at(const Affine& affine, bool withSlope = false, std::size_t threads = 1);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

/// At every voxel of the fixed scan.
class DenseInformation {
public:
    DenseInformation(const Image& fixed, const Image& moving, int bins);
    ~DenseInformation();

    /// By each number of the field, which must be on the fixed grid.
    [[nodiscard]] std::vector<float> slopeAt(const Affine& affine, const DisplacementField& field);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace limn::io::registration
