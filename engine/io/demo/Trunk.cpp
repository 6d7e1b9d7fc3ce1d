#include "engine/io/demo/Anatomy.h"

// The body wall, the ribs, the chest and the spine: everything that holds the organs.
namespace limn::io::phantom {
namespace {

using Voxel = PhantomVolume::Voxel;

struct WallPoint {
    float out;     ///< The distance outside the lining of the body cavity.
    float around;  ///< From 0 at the back, through 0.5 at the flank, to 1 at the front.
};

WallPoint wallPointOf(Vec p, float plumpness) {
    const float waist = ramp(p.z, 10, -120), chest = ramp(p.z, 40, 170);
    const float u = p.x / (124 - 11 * waist - 12 * chest);
    const float y = p.y + 4, v = y / (y > 0 ? 82 - 12 * waist : 83 + waist * (14 * plumpness - 10));
    const float round = length(u, v) + 1e-6F, square = std::sqrt(length(u * u, v * v)) + 1e-6F;
    const float level = mix(round, square, y > 0 ? 0.55F : 0.25F);
    return {(level - 1) * length(p.x, y) / level, (1 - v / round) / 2};
}

void paintRibs(Vec p, WallPoint wall, const Patient& patient, Voxel& voxel) {
    constexpr std::array<float, 9> bonyUpTo{0.13F, 0.42F, 0.62F, 0.74F, 0.82F, 0.88F, 0.92F, 0.94F, 0.95F};
    const float t = std::max(wall.around, 0.0F);
    const float descent = 52 * std::sqrt(t) + 125 * t * (1 - 0.35F * t) - 8;
    const float level = (p.z + descent - lastRibLevel) / vertebraPitch + 0.5F;
    if (level < 0 || level >= bonyUpTo.size() || std::abs(p.x) < 26) return;
    const auto rib = static_cast<std::size_t>(level);
    const float distance = ellipse(wall.out - 5, (level - static_cast<float>(rib) - 0.5F) * vertebraPitch, 3.9F, 7.5F);
    const float past = (t - bonyUpTo[rib]) * 200;
    if (rib >= 2) voxel.blend(std::max(distance, past - 18), 115);  // Cartilage
    voxel.blend(clipped(distance, past, 3), patient.bone(-distance * 0.8F));
}

float backMuscles(Vec p) {
    const float lumbar = ramp(p.z, 70, -70);
    return ellipse(std::abs(p.x) - 26 - 5 * lumbar, p.y - 82 + 6 * lumbar, 25 + 6 * lumbar, 16 + 6 * lumbar);
}

void paintWall(const PhantomVolume& volume, Vec p, WallPoint wall, const Patient& patient, Voxel& voxel) {
    const float side = std::abs(p.x), front = ramp(wall.around, 0.6F, 0.8F), belly = ramp(p.z, 30, -70);
    const float flat = mix(14, 4, front * ramp(side, 88, 60)) - 5 * belly * ramp(wall.around, 0.25F, 0.05F);
    const float back = backMuscles(p);
    const float fatDepth = mix(6, 19, patient.plumpness) * (0.8F + 0.4F * belly);
    const float skin = joined(wall.out - 14, ellipse(p.x, p.y - 62, 80, 36), 20) - fatDepth;
    if (skin > 1.1F) return;

    const float grain = volume.texture({p.x, p.y, p.z * 0.25F}, 4);
    voxel.blend(skin, 25);
    voxel.blend(skin + 1.8F, fat + 2 + 45 * ramp(grain, 0.55F, 0.95F));
    float flesh = wall.out - flat;
    if (p.y < 0) flesh = std::min(flesh, ellipse(side - 35, wall.out - 5, 32, 6));  // Rectus abdominis
    voxel.blend(flesh, muscle + 6 * grain);
    // Thin planes of fat part the flank's muscles.
    const float plane = std::min(std::abs(wall.out - 9.5F), std::abs(wall.out - 4.2F) + 0.25F);
    if (flat > 8) voxel.blend(plane + 0.05F - 0.3F * patient.plumpness - 0.3F * grain, fat);
    voxel.blend(back - 1.2F, fat / 2);
    voxel.blend(back, muscle - (40 + 60 * patient.plumpness) * ramp(grain, 0.25F, 0.85F));
    if (std::abs(wall.out - 5) < 5.5F) paintRibs(p, wall, patient, voxel);
    if (p.y < 0 && p.z > 55 && side < 20) {
        const float sternum = clipped(ellipse(p.x, wall.out - 5, 5 + 10 * ramp(p.z, 60, 110), 4.5F), 62 - p.z, 4);
        voxel.blend(sternum, patient.bone(-sternum));
    }
}

struct Chest {
    Vec rightDome, leftDome, heart;

