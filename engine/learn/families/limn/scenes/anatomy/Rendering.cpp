#include "engine/learn/families/limn/scenes/anatomy/Rendering.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace limn::learn {
namespace {

// The phantom's outermost voxels continue this far, so that a tilted view has no wedges of air at once.
constexpr float overhangMm = 10;

// The eight voxels around a point, and their trilinear weights.
struct Corners {
    std::int64_t first;
    std::array<float, 8> weights;
};

class Renderer {
public:
    Renderer(const Phantom& phantom, const View& view, const Appearance& look, Random& random)
        : phantom_(phantom),
          look_(look),
          texture_(random),
          last_(phantom.size.centre() * 2),
          pixelsPerDepth_(view.scale / view.pixelMm / Phantom::depthsPerMm) {
        const Size3 size = phantom.size;
        for (int corner = 0; corner < 8; ++corner)
            offsets_[corner] = size.offset(size.x > 1 ? corner & 1 : 0, size.y > 1 ? corner >> 1 & 1 : 0,
                                           size.z > 1 ? corner >> 2 : 0);
        if (!phantom.scan.empty())
            for (int step = 0; step < tableSize; ++step)
                contrast_.push_back(valueOn(look.contrast, static_cast<float>(step) + tableStart));
    }

    // `at` is in the phantom's voxels, and x, y and z in the view's.
    void sample(Vec3 at, int x, int y, int z, float& value, std::uint8_t& part) const {
        const Corners corners = cornersOf(at);
        const std::uint8_t *parts = &phantom_.partOf[corners.first], *depths = &phantom_.depths[corners.first];
        float real = 0, soft = 0;
        if (!contrast_.empty()) {
            const float* scan = &phantom_.scan[corners.first];
            float measured = 0;
            for (int corner = 0; corner < 8; ++corner) measured += corners.weights[corner] * scan[offsets_[corner]];
            real = contrast_[static_cast<int>(bounded(measured - tableStart + 0.5F, 0, tableSize - 1))];
            soft = bounded((measured + 55) / 70, 0, 1);
        }
        const auto shade = [&](std::uint8_t number, float depth) {
            const Appearance::Part& own = look_.parts[number];
            const float kept = real + soft * own.offset;
            return own.painted == 0 ? kept : kept + own.painted * (texture_.shade(own.tissue, depth, x, y, z) - kept);
        };

        part = parts[0];
        int differences = 0;
        for (int corner = 1; corner < 8; ++corner) differences |= parts[offsets_[corner]] ^ part;
        if (differences == 0 && look_.parts[part].painted == 0) {
            value = real + soft * look_.parts[part].offset;
            return;
        }
        std::array<float, 8> votes{};
        float total = 0;
        for (int corner = 0; corner < 8; ++corner)
            total += votes[corner] = corners.weights[corner] * depths[offsets_[corner]];
        if (differences == 0) {
            value = shade(part, total * pixelsPerDepth_);
            return;
        }

        // Each corner votes for its part with its depth. The winner's lead is the distance to the runner-up.
        std::array<std::uint8_t, 8> voters{};
        for (int corner = 0; corner < 8; ++corner) voters[corner] = parts[offsets_[corner]];
        float most = 0, next = 0;
        std::uint8_t second = part;
        for (unsigned counted = 0; counted != 255;) {
            const std::uint8_t candidate = voters[std::countr_one(counted)];
            float sum = 0;
            for (int corner = 0; corner < 8; ++corner) {
                const bool same = voters[corner] == candidate;
                sum += votes[corner] * static_cast<float>(same);
                counted |= static_cast<unsigned>(same) << corner;
            }
            if (sum > most)
                next = std::exchange(most, sum), second = std::exchange(part, candidate);
            else if (sum >= next)
                next = sum, second = candidate;
        }
        const float depth = (most - next) * pixelsPerDepth_;
        value = shade(part, depth);
        if (depth < 0.5F) value += (shade(second, 0) - value) * (0.5F - depth);
    }

private:
    static constexpr int tableSize = 5120;
    static constexpr float tableStart = -1024;

    [[nodiscard]] Corners cornersOf(Vec3 at) const {
        const auto inside = [](float position, float last) { return greater(lesser(position, last - 1e-3F), 0); };
        at = {inside(at.x, last_.x), inside(at.y, last_.y), inside(at.z, last_.z)};
        const int i = static_cast<int>(at.x), j = static_cast<int>(at.y), k = static_cast<int>(at.z);
        const Vec3 high = at - vec(i, j, k), low = Vec3{1, 1, 1} - high;
        const float a = low.x * low.y, b = high.x * low.y, c = low.x * high.y, d = high.x * high.y;
        return {phantom_.size.offset(i, j, k),
                {a * low.z, b * low.z, c * low.z, d * low.z, a * high.z, b * high.z, c * high.z, d * high.z}};
    }

    const Phantom& phantom_;
    const Appearance& look_;
    Texture texture_;
    Vec3 last_;
    float pixelsPerDepth_;
    std::array<std::int64_t, 8> offsets_{};
    std::vector<float> contrast_;
};

}  // namespace

SceneVolume render(const Phantom& phantom, const View& view, const Appearance& look, float air, Random& random) {
    SceneVolume volume(view.size, view.voxelMm() * (1 / view.pixelMm), random);
    const Renderer renderer(phantom, view, look, random);
    const Vec3 perMm{1 / phantom.spacingMm.x, 1 / phantom.spacingMm.y, 1 / phantom.spacingMm.z};
    const Vec3 middle = phantom.size.centre(), reach = middle + perMm * overhangMm;
    // The deformation is smooth enough to be straight over this many voxels.
    const int stride = std::clamp(static_cast<int>(12 / view.voxelMm().x), 4, 12);
    for (int row = 0; row < view.size.rows(); ++row) {
        const int y = row % view.size.y, z = row / view.size.y;
        float* values = &volume.values[view.size.rowStart(row)];
        std::uint8_t* parts = &volume.parts[view.size.rowStart(row)];
        Vec3 to = view.place(vec(0, y, z)) * perMm;
        for (int first = 0; first < view.size.x; first += stride) {
            Vec3 at = std::exchange(to, view.place(vec(first + stride, y, z)) * perMm);
            const Vec3 step = (to - at) * (1 / static_cast<float>(stride));
            for (int x = first; x < std::min(first + stride, view.size.x); ++x, at = at + step) {
                const Vec3 away = at - middle;
                if (std::fabs(away.x) > reach.x || std::fabs(away.y) > reach.y || std::fabs(away.z) > reach.z)
                    values[x] = air;
                else
                    renderer.sample(at, x, y, z, values[x], parts[x]);
            }
        }
    }
    return volume;
}

}  // namespace limn::learn
