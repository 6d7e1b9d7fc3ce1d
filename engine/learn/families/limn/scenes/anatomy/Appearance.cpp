#include "engine/learn/families/limn/scenes/anatomy/Appearance.h"

#include <algorithm>
#include <map>

namespace limn::learn {
namespace {

using Curve = std::vector<Appearance::Knot>;

// Widths are in mm.
Tissue tissueOf(TissueKind kind, TissueSampler& tissues, Random& random) {
    using enum TissueKind;
    switch (kind) {
        case Air:
            return {.value = tissues.gas};
        case Fat:
            return tissues.fat();
        case Skin:
        case Muscle:
            return tissues.muscle();
        case Tendon:
            return tissues.tendon();
        case Cartilage:
        case Disc:
            return tissues.cartilage();
        case Bone:
        case Vertebra:
        case Rib: {
            Tissue bone = tissues.bone();
            bone.rimWidth *= kind == Bone ? 1.6F : 1.1F;
            bone.rimFade = random.uniform(0, 0.35F);
            return bone;
        }
        case Artery:
        case Vein:
            return tissues.vessel();
        case Lung:
            return tissues.lung();
        case Gut: {
            Tissue gut = tissues.gut(-1e9F, 10);
            if (gut.blotchShare > 0 && random.chance(0.5F)) gut.blotch = tissues.gas, gut.blotchScale = 2;
            return gut;
        }
        case Kidney:
            return random.chance(0.6F) ? tissues.rimmedOrgan(20) : tissues.solidOrgan();
        case Organ:
        case Gland:
            return tissues.solidOrgan();
        case Fluid:
            return tissues.fluidSac();
        case Tumour:
            return tissues.tumour(tissues.muscle().value, 15);
        case SpinalFluid:
        case Ventricle:
            return tissues.spinalFluid();
        case Cord:
        case Brainstem:
            return tissues.brain(random.uniform(0, 0.35F));
        case WhiteMatter:
            return tissues.brain(0);
        case Cortex:
            return tissues.brain(1);
        case Nucleus:
            return tissues.brain(random.uniform(0.45F, 1.05F));
        case Unknown:
            break;
    }
    constexpr std::array likely{Fat, Muscle, Muscle, Organ, Organ, Tendon, Fluid, Bone};
    return tissueOf(random.pick(likely), tissues, random);
}

void shiftTo(Tissue& tissue, float value) {
    tissue.rim += value - tissue.value;
    tissue.blotch += value - tissue.value;
    tissue.value = value;
}

// Parts of these kinds look alike throughout a patient, so that nothing shows where one ends and the next begins.
bool alikeThroughout(TissueKind kind) {
    using enum TissueKind;
    return isBone(kind) || kind == Muscle || kind == Artery || kind == Vein || kind == Lung || kind == Disc ||
           kind == Ventricle || kind == Brainstem || kind == WhiteMatter || kind == Cortex || kind == Air;
}

std::vector<Tissue> tissuesOf(const Phantom& phantom, const View& view, Protocol protocol, TissueSampler& tissues,
                              Random& random) {
    const bool planes = random.chance(0.6F), darkRims = tissues.modality == Modality::Mr && random.chance(0.25F);
    const float fat = tissues.fat().value, fillersLeftOut = random.uniform(0, 0.5F);
    std::map<TissueKind, Tissue> ofKind;
    std::vector<Tissue> all;
    for (const Phantom::Part& part : phantom.parts) {
        if (part.twin < all.size()) {
            all.push_back(all[part.twin]);
            continue;
        }
        Tissue tissue = tissueOf(part.kind, tissues, random);
        if (protocol.randomContrast && part.kind != TissueKind::Air) {
            if (random.chance(0.2F)) tissue = tissues.anything(8);
            shiftTo(tissue, random.uniform(60, 1100));
        }
        if (tissue.rimWidth == 0 && planes && (part.kind == TissueKind::Muscle || part.kind == TissueKind::Organ)) {
            tissue.rimWidth = random.uniform(0.05F, 0.5F);
            tissue.rim = darkRims ? 0 : (fat + tissue.value) / 2;
            tissue.rimFade = 0.8F;
        }
        // A rim thinner than a voxel is fainter, not wider.
        tissue.rimWidth /= view.pixelMm;
        tissue.rim = tissue.value + (tissue.rim - tissue.value) * lesser(1, 0.3F + 1.5F * tissue.rimWidth);
        if (alikeThroughout(part.kind)) tissue = ofKind.try_emplace(part.kind, tissue).first->second;
        if (part.kind == TissueKind::Muscle) tissue.value += random.within(4 * tissues.contrast);
        const bool filler = !all.empty() && part.volumeMm3 == 0 && part.kind != TissueKind::Air;
        all.push_back(filler && random.chance(fillersLeftOut) ? all[0] : tissue);
    }
    return all;
}

// Enlarging smears the edges of fat and of air. Pushing mixed values back towards the pure ones restores them.
Curve ctCurve(float sharpening, Random& random) {
    const float fat = random.within(12), soft = random.within(8), bone = random.logUniform(0.75F, 1.35F);
    return {{-1024, -1024},
            {-750, -750 - 170 * sharpening},
            {-300, -300 + 150 * sharpening},
            {-105, -105 + fat},
            {-55, -55 + fat - 32 * sharpening},
            {-10, -10 + soft + 32 * sharpening},
            {40, 40 + soft},
            {130, 130 + soft},
            {3100, 3100 * bone}};
}

// Gives air, fat, soft tissue, marrow and cortex the values that they have in another modality.
Curve remappingCurve(TissueSampler& tissues, Random& random) {
    const bool mr = tissues.modality == Modality::Mr;
    const float fat = tissues.fat().value, muscle = tissues.muscle().value, slope = random.within(0.4F) * muscle;
    const Tissue bone = tissues.bone();
    const float mixed = (fat + muscle) / 2 * (mr && random.chance(0.25F) ? random.uniform(0.1F, 0.6F) : 1);
    return {{-700, 0},
            {-350, 0.3F * lesser(fat, muscle)},
            {-170, 0.8F * fat},
            {-110, fat},
            {-70, 0.92F * fat},
            {-30, mixed},
            {10, muscle - slope / 2},
            {90, muscle + slope / 2},
            {150, bone.value},
            {260, bone.value},
            {480, bone.rim}};
}

Curve gammaCurve(Random& random) {
    const float gamma = random.logUniform(0.7F, 1.4F);
    Curve curve{{0, 0}};
    for (int knot = 0; knot < 12; ++knot) {
        const float from = 20 * std::pow(1.62F, static_cast<float>(knot));
        curve.push_back({from, 900 * std::pow(from / 900, gamma)});
    }
    return curve;
}

// How many Hounsfield units a kind gains from a full dose of contrast agent, in any of its phases.
float enhancementOf(TissueKind kind, Random& random) {
    using enum TissueKind;
    switch (kind) {
        case Artery:
            return random.uniform(90, 320);
        case Vein:
            return random.uniform(30, 150);
        case Kidney:
            return random.uniform(70, 170);
        case Organ:
        case Gland:
            return random.uniform(25, 95);
        case Gut:
            return random.chance(0.2F) ? random.uniform(80, 300) : random.uniform(0, 45);
        case Tumour:
            return random.uniform(0, 50);
        default:
            return 0;
    }
}

}  // namespace

float valueOn(const Curve& curve, float from) {
    const auto next = std::ranges::upper_bound(curve, from, {}, &Appearance::Knot::from);
    if (next == curve.begin() || next == curve.end()) return (next == curve.end() ? curve.back() : curve.front()).to;
    const Appearance::Knot last = *(next - 1);
    return last.to + (next->to - last.to) * (from - last.from) / (next->from - last.from);
}

Protocol drawProtocol(const Phantom& phantom, Random& random) {
    const float draw = random.uniform();
    if (!phantom.scan.empty()) {
        if (!phantom.ct) return {Modality::Mr};
        if (draw < (phantom.sparse() ? 0.82F : 0.52F)) return {Modality::Ct};
        return {draw > 0.95F && !phantom.sparse() ? Modality::Pet : Modality::Mr};
    }
    const bool brain = std::ranges::count(phantom.parts, TissueKind::WhiteMatter, &Phantom::Part::kind) > 0;
    if (draw < (brain ? 0.1F : 0.42F)) return {Modality::Ct};
    return {draw > 0.97F ? Modality::Pet : Modality::Mr, draw > 0.8F && draw <= 0.97F};
}

Appearance drawAppearance(const Phantom& phantom, const View& view, Protocol protocol, TissueSampler& tissues,
                          Random& random) {
    Appearance look;
    for (const Tissue& tissue : tissuesOf(phantom, view, protocol, tissues, random))
        look.parts.push_back({tissue, phantom.scan.empty() ? 1.F : 0});
    if (phantom.scan.empty()) return look;
    if (!phantom.ct) {
        look.contrast = gammaCurve(random);
        return look;
    }

    const bool ct = protocol.modality == Modality::Ct;
    const float enlarged = bounded(phantom.spacingMm.x * view.scale / view.pixelMm / 2 - 0.6F, 0, 1);
    look.contrast = ct ? ctCurve(enlarged * random.uniform(0.5F, 1), random) : remappingCurve(tissues, random);
    // With few labels, whatever was done to them alone would give them away.
    if (phantom.sparse()) return look;

    const float dose = random.chance(0.3F) ? 0 : random.uniform(0.4F, 1.1F);
    const float painted = random.chance(0.15F + 0.55F * enlarged) ? random.uniform(0.4F, 1) : 0;
    const float bonesPainted = ct ? painted * random.uniform(0, 0.7F) : random.uniform(0.4F, 1);
    std::map<TissueKind, float> gains;
    for (std::size_t number = 1; number < look.parts.size(); ++number) {
        const Phantom::Part& part = phantom.parts[number];
        Appearance::Part& own = look.parts[number];
        if (part.twin < number) {
            own = look.parts[part.twin];
            continue;
        }
        // Unlabelled muscle stays as it is, so labelled muscle must too.
        if (part.kind == TissueKind::Muscle) continue;
        own.painted = isBone(part.kind) ? bonesPainted
                                        : (part.kind == TissueKind::Gut || part.kind == TissueKind::Lung ? 0 : painted);
        if (isBone(part.kind) || part.kind == TissueKind::Lung) continue;
        // Partial volume with fat lowers the mean of a thin part.
        const float real = valueOn(look.contrast, greater(part.mean, part.kind == TissueKind::Fluid ? 5 : 30));
        if (!ct) {
            own.offset = own.tissue.value - real;
            continue;
        }
        own.offset = dose * enhancementOf(part.kind, random) + random.within(6);
        if (alikeThroughout(part.kind)) own.offset = gains.try_emplace(part.kind, own.offset).first->second;
        shiftTo(own.tissue, real + own.offset);
    }
    return look;
}

}  // namespace limn::learn