    [[nodiscard]] float diaphragm(Vec p) const {
        const auto dome = [&](Vec centre, Vec radii) {
            return ellipsoid({p.x - centre.x, p.y - centre.y, std::max(p.z - centre.z, 0.0F)}, radii);
        };
        const float domes = joined(dome(rightDome, {80, 90, 80}), dome(leftDome, {78, 88, 76}), 18);
        return joined(joined(domes, dome({0, -30, 5}, {105, 85, 70}), 14), p.z - 4, 10);
    }
};

void paintCavity(const PhantomVolume& volume, Vec p, float cavity, const Chest& chest, const Patient& patient,
                 Voxel& voxel) {
    const float grain = volume.texture(p, 4.5F);
    voxel.blend(cavity, fat + 4 + 70 * ramp(grain, 0.6F, 1));
    const float diaphragm = p.z < -15 ? -20 : chest.diaphragm(p);
    voxel.room = std::max(cavity + 0.5F + patient.plumpness, diaphragm + 3);
    if (diaphragm < -5) return;

    voxel.blend(std::max(cavity, std::abs(diaphragm + 1.2F) - 1.4F), muscle);
    const Vec q = p - chest.heart;
    const Vec turned{0.8F * q.x - 0.6F * q.y, 0.6F * q.x + 0.8F * q.y, q.z};  // The apex points forward and left.
    const float heart = clipped(ellipsoid(turned, {58, 40, 52}), std::max(cavity + 2, 1 - diaphragm), 8);
    const float mediastinum = joined(heart - 3, ellipse(p.x - 4, p.y - 18, 24, 44), 14);
    voxel.blend(clipped(clipped(cavity, -diaphragm, 3), -mediastinum, 5), -850 + 0.6F * p.y + 22 * grain);
    if (heart > 1.1F) return;
    voxel.blend(heart, patient.enhanced(95, 110, 90));
    const float left = ellipsoid(turned - Vec{6, 14, 6}, {38, 18, 30}),
                right = ellipsoid(turned - Vec{-8, -22, 6}, {44, 15, 34});
    voxel.blend(std::max(left + 2 * grain, heart + 7), patient.artery());
    voxel.blend(std::max(right + 2 * grain, heart + 3), patient.portalVein());
}

void paintLungVessels(PhantomVolume& volume, Random& random) {
    const auto paint = [&](const Tube& tube) {
        volume.visit(tube.bounds(), [&](Vec p, Voxel& voxel) {
            if (voxel.hounsfield < -300 && voxel.hounsfield > -930 && wallPointOf(p, 0).out < -3)
                voxel.blend(tube(p) + 0.3F, 40);
        });
    };
    for (const float side : {-1.0F, 1.0F})
        for (const Vec reach : {Vec{8, 22, -36}, {28, 18, -32}, {38, 0, -26}, {30, -28, -22}, {22, 30, -14}})
            growTree(random, {{48 * side, 22, 142}, 3}, Vec{reach.x * side, reach.y, reach.z} + random.within(5),
                     paint);
}

void paintVertebra(PhantomVolume& volume, const Patient& patient, int level) {
    const float z = lastRibLevel + vertebraPitch * static_cast<float>(level);
    const float size = 1 - 0.035F * static_cast<float>(level);
    const bool hasRib = level >= 0;
    const Tube pedicle({{{11, 48, 5}, 4.2F}, {{13, 62, 4}, 4}});
    const Tube lamina({{{13, 62, 2}, 4.2F}, {{8, 71, -2}, 3.6F}, {{0, 74, -4}, 3.6F}}, 0);
    const Tube facet({{{14, 65, 13}, 4}, {{12, 68, -14}, 4}});
    const Tube transverse({{{13, 61, 4}, 3.8F}, hasRib ? Knot{{25, 72, 6}, 4} : Knot{{39, 64, 4}, 2.6F}});
    const Tube ribNeck({{{20, 50, 9}, 4.5F}, {{28, 67, 7}, 3.6F}, {{40, 81, -2}, 3.8F}}, 1);
    volume.visit({{-46, 15, z - 24}, {46, 98, z + 22}}, [&](Vec point, Voxel& voxel) {
        const Vec p{std::abs(point.x), point.y, point.z - z};
        const float waist = 1.8F * ramp(std::abs(p.z), 12, 0);
        const float outline =
            clipped(ellipse(p.x, p.y - 38, 20.5F * size, 16.5F * size) + waist, 9.5F - length(p.x, p.y - 62), 4);
        voxel.blend(std::max(outline - 0.3F, std::abs(p.z - vertebraPitch / 2) - 3.6F), 85);  // The disc above
        float bone = clipped(outline, std::abs(p.z) - 12.3F, 2);
        if (p.y > 40) {
            const float spinous =
                ellipsoid({p.x, p.y - 83, p.z + 7 + (p.y - 83) * (hasRib ? 0.6F : 0.2F)}, {3.3F, 13, 8.5F});
            const float arch = joined(std::min({pedicle(p), lamina(p), facet(p)}), std::min(transverse(p), spinous), 3);
            bone = joined(bone, arch, 3);
            if (hasRib) bone = std::min(bone, ribNeck(p));
        }
        if (bone < 1.1F) voxel.blend(bone, patient.bone(-bone) + 35 * volume.texture(point, 3));
    });
}

}  // namespace

void paintTrunk(PhantomVolume& volume, Patient& patient) {
    const Chest chest{Vec{-54, -6, 14} + patient.random.within({3, 3, 7}),
                      Vec{56, -4, 2} + patient.random.within({3, 3, 7}), Vec{20, -42, 104} + patient.random.within(4)};
    volume.visit(PhantomVolume::everywhere, [&](Vec p, Voxel& voxel) {
        const WallPoint wall = wallPointOf(p, patient.plumpness);
        if (wall.out > 50) return;
        // The spine and the muscles behind it bulge into the cavity.
        float cavity = wall.out;
        if (p.y > 0 && std::abs(p.x) < 85)
            cavity = clipped(clipped(cavity, -ellipse(p.x, p.y - 60, 25, 39), 16), -backMuscles(p), 6);
        if (cavity > -1.1F) paintWall(volume, p, wall, patient, voxel);
        if (cavity < 1.1F)
            paintCavity(volume, p, cavity, chest, patient, voxel);
        else
            voxel.room = cavity + 0.5F + patient.plumpness;
    });
    paintLungVessels(volume, patient.random);
}

void paintSpine(PhantomVolume& volume, Patient& patient) {
    volume.visit({{-30, 15, -200}, {30, 78, 200}}, [&](Vec p, Voxel& voxel) {
        voxel.blend(ellipse(p.x, p.y - 44, 24, 22), fat / 2);
        voxel.blend(ellipse(p.x, p.y - 62, 11, 10), fat / 2);
        voxel.blend(ellipse(p.x, p.y - 62, 8, 7), 14);                       // The dural sac
        voxel.blend(length(p.x, p.y - 62) - 5 * ramp(p.z, -45, 0) + 1, 40);  // The cord, which ends near L1
    });
    const float bulk = patient.random.between(0.85F, 1.15F);
    for (const float side : {-1.0F, 1.0F}) {
        const Tube psoas(
            {{{22 * side, 44, 10}, 3}, {{29 * side, 42, -50}, 11 * bulk}, {{40 * side, 34, -160}, 21 * bulk}}, 1);
        const Tube crus({{{17 * side, 26, 45}, 3}, {{14 * side, 21, 0}, 4.5F}, {{10 * side, 20, -55}, 2}}, 1);
        for (const Tube& tube : {psoas, crus})
            volume.visit({tube.bounds().low - Vec{6, 6, 6}, tube.bounds().high + Vec{6, 6, 6}},
                         [&](Vec p, Voxel& voxel) {
                             const float distance = tube(p);
                             voxel.blend(distance, muscle + 4);
                             voxel.room = std::max(voxel.room, 1 - distance);
                         });
    }
    for (int level = -5; level <= 4; ++level) paintVertebra(volume, patient, level);
}

}  // namespace limn::io::phantom
