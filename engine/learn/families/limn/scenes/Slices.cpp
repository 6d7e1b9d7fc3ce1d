#include "engine/learn/families/limn/scenes/Slices.h"

#include <algorithm>
#include <array>

namespace limn::learn {
namespace {

bool holds(const std::vector<std::uint8_t>& parts, std::uint8_t part) { return std::ranges::count(parts, part) > 0; }

std::vector<std::uint8_t> middlePlanes(const std::vector<std::uint8_t>& parts, Size3 size, const Slicing& slicing) {
    const std::int64_t step = slicing.axis == 0 ? 1 : (slicing.axis == 1 ? size.x : size.offset(0, 0, 1));
    std::vector<std::uint8_t> middles(size.voxels());
    for (std::int64_t at = 0; at < size.voxels(); at += step)
        std::copy_n(&parts[at * slicing.planes + slicing.planes / 2 * step], step, &middles[at]);
    return middles;
}

// Takes the scan before its noise is added.
void keepWorthOutlining(Scene& scene, Size3 size, float noise) {
    std::array<int, 256> voxels{}, faces{};
    std::array<float, 256> edges{};
    for (int row = 0; row < size.rows(); ++row) {
        const std::uint8_t* here = &scene.parts[size.rowStart(row)];
        const float* values = &scene.scan.voxels[size.rowStart(row)];
        const int before = row % size.y > 0 ? size.x : 0, below = row >= size.y ? size.x * size.y : 0;
        for (int x = 0; x < size.x; ++x) {
            if (here[x] != 0) ++voxels[here[x]];
            for (const int other : {std::max(x - 1, 0), x - before, x - below}) {
                if (here[other] == here[x]) continue;
                const float edge = lesser(std::fabs(values[x] - values[other]), noise);
                for (const std::uint8_t part : {here[x], here[other]}) ++faces[part], edges[part] += edge;
            }
        }
    }
    const auto absent = [&](std::uint8_t part) { return voxels[part] == 0; };
    std::erase_if(scene.subjects, [&](const Scene::Subject& subject) {
        // A ball of 12 voxels shows 3 faces for each, and so does a sheet that is one voxel thin and askew.
        const int count = voxels[subject.part];
        return !(subject.weight > 0) || count < 12 || faces[subject.part] > (count < 100 ? 3.2 : 2.4) * count;
    });
    for (Scene::Subject& subject : scene.subjects) {
        // What hardly shows through the noise is seldom outlined.
        if (faces[subject.part] > 0 && noise > 0)
            subject.weight *=
                bounded(2.5F * edges[subject.part] / (noise * static_cast<float>(faces[subject.part])) - 0.4F, 0.1F, 1);
        std::erase_if(subject.contents, absent);
        std::erase_if(subject.whole, absent);
        if (subject.whole.size() <= subject.contents.size() + 1) subject.whole.clear();
    }
}

}  // namespace

void addContent(std::vector<Scene::Subject>& subjects, std::uint8_t host, std::uint8_t part) {
    std::vector<std::uint8_t> whole{host};
    for (Scene::Subject& subject : subjects) {
        if (subject.part == host || holds(subject.contents, host)) subject.contents.push_back(part);
        if (holds(subject.whole, host)) subject.whole.push_back(part);
    }
    if (const auto found = std::ranges::find(subjects, host, &Scene::Subject::part); found != subjects.end())
        whole.insert(whole.end(), found->contents.begin(), found->contents.end());
    else
        whole.push_back(part);
    for (Scene::Subject& subject : subjects)
        if (subject.part == part) subject.whole = whole;
}

Scene scanned(SceneVolume volume, const Slicing& slicing, const TissueSampler& tissues,
              std::vector<Scene::Subject> subjects, Random& random) {
    Size3 size = volume.size;
    size[slicing.axis] /= slicing.planes;
    if (slicing.planes > 1) {
        volume.values = averagedSlices(volume.values, size, slicing.axis, slicing.planes);
        volume.parts = middlePlanes(volume.parts, size, slicing);
    }

    const Vec3 mm = slicing.spacingMm;
    Scene scene{.scan = {.grid = {.size = {size.x, size.y, size.z}, .spacingMm = {mm.x, mm.y, mm.z}},
                         .voxels = std::move(volume.values)},
                .units = tissues.modality == Modality::Ct ? Units::Hounsfield : Units::Magnitude,
                .parts = std::move(volume.parts),
                .subjects = std::move(subjects)};
    keepWorthOutlining(scene, size, tissues.noise);
    acquire(scene.scan.voxels, size, slicing.axis, tissues.modality, tissues.noise, random);
    const auto [low, high] = std::ranges::minmax(scene.scan.voxels);
    scene.scan.min = low;
    scene.scan.max = high;
    return scene;
}

}  // namespace limn::learn
