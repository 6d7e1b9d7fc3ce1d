#include "engine/learn/training/augmentation/Augmentation.h"

#include <numeric>

#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

Vec3 inverse(Vec3 v) { return {1 / v.x, 1 / v.y, 1 / v.z}; }

// Turned in millimetres, so that thick slices are not sheared.
Axes turned(const Axes& axes, const Axes& turn, Vec3 spacing) {
    const auto one = [&](Vec3 axis) { return turn * (axis * spacing) * inverse(spacing); };
    return {one(axes.x), one(axes.y), one(axes.z)};
}

Vec3 drawCentre(const Framing& framing, Size3 patch, const Augmentation& odds, Random& random) {
    const Size3 size = framing.source->view().size;
    const bool aimed = framing.subject != nullptr && random.chance(odds.aimed);
    const Vec3 aim = aimed ? random.pick(framing.subject->inside) : Vec3{};
    Vec3 centre;
    for (int axis = 0; axis < 3; ++axis) {
        const float middle = size.centre()[axis], reach = static_cast<float>(patch[axis]) / 3;
        const float slack = std::abs(static_cast<float>(size[axis] - patch[axis])) / 2 + odds.overhang;
        centre[axis] = aimed && size[axis] > patch[axis] + 4 * odds.overhang
                           ? std::clamp(aim[axis] + random.within(reach), middle - slack, middle + slack)
                           : middle + random.within(slack);
    }
    return centre;
}

void drawPlace(Framing& framing, const Plan& plan, const Augmentation& odds, Random& random) {
    // Some patches keep the scan's own voxels: interpolation smooths, and the network must know unsmoothed images.
    const bool resampled = random.chance(odds.resampled);
    const float zoom = resampled ? random.within(odds.logZoom) : 0;
    Vec3 scale;
    for (int axis = 0; axis < 3; ++axis) {
        scale[axis] = resampled ? std::exp(zoom + random.within(odds.logStretch)) : 1;
        if (random.chance(odds.mirrored[axis])) scale[axis] = -scale[axis];
    }
    framing.axes = {{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}};
    if (odds.quarterTurn > 0 && plan.patch.x == plan.patch.y && random.chance(odds.quarterTurn))
        for (int turns = random.integer(1, 3); turns > 0; --turns)
            framing.axes = {framing.axes.y, framing.axes.x * -1, framing.axes.z};
    if (resampled) {
        const auto side = static_cast<float>(std::cbrt(plan.patch.voxels()));
        framing.axes = turned(framing.axes, random.rotation(odds.turn), plan.spacing());
        framing.warp = random.warp(random.uniform(0, side * odds.warp), side);
    }
    framing.origin = drawCentre(framing, plan.patch, odds, random) - framing.axes * plan.patch.centre();
    for (int axis = 0; axis < 3 && !resampled; ++axis) framing.origin[axis] = std::round(framing.origin[axis]);
}

Motion drawMotion(const Framing& framing, const Plan& plan, const Augmentation& odds, Random& random) {
    Motion motion{random.integer(0, 2), 1.F / 3 + random.within(0.1F), 2.F / 3 + random.within(0.1F)};
    const Vec3 middle = plan.patch.centre(), centre = framing.origin + framing.axes * middle;
    const float reach = odds.motionMm.strength(random);
    for (Motion::Pose& pose : motion.poses) {
        pose.axes = turned(framing.axes, random.rotation(odds.motionTurn), plan.spacing());
        pose.origin = centre + random.inCube(reach) * inverse(plan.spacing()) - pose.axes * middle;
    }
    return motion;
}

std::vector<Tone> drawTones(const CachedCase& source, const Plan& plan, const Augmentation& odds, Random& random) {
    // A coil's field is as smooth in a small crop as anywhere, so less of it shows there.
    const Vec3 extentMm = source.view().size.centre() * plan.spacing() * 2;
    const float reach = odds.bias.draw(random) * std::min(1.F, std::max({extentMm.x, extentMm.y, extentMm.z}) / 200);
    const bool bends = random.chance(odds.logGamma.chance);
    if (reach == 0 && !bends) return {};
    Tone tone;
    for (float& term : tone.logBias.terms) term = random.within(reach);
    std::vector<Tone> tones;
    for (const Signal& signal : source.magnitudes()) {
        if (bends) tone.gamma = std::exp(odds.logGamma.strength(random));
        tones.push_back(fitted(tone, signal));
    }
    return tones;
}

}  // namespace

