#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/learn/families/limn/starter/Query.h"
#include "engine/learn/runtime/data/SamplingGrid.h"

namespace limn::learn {

/// What a click says of the error that it mends. People click in the middle of one, so it is about as deep as the
/// click.
class ErrorPrior {
public:
    /// Nothing unless the query is a click that mends, and the window shows some of the outline from which depths are
    /// measured. `labelled` is 1 where the mask has the label now.
    [[nodiscard]] static std::optional<ErrorPrior> of(const Query& query, const SamplingGrid& window,
                                                      const std::vector<std::uint8_t>& labelled);

    [[nodiscard]] float clickDepthMm() const { return std::sqrt(squaredClickDepth_); }
    /// Whether the label's piece under an exclude click is hardly thicker anywhere, and so may be wrong as a whole.
    [[nodiscard]] bool isMiddleOfPiece(std::vector<std::uint8_t> labelled, Size3 click) const;
    /// Its log odds for changing each point. They are bounded, so that models that are sure can follow an error far.
    void addTo(std::vector<float>& margin, float weight) const;

private:
    ErrorPrior(const Query& query, const SamplingGrid& window, const std::vector<std::uint8_t>& labelled);
    [[nodiscard]] float at(std::int64_t offset, Size3 point) const;
    [[nodiscard]] Vec3 placeOf(VoxelIndex voxel) const;

    SamplingGrid window_;
    Grid grid_;
    Vec3 click_;
    std::vector<Vec3> opposed_;  ///< Earlier clicks of the other kind.
    std::vector<float> squaredDepths_;
    float squaredClickDepth_ = 0, reachMm_ = 0;
};

}  // namespace limn::learn
