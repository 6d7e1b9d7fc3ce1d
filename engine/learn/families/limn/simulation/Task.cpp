#include "engine/learn/families/limn/simulation/Task.h"

#include <algorithm>
#include <cmath>

namespace limn::learn {
namespace {

const Scene::Subject& drawSubject(const std::vector<Scene::Subject>& subjects, Random& random) {
    const float heaviest = std::ranges::max(subjects, {}, &Scene::Subject::weight).weight;
    while (true)
        if (const Scene::Subject& subject = random.pick(subjects); random.chance(subject.weight / heaviest))
            return subject;
}

PartSet partsOf(const Scene::Subject& subject) {
    PartSet parts{};
    parts[subject.part] = true;
    for (const std::uint8_t part : subject.contents) parts[part] = true;
    return parts;
}

Box boxOfParts(const Scene& scene, const PartSet& parts) {
    const Grid& grid = scene.scan.grid;
    const auto belongs = [&](std::uint8_t part) { return parts[part]; };
    Box box;
    for (int k = 0; k < grid.size[2]; ++k)
        for (int j = 0; j < grid.size[1]; ++j) {
            const std::span row(&scene.parts[grid.offsetOf({0, j, k})], grid.size[0]);
            const auto first = static_cast<int>(std::ranges::find_if(row, belongs) - row.begin());
            if (first == grid.size[0]) continue;
            int end = grid.size[0];
            while (!belongs(row[end - 1])) --end;
            box = box.united({{first, j, k}, {end, j + 1, k + 1}});
        }
    return box;
}

// They may lie a voxel off, as a user's would, and may have swallowed the structure: a lesion in its labelled organ.
void labelOthers(Task& task, Random& random) {
    std::array<LabelValue, 256> valueOf{};
    const float share = random.uniform(0.2F, 1);
    for (const Scene::Subject& other : task.scene->subjects)
        if (random.chance(share)) valueOf[other.part] = Task::otherLabel;
    const bool swallowed = random.chance(task.subject.whole.empty() ? 0.1F : 0.25F);
    for (std::size_t part = 0; part < valueOf.size(); ++part)
        if (task.truth[part]) valueOf[part] = swallowed ? Task::otherLabel : 0;
    for (const std::uint8_t part : task.subject.whole) valueOf[part] = swallowed ? Task::otherLabel : valueOf[part];
    const std::ptrdiff_t slip =
        random.chance(0.6F) ? random.integer(-1, 1) + random.integer(-1, 1) * task.grid().size[0] : 0;
    for (std::ptrdiff_t at = std::abs(slip); at < std::ssize(task.mask.voxels) - std::abs(slip); ++at)
        task.mask.voxels[at] = valueOf[task.scene->parts[at + slip]];
}

// One label often stands for several lesions or bones.
void labelAnotherOfItsKind(Task& task, Random& random) {
    const PartSet other = partsOf(random.pick(task.scene->subjects));
    for (std::size_t part = 0; part < other.size(); ++part)
        if (other[part] && task.truth[part]) return;
    task.labelBox = boxOfParts(*task.scene, other);
    forEachVoxel(task.labelBox, [&](VoxelIndex voxel) {
        if (other[task.partAt(voxel)]) task.mask.at(voxel) = Task::label;
    });
    std::ranges::transform(task.truth, other, task.truth.begin(), std::logical_or{});
}

Vec3 inMm(VoxelIndex voxel, const Grid& grid) {
    const auto along = [&](int axis) { return static_cast<float>(voxel[axis] * grid.spacingMm[axis]); };
    return {along(0), along(1), along(2)};
}

VoxelIndex voxelNear(Vec3 mm, const Grid& grid) {
    VoxelIndex voxel;
    for (int axis = 0; axis < 3; ++axis)
        voxel[axis] =
            std::clamp(static_cast<int>(std::lround(mm[axis] / grid.spacingMm[axis])), 0, grid.size[axis] - 1);
    return voxel;
}

// A hole or a missing end, or a leak into one neighbour or into all.
void addBlot(Task& task, float sizeMm, Random& random) {
    const Grid& grid = task.grid();
    VoxelIndex start;
    for (int tries = 0; tries < 200 && (tries == 0 || !task.belongs(start)); ++tries)
        for (int axis = 0; axis < 3; ++axis)
            start[axis] = random.integer(task.truthBox.begin[axis], task.truthBox.end[axis] - 1);
    const bool leaks = random.chance(0.5F);
    Vec3 centre = inMm(start, grid);
    const Vec3 outward = random.direction();
    for (int steps = 0; leaks && steps < 100 && task.belongs(voxelNear(centre, grid)); ++steps)
        centre = centre + outward * (sizeMm / 20);

    const float radius = std::min(sizeMm * random.logUniform(0.25F, 1.4F), 55.F);
    const Warp warp = random.warp(radius * random.uniform(0, 0.4F), 2.5F * radius);
    const bool anywhere = !leaks || random.chance(0.45F);
    const std::uint8_t neighbour = task.partAt(voxelNear(centre, grid));
    const Vec3 reach = Vec3{1, 1, 1} * (1.3F * radius);
    Region blot(Box::around(voxelNear(centre - reach, grid)).united(Box::around(voxelNear(centre + reach, grid))));
    forEachVoxel(blot.box, [&](VoxelIndex voxel) {
        if (anywhere || task.partAt(voxel) == neighbour)
            blot.inside[blot.box.offsetOf(voxel)] = (warp(inMm(voxel, grid)) - centre).length() < radius ? 1 : 0;
    });
    task.apply(blot, leaks);
}

// A false positive that stands alone: a lump, or a slip of the brush in a slice or two.
void addStray(Task& task, Random& random) {
    const Grid& grid = task.grid();
    const Vec3 centre = inMm(grid.bounds().end, grid) * (random.inCube(0.4F) + Vec3{0.5F, 0.5F, 0.5F});
    const float radius = random.logUniform(4, 25), roundness = random.uniform(0.9F, 1.6F);
    const Vec3 reach{radius, radius, radius};
    Region stray(Box::around(voxelNear(centre - reach, grid)).united(Box::around(voxelNear(centre + reach, grid))));
    if (const int axis = random.chance(0.7F) ? 2 : random.integer(0, 1); random.chance(0.5F)) {
        stray.box.begin[axis] = voxelNear(centre, grid)[axis];
        stray.box.end[axis] = std::min(grid.size[axis], stray.box.begin[axis] + random.integer(1, 2));
        stray = Region(stray.box);
    }
    forEachVoxel(stray.box, [&](VoxelIndex voxel) {
        stray.inside[stray.box.offsetOf(voxel)] = (inMm(voxel, grid) - centre).length() < roundness * radius ? 1 : 0;
    });
    task.apply(stray, true);
}

// As another model or a hurried hand would leave it, or with only a slice or two drawn.
void outlineBadly(Task& task, Random& random) {
    const Grid& grid = task.grid();
    const Vec3 sides = inMm(task.truthBox.end, grid) - inMm(task.truthBox.begin, grid);
    const float sizeMm = std::cbrt(sides.x * sides.y * sides.z) / 2.5F;
    const Warp slip = random.warp(random.chance(0.6F) ? std::min(sizeMm * random.uniform(0, 0.2F), 4.F) : 0,
                                  sizeMm * random.logUniform(1, 5));
    Box drawn = task.truthBox.grown({2, 2, 2}).intersected(grid.bounds());
    const bool begun = random.chance(0.15F);
    if (const int axis = random.chance(0.7F) ? 2 : random.integer(0, 1); begun) {
        drawn.begin[axis] = random.integer(task.truthBox.begin[axis], task.truthBox.end[axis] - 1);
        drawn.end[axis] = std::min(drawn.end[axis], drawn.begin[axis] + random.integer(1, 3));
    }
    Region outline(drawn);
    forEachVoxel(drawn, [&](VoxelIndex voxel) {
        const VoxelIndex from = slip.x.amplitude > 0 ? voxelNear(slip(inMm(voxel, grid)), grid) : voxel;
        outline.inside[drawn.offsetOf(voxel)] = task.belongs(from) ? 1 : 0;
    });
    task.apply(outline, true);
    if (!begun && random.chance(0.17F)) return addStray(task, random);
    for (int left = begun ? 0 : random.integer(1, 3); left > 0; --left) addBlot(task, sizeMm, random);
}

}  // namespace

Task::Task(std::shared_ptr<const Scene> within, float damaged, Random& random)
    : scene(std::move(within)),
      subject(drawSubject(scene->subjects, random)),
      truth(partsOf(subject)),
      truthBox(boxOfParts(*scene, truth)),
      mask(grid()) {
    if (random.chance(0.25F)) labelOthers(*this, random);
    if (random.chance(damaged))
        outlineBadly(*this, random);
    else if (random.chance(0.05F))
        labelAnotherOfItsKind(*this, random);
}

void Task::apply(const Region& change, bool include) {
    Box changed;
    forEachVoxel(change.box, [&](VoxelIndex voxel) {
        if (change.inside[change.box.offsetOf(voxel)] == 0 || (mask.at(voxel) == label) == include) return;
        mask.at(voxel) = include ? label : 0;
        if (!changed.contains(voxel)) changed = changed.united(Box::around(voxel));
    });
    labelBox = labelBox.united(changed);
}

}  // namespace limn::learn
