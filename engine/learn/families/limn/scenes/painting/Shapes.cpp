#include "engine/learn/families/limn/scenes/painting/Shapes.h"

namespace limn::learn::shapes {
namespace {

Vec3 unit(Vec3 v) { return v * (1 / (v.length() + 1e-6F)); }

Shape::Lump lump(Random& random, Vec3 centre, float radius, float stretch) {
    const Vec3 logs = random.inCube(stretch);
    return {centre, Vec3{std::exp(logs.x), std::exp(logs.y), std::exp(logs.z)} * radius, random.rotation()};
}

Shape roughened(Shape shape, Random& random, float radius, float irregularity) {
    shape.blend = std::max(1.F, radius * random.uniform(0.15F, 0.5F));
    shape.bumps = std::min(radius / 10, 1.F) * irregularity * random.uniform();
    shape.undulation = std::min(radius / 8, 2.F) * random.uniform(0.2F, 1);
    return shape;
}

// A chain of rods whose heading and width wander.
void wander(Shape& shape, Random& random, Vec3 at, Vec3 heading, float radius, float length, float curl, float taper) {
    const float stride = std::max(4.F, 1.2F * radius);
    const int count = std::max(1, static_cast<int>(length / stride));
    const float shrink = std::pow(taper, 1 / static_cast<float>(count));
    Vec3 bend = random.direction();
    for (int index = 0; index < count; ++index) {
        const float next = radius * shrink * std::exp(random.within(0.03F + 0.25F * curl));
        shape.rods.push_back({at, at + heading * stride, radius, next});
        at = at + heading * stride;
        radius = next;
        bend = unit(bend + random.direction() * 0.6F);
        heading = unit(heading + bend * curl);
    }
}

}  // namespace

Shape ovoid(Random& random, Vec3 centre, float radius) {
    return roughened({.lumps = {lump(random, centre, radius, 0.3F)}}, random, radius, 0.2F);
}

Shape lobed(Random& random, Vec3 centre, float radius, float irregularity) {
    Shape shape{.lumps = {lump(random, centre, 0.85F * radius, 0.35F)}};
    for (int left = random.integer(1, 4); left > 0; --left) {
        const Vec3 away = random.direction();
        const Vec3 at = centre + away * (radius * random.uniform(0.3F, 0.9F));
        shape.lumps.push_back(lump(random, at, radius * random.uniform(0.3F, 0.7F), 0.55F));
    }
    return roughened(shape, random, radius, irregularity);
}

Shape bean(Random& random, Vec3 centre, float radius) {
    const Axes axes = random.rotation();
    const Vec3 radii =
        Vec3{random.uniform(0.7F, 0.95F), random.uniform(0.7F, 1.1F), random.uniform(1.2F, 1.7F)} * radius;
    const bool crescent = random.chance(0.4F);
    const Vec3 hollow =
        crescent ? radii * random.uniform(0.7F, 1) : radii * Vec3{0.7F, 0.33F, 0.42F} * random.uniform(0.7F, 1.2F);
    const float offset = radii.x * (crescent ? random.uniform(0.8F, 1.3F) : random.uniform(0.35F, 0.8F));
    Shape shape = roughened({.lumps = {{centre, radii, axes}, {centre + axes.x * offset, hollow, axes, false, true}}},
                            random, radius, 0.3F);
    if (!crescent && random.chance(0.6F))
        shape.lumps.push_back({centre + axes.x * (0.15F * radii.x),
                               radii * Vec3{0.42F, 0.36F, 0.6F} * random.uniform(0.7F, 1.1F), axes, false, true});
    shape.blend = std::max(1.F, radius / 6);
    return shape;
}

Shape pouch(Random& random, Vec3 centre, float radius) {
    Shape shape{.lumps = {lump(random, centre, 0.75F * radius, 0.25F)}};
    const Vec3 heading = random.direction();
    const float length = radius * random.uniform(1, 4), curl = random.uniform(0.2F, 0.7F),
                taper = random.uniform(0.3F, 0.9F);
    wander(shape, random, centre, heading, 0.7F * radius, length, curl, taper);
    return roughened(shape, random, radius, 0.4F);
}

Shape tube(Random& random, Vec3 centre, Vec3 heading, float radius, float length, float curl) {
    Shape shape{.undulation = std::min(radius / 12, 0.7F)};
    wander(shape, random, centre, unit(heading), radius, length / 2, curl, 1.15F);
    wander(shape, random, centre, unit(heading) * -1, radius, length / 2, curl, 0.8F);
    return shape;
}

Shape tree(Random& random, Vec3 root, float radius, float length) {
    Shape shape;
    wander(shape, random, root, random.direction(), radius, length, 0.25F, 0.4F);
    for (int left = random.integer(2, 6); left > 0; --left) {
        const Shape::Rod parent = random.pick(shape.rods);
        const Vec3 heading = unit(unit(parent.to - parent.from) + random.direction());
        wander(shape, random, parent.from, heading, 0.7F * parent.fromRadius, 0.6F * length, 0.25F, 0.5F);
    }
    return shape;
}

Shape vertebra(Random& random, Vec3 centre, const Axes& axes, float radius, float height) {
    Shape shape{.lumps = {{centre, {radius, 0.8F * radius, height / 2}, axes, true}},
                .blend = 1.5F,
                .bumps = radius / 50,
                .undulation = radius / 30};
    const auto rod = [&](Vec3 from, Vec3 to, float thickness) {
        const auto place = [&](Vec3 local) { return centre + axes * (local * Vec3{radius, radius, height}); };
        const float width = thickness * radius * random.uniform(0.85F, 1.2F);
        shape.rods.push_back({place(from), place(to), width, 0.85F * width});
    };
    const float wing = random.uniform(1.1F, 1.9F), tail = random.uniform(2.3F, 3);
    for (const float side : {-1.F, 1.F}) {
        const Vec3 joint{0.6F * side, 1.25F, 0.15F};
        rod({0.55F * side, 0.5F, 0.2F}, joint, 0.24F);
        rod(joint, {0, 1.7F, -0.1F}, 0.22F);
        rod(joint, {wing * side, 1.4F, 0.2F}, 0.17F);
        rod(joint, {0.7F * side, 1.5F, 0.6F}, 0.22F);
        rod({0.3F * side, 1.55F, -0.1F}, {0.45F * side, 1.65F, -0.8F}, 0.22F);
    }
    for (const float drop : {0.F, 0.2F, 0.4F}) rod({0, 1.7F, -drop / 2}, {0, tail, -0.2F - drop}, 0.17F);
    return shape;
}

}  // namespace limn::learn::shapes
