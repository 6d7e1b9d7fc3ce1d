#include "engine/io/registration/Register.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "engine/io/registration/Alignment.h"
#include "engine/io/registration/Deformation.h"
#include "engine/io/registration/Padding.h"
#include "engine/io/registration/Pyramid.h"

namespace limn::io {
namespace {

Image workingCopy(const Image& image, std::string_view role, const Grid& other, const std::stop_token& stop) {
    using namespace registration;
    constexpr int fewestSlices = 4;
    constexpr double mostVoxels = 6e6;
    const Grid& grid = image.grid;
    if (std::ranges::min(grid.size) < fewestSlices)
        throw Error(std::format("The {} scan has fewer than {} slices: too few to register.", role, fewestSlices));
    const double spacingMm = std::max(std::min(spacingFor(grid, finestVoxels), spacingFor(other, finestVoxels)),
                                      spacingFor(grid, mostVoxels));
    Image copy = reduced(image, united(image.unmeasured, paddingOf(image)), spacingMm, stop);

    // An edge that is sharp in one scan and soft in the other, as in CT and PET, would be matched off its middle.
    const auto voxelMm2 = [](const Grid& of) { return std::pow(of.voxelVolumeMm3(), 2.0 / 3); };
    if (const double missingMm2 = voxelMm2(other) - voxelMm2(grid); missingMm2 > voxelMm2(copy.grid) / 4)
        copy = blurred(std::move(copy), std::min(std::sqrt(missingMm2) / 2, 8 * spacingMm));

    copy = equalised(std::move(copy));
    if (copy.max == 0) throw Error(std::format("The {} scan is blank, so it cannot be registered.", role));
    return copy;
}

}  // namespace

Registration registerImages(const Image& fixed, const Image& moving, RegistrationKind kind, const Registration& start,
                            const Progress& progress, const std::stop_token& stop) {
    using namespace registration;
    if (!start.affine.isUsable()) throw Error("The registration to start from flattens the scan.");
    const bool fixedIsSmaller = sizeMm(fixed.grid) <= sizeMm(moving.grid);
    const Image fixedCopy = workingCopy(fixed, "fixed", moving.grid, stop);
    const Image movingCopy = workingCopy(moving, "moving", fixed.grid, stop);

    const double aligned = kind == RegistrationKind::Deformable ? 0.2 : 1;
    const auto between = [&](double from, double to) -> Progress {
        return [&progress, from, to](double share) {
            if (progress) progress(std::lerp(from, to, share));
        };
    };
    const double voxelMm = std::cbrt(std::max(fixed.grid.voxelVolumeMm3(), moving.grid.voxelVolumeMm3()));
    const bool rigid = kind == RegistrationKind::Rigid;
    Registration result{
        fixedIsSmaller ? align(fixedCopy, movingCopy, voxelMm, start.affine, rigid, between(0, aligned), stop)
                       : align(movingCopy, fixedCopy, voxelMm, start.affine.inverse(), rigid, between(0, aligned), stop)
                             .inverse()};
    if (kind == RegistrationKind::Deformable) {
        result.field = deform(fixedCopy, movingCopy, result.affine, between(aligned, 1), stop);
        if (!(result.leastJacobian() / result.affine.determinant() > 0))
            throw Error("The deformation folds the scan over itself. Register it rigidly, or with an affine.");
    }
    if (progress) progress(1);
    return result;
}

}  // namespace limn::io
