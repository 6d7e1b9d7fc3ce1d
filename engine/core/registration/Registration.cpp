#include "engine/core/registration/Registration.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/registration/Trilinear.h"

namespace limn {

Affine::Vector DisplacementField::atIndex(const Affine::Vector& index) const {
    const Trilinear place(grid.size, index);
    const std::size_t nodes = mm.size() / 3;
    return {place.of(mm.data()), place.of(&mm[nodes]), place.of(&mm[2 * nodes])};
}

DisplacementField DisplacementField::on(const Grid& nodes) const {
    const Affine locate = Affine::placing(grid).inverse() * Affine::placing(nodes);
    const std::size_t count = nodes.voxelCount();
    DisplacementField result{nodes, std::vector<float>(3 * count)};
    forEachVoxel(nodes.bounds(), [&](VoxelIndex node) {
        const Affine::Vector by = atIndex(locate(positionOf(node)));
        for (int axis = 0; axis < 3; ++axis)
            result.mm[axis * count + nodes.offsetOf(node)] = static_cast<float>(by[axis]);
    });
    return result;
}

DisplacementField DisplacementField::thinned(std::size_t nodes) const {
    Grid coarse = grid;
    while (coarse.voxelCount() > std::max<std::size_t>(nodes, 8)) {
        const auto fineness = [&](int axis) { return coarse.size[axis] > 2 ? 1 / coarse.spacingMm[axis] : 0; };
        const int axis = std::ranges::max({0, 1, 2}, {}, fineness);
        --coarse.size[axis];
        coarse.spacingMm[axis] = grid.spacingMm[axis] * (grid.size[axis] - 1) / (coarse.size[axis] - 1);
    }
    return coarse.size == grid.size ? *this : on(coarse);
}

double DisplacementField::longestMm() const {
    const std::size_t nodes = mm.size() / 3;
    float longest = 0;
    for (std::size_t n = 0; n < nodes; ++n)
        longest = std::max(longest, std::hypot(mm[n], mm[nodes + n], mm[2 * nodes + n]));
    return longest;
}

WorldPoint Registration::operator()(WorldPoint fixed) const {
    const Affine::Vector from{fixed.x, fixed.y, fixed.z}, to = affine(from);
    const Affine::Vector by = field ? field->atIndex(Affine::placing(field->grid).inverse()(from)) : Affine::Vector{};
    return {to[0] + by[0], to[1] + by[1], to[2] + by[2]};
}

Registration Registration::after(const Affine& first) const {
    Registration result{affine * first, field};
    if (field) result.field->grid = first.inverse().moved(field->grid);
    return result;
}

Registration Registration::nudged(const Nudge& nudge) const {
    const auto [x, y, z] = nudge.centre;
    return after((Affine::shift(nudge.shiftMm) * Affine::rotation(nudge.degrees, {x, y, z})).inverse());
}

std::optional<Registration> Registration::inverse() const {
    return field ? std::nullopt : std::optional(Registration{affine.inverse()});
}

double Registration::leastJacobian() const {
    if (!field) return affine.determinant();
    const Grid& grid = field->grid;
    const Affine place = Affine::placing(grid), undeformed = affine * place;
    double least = std::numeric_limits<double>::max();
    forEachVoxel(grid.bounds(), [&](VoxelIndex node) {
        const Trilinear cell(grid.size, positionOf(node));
        Affine local = undeformed;
        for (int row = 0; row < 3; ++row) {
            const Affine::Vector slope = cell.slopeOf(&field->mm[row * grid.voxelCount()]);
            for (int axis = 0; axis < 3; ++axis) local.rows[row * 4 + axis] += slope[axis];
        }
        least = std::min(least, local.determinant() / place.determinant());
    });
    return least;
}

}  // namespace limn