Augmentation augmentationFor(const Plan& plan, const std::optional<PlainAugmentation>& plain) {
    if (plain)
        return {.quarterTurn = plain->quarterTurnChance,
                .mirrored = {plain->flipChance, plain->flipChance, plain->flipChance},
                .scale = {plain->scaleChance, -plain->scale, plain->scale},
                .shift = {plain->shiftChance, -plain->shift, plain->shift}};
    const bool ct = plan.intensity == Intensity::Fixed || plan.intensity == Intensity::Window;
    // A window spans 1, where z-scores span about 5.
    const float unit = plan.intensity == Intensity::Window ? std::min(1.F, (plan.clip[1] - plan.clip[0]) / 4) : 1;
    const float strength = ct ? 0.6F : 1;
    const auto voxelMm = static_cast<float>(std::ranges::min(plan.atScale(plan.scales() - 1).spacingMm));
    Augmentation usual{.aimed = 0.6F,
                       .overhang = 3,
                       .mirrored = {ct ? 0 : 0.5F, 0, 0},
                       .mirroredInPairs = 0.5F,
                       .resampled = 0.75F,
                       .turn = 0.25F,
                       .logZoom = 0.13F,
                       .logStretch = 0.1F,
                       .warp = 0.055F,
                       .motionMm = {0.05F, voxelMm, 3 * voxelMm},
                       .motionTurn = 0.05F,
                       .logGamma = {0.3F, -0.3F * strength, 0.3F * strength},
                       .bias = {0.3F, 0.05F, 0.3F},
                       .blurMm = {0.1F, 0.3F * voxelMm, 0.9F * voxelMm},
                       .coarseness = {0.1F, 1.1F, 2},
                       .logGain = 0.2F * strength,
                       .offset = 0.2F * strength * unit,
                       .noise = {0.3F, 0, 0.2F * strength * unit}};
    if (plan.pipeline.empty()) return usual;

    // Its axes are not the patient's, so it is mirrored as it was before.
    usual.mirrored = {};
    usual.mirroredInPairs = 0;
    for (const int axis : plan.mirroring.axes) usual.mirrored[axis] = 0.5F;
    if (plan.patch.z == 1) usual.resampled = usual.overhang = 0;
    if (plan.architecture.prompts->takesPrompts()) usual.aimed = 1;
    return usual;
}

Framing drawFraming(const CachedCase& source, const Plan& plan, const Augmentation& augmentation, Random& random) {
    Framing framing{.source = &source};
    std::iota(framing.classOf.begin(), framing.classOf.end(), 0);
    if (!source.landmarks().empty()) framing.subject = &random.pick(source.landmarks());
    drawPlace(framing, plan, augmentation, random);

    const bool mr =
        plan.intensity == Intensity::PerScan && plan.architecture.prompts->softClips && !source.magnitudes().empty();
    Artefacts& artefacts = framing.artefacts;
    if (mr && random.chance(augmentation.motionMm.chance))
        artefacts.motion = drawMotion(framing, plan, augmentation, random);
    if (mr) artefacts.tones = drawTones(source, plan, augmentation, random);
    if (random.chance(augmentation.blurMm.chance))
        for (int axis = 0; axis < 3; ++axis)
            artefacts.blur[axis] = augmentation.blurMm.strength(random) / plan.spacing()[axis];
    artefacts.coarseAxis = random.integer(0, 2);
    artefacts.coarseness = augmentation.coarseness.draw(random, 1);

    framing.shading = {.gain = std::exp(random.within(augmentation.logGain)),
                       .offset = random.within(augmentation.offset),
                       .curve = mr ? 0 : augmentation.logGamma.draw(random),
                       .noise = augmentation.noise.draw(random),
                       .seed = random.bits()};
    framing.shading.gain *= 1 + augmentation.scale.draw(random);
    framing.shading.offset += augmentation.shift.draw(random);
    return framing;
}

Tone fitted(Tone tone, const Signal& signal) {
    std::vector<float> values(signal.probes.begin(), signal.probes.end());
    const Moments before = momentsOf(values);
    for (int probe = 0; probe < Signal::probeCount; ++probe)
        values[probe] = tone.changed(values[probe], Signal::placeOf(probe));
    const Moments after = momentsOf(values);
    // Probes that miss all of a sparse scan's signal say nothing of its spread.
    const double scale = std::min(before.deviation, after.deviation) > 1e-3 ? before.deviation / after.deviation : 1;
    tone.zero = signal.zero;
    tone.scale = static_cast<float>(scale);
    tone.mean = static_cast<float>(after.mean - (before.mean + signal.zero) / scale);
    return tone;
}

}  // namespace limn::learn
