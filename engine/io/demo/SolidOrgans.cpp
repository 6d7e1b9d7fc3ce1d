#include "engine/io/demo/Anatomy.h"

namespace limn::io::phantom {
namespace {

using Voxel = PhantomVolume::Voxel;

auto plain(float hounsfield) {
    return [hounsfield](Vec, float) { return hounsfield; };
}

void paintGreatVessels(PhantomVolume& volume, Patient& patient) {
    Random& random = patient.random;
    const float r = random.between(9.5F, 12);
    const Tube aorta({{{22, 24, 170}, r + 1.5F},
                      {Vec{19, 15, 85} + random.within(2), r + 1},
                      {{8, 6, 15}, r},
                      {Vec{8, 5, -55} + random.within({4, 2, 0}), r - 1.5F},
                      {Vec{6, 4, -170} + random.within({5, 2, 0}), r - 2.5F}});
    const Bounds bounds = aorta.bounds();
    volume.visit({bounds.low - Vec{8, 8, 0}, bounds.high + Vec{8, 8, 0}}, [&](Vec p, Voxel& voxel) {
        const float distance = aorta(p);
        voxel.blend(distance - 1.5F, std::max(voxel.hounsfield, fat));
        voxel.blend(distance, patient.artery());
        voxel.room = std::max(voxel.room, 3 - distance);
        if (distance < 0) voxel.label = aortaLabel;
    });
    const Tube cava({{{-24, -8, 100}, 12},
                     {{-27, 2, 55}, 11},
                     {{-25, 3, -10}, 11.5F},
                     {{-19, 6, -80}, 10},
                     {{-15, 7, -170}, 9.5F}});
    volume.visit({{-46, -26, -200}, {0, 26, 115}}, [&](Vec p, Voxel& voxel) {
        if (voxel.label != 0) return;
        const float distance = cava({p.x, 4 + (p.y - 4) * 1.2F, p.z});
        voxel.blend(distance, patient.vein() - 25 * ramp(p.z, -20, -60));
        voxel.room = std::max(voxel.room, -distance - 1);
    });
    volume.addVessel(Tube({{{1, 10, 170}, 6}, {{1, 3, 85}, 6}, {{30, -6, 52}, 7}}), 45);  // The oesophagus
}

/// `side` is 1 on the patient's left. Returns the hilum.
Vec paintKidney(PhantomVolume& volume, Patient& patient, float side) {
    Random& random = patient.random;
    const Vec centre = Vec{70 * side, 36, side > 0 ? -34.0F : -48.0F} + random.within({3, 3, 9});
    const Vec radii = Vec{30, 26, 54} * random.between(0.92F, 1.07F);
    // The upper pole leans in and back, and the hilum faces in and forward.
    const Vec up = unit(Vec{-0.2F * side, 0.2F, 1} + random.within(0.07F));
    const Vec facing = Vec{-0.8F * side, -0.6F, 0} + random.within(0.12F);
    const Vec in = unit(facing - up * dot(facing, up));
    const Vec across{up.y * in.z - up.z * in.y, up.z * in.x - up.x * in.z, up.x * in.y - up.y * in.x};
    const auto local = [&](Vec p) {
        const Vec q = p - centre;
        const float along = dot(q, up);
        return Vec{dot(q, in) + 2 - along * along * 0.003F, dot(q, across), along};
    };
    const auto sinus = [&](Vec p) {
        return ellipsoid(local(p) - Vec{13, 0, 0}, {21, 6.5F, 21}) + 2 * volume.texture(p, 7);
    };
    const auto shape = [&](Vec p) { return clipped(ellipsoid(local(p), radii), -sinus(p), 6); };
    const float cortex = patient.enhanced(195, 190, 155), medulla = patient.enhanced(65, 105, 135);
    const auto tissue = [&](Vec p, float) {
        const Vec q = local(p);
        // The pyramids fan out from the sinus, in rows that are set off against each other.
        const float around = std::atan2(q.y, 6 - q.x), lengthwise = std::atan2(q.z * 0.7F, length(q.x - 9, q.y));
        const float columns =
            std::abs(std::cos(around * 2.4F) + std::cos(lengthwise * 6 + side) + volume.texture(p, 9) * 0.6F);
        return mix(cortex, medulla, ramp(-ellipsoid(q, radii), 5, 8.5F) * ramp(columns, 0.2F, 0.8F));
    };
    volume.addOrgan(Bounds::around(centre, {44, 44, 62}), shape, tissue, mix(2.5F, 6, patient.plumpness),
                    side > 0 ? leftKidneyLabel : rightKidneyLabel);
    volume.addVessel(Tube({{centre + in * 2, 4.5F}, {centre + in * 24 - up * 10, 3.5F}, {{36 * side, 12, -140}, 1.6F}}),
                     20);
    return centre + in * 6;
}

void paintBranches(PhantomVolume& volume, const Patient& patient, Vec rightHilum, Vec leftHilum) {
    const float artery = patient.artery() - 15, renalVein = patient.enhanced(150, 170, 135),
                portal = patient.portalVein();
    const auto add = [&](std::vector<Knot> knots, float hounsfield) {
        volume.addVessel(Tube(std::move(knots)), hounsfield);
    };
    add({{{4, 8, -28}, 2.8F},
         {{-22, 17, -32}, 2.6F},
         {{-44, 20, rightHilum.z + 8}, 2.4F},
         {rightHilum + Vec{0, 2, 6}, 2}},
        artery);
    add({{{12, 8, -26}, 2.8F}, {{42, 18, leftHilum.z + 5}, 2.5F}, {leftHilum + Vec{0, 2, 6}, 2}}, artery);
    add({{{-26, 2, -36}, 4.5F}, {{-46, 14, rightHilum.z + 2}, 4}, {rightHilum, 3}}, renalVein);
    add({{{-20, 0, -32}, 4.5F}, {{6, -14, -32}, 3.4F}, {{38, 6, leftHilum.z}, 4.6F}, {leftHilum, 3}}, renalVein);
    add({{{8, 0, -8}, 3.6F}, {{8, -22, -16}, 3.4F}, {{7, -26, -60}, 3}, {{0, -30, -130}, 1.8F}}, artery);  // Mesenteric
    add({{{8, 0, 12}, 3.5F}, {{12, -18, 12}, 3}, {{34, -8, 18}, 2.5F}, {{52, 16, 10}, 2.4F}, {{84, 34, 26}, 2}},
        artery);
    add({{{-12, -32, -120}, 2.5F}, {{-8, -28, -50}, 5}, {{-10, -22, -10}, 6}, {{-42, -14, 20}, 6}}, portal);
    add({{{-8, -23, -12}, 4.5F}, {{24, -14, -4}, 4}, {{58, 14, 6}, 3.6F}, {{86, 36, 18}, 3}}, portal);  // Splenic
}

void paintSpleen(PhantomVolume& volume, Patient& patient) {
    const float size = patient.random.between(0.92F, 1.16F);
    const Vec centre = Vec{87, 42, 33} + patient.random.within({3, 4, 7});
    const auto shape = [&](Vec p) {
        // Its long axis follows the tenth rib, down and forward.
        const Vec q = p - centre;
        const Vec turned{0.75F * q.x + 0.66F * q.y, 0.75F * q.y - 0.66F * q.x - 0.25F * q.z, q.z};
        const float hollow = ellipsoid(turned - Vec{-46, 0, -8}, {32, 36, 48});
        return clipped(ellipsoid(turned, Vec{37, 54, 54} * size), -hollow, 12) + 1.5F * volume.texture(p, 22);
    };
    const float pulp = patient.enhanced(122, 126, 104), mottle = patient.enhanced(26, 4, 2);
    volume.addOrgan(
        Bounds::around(centre, Vec{62, 66, 58} * size), shape,
        [&](Vec p, float) { return pulp + mottle * volume.texture(p, 8); }, 3, spleenLabel);
}

void paintLesions(PhantomVolume& volume, Random& random, float liver) {
    const int wanted = static_cast<int>(random.between(1.5F, 4.5F));
    for (int made = 0, tries = 0; made < wanted && tries < 500; ++tries) {
        const float radius = made == 0 ? random.between(12, 20) : random.between(6, 13);
        const Vec centre = Vec{-55, -8, 30} + random.within({65, 65, 55});
        const auto inLiver = [&](Vec towards) {
            return volume.labelAt(centre + towards * (radius + 3)) == liverLabel &&
                   volume.labelAt(centre - towards * (radius + 3)) == liverLabel;
        };
        if (!std::ranges::all_of(std::array<Vec, 4>{{{}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, inLiver)) continue;
        ++made;
        const Vec radii = Vec{radius, radius, radius} + random.within(radius * 0.15F);
        const float core = std::max(liver - random.between(50, 80), 8.0F);
        volume.visit(Bounds::around(centre, radii * 1.2F), [&](Vec p, Voxel& voxel) {
            if (voxel.label != liverLabel) return;
            const float distance = ellipsoid(p - centre, radii) + radius * 0.13F * volume.texture(p, radius * 0.8F);
            voxel.blend(distance * 0.7F, core + 12 * ramp(distance, -7, 0) + 8 * volume.texture(p, 5));
            if (distance < 0) voxel.label = lesionLabel;
        });
    }
}

void paintLiver(PhantomVolume& volume, Patient& patient) {
    Random& random = patient.random;
    const float drop = random.between(-10, 12), leftReach = random.between(66, 92), fissureX = random.between(-16, -6);
    const auto shape = [&](Vec p) {
        const float underside = dot(p - Vec{-52, 0, -12 - drop}, {0.6F, 0.14F, -0.79F}) + 7 * volume.texture(p, 48) -
                                0.0012F * p.y * p.y + 2;
        const float right = clipped(ellipsoid(p - Vec{-82, -4, 35}, {70, 98, 125}), underside, 16);
        const float left =
            ellipsoid({p.x + 12, p.y + 54, p.z - 46 - 0.2F * p.x - 0.45F * (p.y + 54)}, {leftReach, 44, 40});
        const float caudate = ellipsoid(p - Vec{-16, -12, 44}, {18, 16, 26});
        const float fissure = ellipsoid(p - Vec{fissureX, -62, 4}, {2.2F, 34, 32});
        const float porta = ellipsoid(p - Vec{-28, -20, 10}, {24, 8, 13});
        const float whole = joined(joined(right, left, 20), caudate, 10);
        return whole > 9 ? whole : clipped(whole, -std::min(fissure, porta), 5) + 2 * volume.texture(p, 30);
    };
    const float liver = patient.enhanced(80, 114, 96) + random.between(-8, 6);
    volume.addOrgan(
        {{-128, -92, -95}, {88, 82, 106}}, shape, [&](Vec p, float) { return liver + 3 * volume.texture(p, 14); }, 2.5F,
        liverLabel);

    const auto grow = [&](Knot root, Vec reach, float hounsfield) {
        growTree(random, root, reach + random.within(5),
                 [&](const Tube& tube) { volume.addVessel(tube, hounsfield, liverLabel); });
    };
    for (const Vec reach : {Vec{-42, 16, -16}, {-26, -36, -16}, {22, -36, -6}})
        grow({{-28, -2, 72}, 4.6F}, reach, patient.enhanced(85, 175, 132));
    for (const Vec reach : {Vec{-34, 20, -2}, {-34, -12, 14}, {-32, 2, -20}, {18, -30, 22}})
        grow({{-42, -14, 20}, 4.6F}, reach, patient.portalVein());
    paintLesions(volume, random, liver);
}

}  // namespace

void paintSolidOrgans(PhantomVolume& volume, Patient& patient) {
    Random& random = patient.random;
    paintGreatVessels(volume, patient);
    const Vec rightHilum = paintKidney(volume, patient, -1), leftHilum = paintKidney(volume, patient, 1);
    const Tube gallbladder({{{-44, -26, 4}, 6},
                            {Vec{-56, -44, -10} + random.within(3), random.between(11, 16)},
                            {Vec{-64, -58, -24} + random.within(4), 12}});
    volume.addOrgan(
        gallbladder.bounds(), gallbladder, [](Vec, float depth) { return mix(60, 10, ramp(depth, 0.5F, 2.5F)); }, 0.5F);
    paintStomach(volume, patient);
    paintSpleen(volume, patient);
    paintLiver(volume, patient);

    const Tube pancreas(
        {{{-22, -20, -44}, 13}, {{-16, -34, -20}, 11}, {{14, -34, -10}, 10}, {{44, -10, -4}, 11}, {{72, 12, 6}, 8}});
    volume.addOrgan(
        pancreas.bounds(), [&](Vec p) { return pancreas(p) + 1.8F * volume.texture(p, 5); },
        [&](Vec p, float) { return patient.enhanced(108, 98, 80) + 16 * volume.texture(p, 4); }, 2);
    for (const float side : {-1.0F, 1.0F}) {
        const Vec centre{33 * side, 22, 14};
        volume.addOrgan(
            Bounds::around(centre, {10, 16, 18}),
            [&](Vec p) { return ellipsoid(p - centre - Vec{(p.y - centre.y) * 0.4F * side, 0, 0}, {2.8F, 13, 15}); },
            plain(85), 1);  // An adrenal
    }
    paintBranches(volume, patient, rightHilum, leftHilum);
}

}  // namespace limn::io::phantom
