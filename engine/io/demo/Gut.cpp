#include "engine/io/demo/Anatomy.h"

namespace limn::io::phantom {
namespace {

float wallOf(const Patient& patient) { return patient.enhanced(85, 100, 80); }

void paintColon(PhantomVolume& volume, Patient& patient) {
    Random& random = patient.random;
    const Vec hepaticFlexure = Vec{-72, -34, -54} + random.within(6),
              splenicFlexure = Vec{98, -22, -22} + random.within(6);
    const float sag = random.between(-100, -60), r = random.between(14, 19);
    const std::array parts{
        Tube({{{-84, 0, -165}, r + 3}, {{-90, -8, -95}, r + 2}, {hepaticFlexure, r}}, 1),
        Tube({{hepaticFlexure, r},
              {{-35, -64, sag + 8}, r},
              {{20, -68, sag}, r - 1},
              {{72, -52, -52}, r - 2},
              {splenicFlexure, r - 2}},
             1),
        Tube({{splenicFlexure, r - 2}, {{106, 8, -45}, r - 4}, {{98, 16, -100}, r - 5}, {{92, 12, -165}, r - 5}}, 1)};
    for (const Tube& part : parts) {
        const auto withHaustra = [&](Vec p) {
            return part(p) + 3 * ramp(std::sin((p.z + 0.9F * p.x) * 0.3F), 0.2F, 1) - 1;
        };
        const auto contents = [&](Vec p, float depth) {
            // Stool is mottled with bubbles, and gas gathers on the upper side of a patient lying down.
            const float upper = part(p - Vec{0, 3, 0}) - part(p);
            const float airy = 0.5F * volume.texture(p, 4) + 0.7F * volume.texture(p, 28) + 0.13F * upper;
            return mix(wallOf(patient) - 25, mix(20, gas, ramp(airy, -0.05F, 0.6F)), ramp(depth, 1.5F, 3.5F));
        };
        volume.addOrgan(part.bounds(), withHaustra, contents, 2.5F);
    }
}

void paintLoop(PhantomVolume& volume, const Patient& patient, const Tube& loop, float fluid, bool hasGas) {
    const auto contents = [&](Vec p, float depth) {
        const bool bubble =
            hasGas && depth > 1.5F && loop(p - Vec{0, 3, 0}) - loop(p) > 1.8F - 2 * volume.texture(p, 20);
        return mix(wallOf(patient), bubble ? gas : fluid + 22 * volume.texture(p, 4), ramp(depth, 2, 4.5F));
    };
    volume.addOrgan(loop.bounds(), loop, contents, 1.5F + 2 * patient.plumpness);
}

}  // namespace

void paintStomach(PhantomVolume& volume, Patient& patient) {
    Random& random = patient.random;
    const float r = random.between(22, 31);
    const Tube stomach({{Vec{50, 0, 52} + random.within(3), r + 3},
                        {Vec{68, -30, 20} + random.within(4), r},
                        {Vec{46, -58, -20} + random.within(6), r * 0.8F},
                        {Vec{2, -60, -30} + random.within(5), r * 0.6F},
                        {{-28, -40, -20}, 9}});
    const float level = random.between(-62, -42), fluid = random.between(5, 40);
    const auto contents = [&](Vec p, float depth) {
        const float air = coverage(p.y - level), folds = (1 - air) * (1.5F + 2 * volume.texture(p, 5));
        return mix(wallOf(patient) - 10, mix(fluid, gas, air), coverage(3 + folds - depth));
    };
    volume.addOrgan(stomach.bounds(), stomach, contents, 2.5F);
}

void paintBowel(PhantomVolume& volume, Patient& patient) {
    Random& random = patient.random;
    const Tube duodenum(
        {{{-30, -36, -20}, 9}, {{-48, -14, -34}, 10}, {{-42, -12, -76}, 10}, {{4, -14, -76}, 8}, {{34, -14, -44}, 9}},
        1);
    paintLoop(volume, patient, duodenum, 35, false);
    paintColon(volume, patient);
    for (int n = 0; n < 32; ++n) {
        const Vec centre = n % 3 == 0 ? Vec{-36, -36, -108} + random.within({36, 24, 32})
                                      : Vec{52, -30, -92} + random.within({36, 32, 48});
        const Vec along = unit(random.within(1)) * 20, bend = unit(random.within(1)) * 22;
        const float r = random.between(8.5F, 11.5F), fluid = random.between(20, 70);
        const Tube loop({{centre - along - bend, r},
                         {centre - along + bend * 0.6F, r},
                         {centre + along + bend * 0.6F, r},
                         {centre + along - bend, r}},
                        1);
        paintLoop(volume, patient, loop, fluid, n % 4 == 1);
        // The vessel that feeds it runs through the fat that is left.
        const Tube feeder({{{2, -28, std::min(centre.z + 30, -40.0F)}, 1.5F}, {centre, 0.8F}});
        volume.visit(feeder.bounds(), [&](Vec p, PhantomVolume::Voxel& voxel) {
            if (voxel.room < 1) voxel.blend(feeder(p), patient.vein());
        });
    }
}

}  // namespace limn::io::phantom
