#include "engine/learn/families/limn/scenes/painting/Texture.h"

#include "engine/learn/families/limn/scenes/painting/Scanner.h"

namespace limn::learn {

Texture::Texture(Random& random) : shift_{random.integer(0, 63), random.integer(0, 63), random.integer(0, 63)} {}

const Texture::Noises& Texture::noises() {
    const auto noise = [](Vec3 blur, std::uint32_t seed) {
        std::vector<float> values(tile.voxels());
        for (std::size_t index = 0; index < values.size(); ++index) values[index] = randomNormal(seed, index);
        for (int axis = 0; axis < 3; ++axis) blurAlong(values, tile, axis, blur[axis], true);
        double sum = 0, squares = 0;
        for (const float value : values) sum += value, squares += value * value;
        const double mean = sum / tile.voxels(), deviation = std::sqrt(squares / tile.voxels() - mean * mean);
        for (float& value : values) value = static_cast<float>((value - mean) / deviation);
        return values;
    };
    static const Noises all{noise({0.9F, 0.9F, 0.9F}, 1), noise({2.2F, 2.2F, 2.2F}, 2), noise({6, 6, 6}, 3),
                            noise({0.8F, 1.3F, 7}, 4)};
    return all;
}

}  // namespace limn::learn
