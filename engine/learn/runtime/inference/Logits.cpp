#include "engine/learn/runtime/inference/Logits.h"

#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {

void Margin::add(const Slab& slab) { launch(device_, MeasureMargin{slab, target_, volume_, codes_.data()}); }

std::vector<float> Margin::download() const {
    std::array<float, 256> decoded{};
    for (std::size_t code = 0; code < decoded.size(); ++code)
        decoded[code] = MeasureMargin::decode(static_cast<std::uint8_t>(code));
    std::vector<float> margin(codes_.size());
    std::ranges::transform(codes_.download(), margin.begin(), [&](std::uint8_t code) { return decoded[code]; });
    return margin;
}

}  // namespace limn::learn
