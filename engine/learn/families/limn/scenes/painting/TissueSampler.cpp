#include "engine/learn/families/limn/scenes/painting/TissueSampler.h"

#include <algorithm>

namespace limn::learn {

TissueSampler::TissueSampler(Modality of, Random& random) : modality(of), random_(random) {
    if (modality == Modality::Ct) {
        const float enhancement = random.chance(0.5F) ? 0 : random.uniform(0.2F, 1);
        gas = -1000;
        fat_ = random.uniform(-115, -70);
        muscle_ = random.uniform(30, 60);
        fluid_ = random.uniform(0, 25);
        blood_ = 42 + 260 * enhancement;
        organLow_ = 20 + 30 * enhancement;
        organHigh_ = 62 + 120 * enhancement;
        cortex_ = random.logUniform(300, 1100);
        marrow_ = random.uniform(90, 260);
        white_ = random.uniform(22, 32);
        grey_ = white_ + random.uniform(6, 16);
        noise = random.logUniform(3, 22);
    } else if (modality == Modality::Mr) {
        fat_ = random.chance(0.65F) ? random.uniform(550, 1000) : random.uniform(40, 200);
        muscle_ = random.uniform(130, 350);
        fluid_ = random.chance(0.5F) ? random.uniform(60, 200) : random.uniform(700, 1200);
        blood_ = random.chance(0.5F) ? random.uniform(30, 250) : random.uniform(500, 1100);
        organLow_ = random.uniform(130, 350);
        organHigh_ = organLow_ + random.uniform(100, 500);
        cortex_ = random.uniform(20, 120);
        marrow_ = random.uniform(0.4F, 1) * std::max(fat_, 250.F);
        // Grey matter lies between white matter and fluid.
        white_ = fluid_ < 500 ? random.uniform(500, 800) : random.uniform(220, 400);
        grey_ = white_ + (fluid_ - white_) * random.uniform(0.2F, 0.55F);
        contrast = 3.5F;
        noise = random.logUniform(5, 45);
    } else {
        fat_ = random.uniform(20, 45);
        muscle_ = random.uniform(45, 90);
        fluid_ = random.logUniform(20, 2000);
        blood_ = random.uniform(90, 180);
        organLow_ = 90;
        organHigh_ = 350;
        cortex_ = marrow_ = random.uniform(50, 140);
        grey_ = random.uniform(500, 1000);
        white_ = grey_ / 3;
        contrast = 2;
        noise = random.logUniform(4, 18);
    }
}

Tissue TissueSampler::textured(float value, float strength) {
    const auto some = [&] { return strength * contrast * random_.logUniform(0.15F, 1); };
    return {.value = value, .grain = some(), .mottle = some(), .drift = some()};
}

float TissueSampler::organValue() { return random_.uniform(organLow_, organHigh_); }

Tissue TissueSampler::fat() {
    Tissue tissue = textured(fat_, 10);
    tissue.blotchShare = random_.chance(0.6F) ? random_.uniform(0.001F, 0.08F) : 0;
    tissue.blotch = fat_ + (muscle_ - fat_) * random_.uniform(0.2F, 0.8F);
    tissue.blotchScale = 0;
    return tissue;
}

Tissue TissueSampler::muscle() {
    Tissue tissue = textured(muscle_ + random_.within(7 * contrast), 5);
    tissue.fibres = contrast * random_.logUniform(2, 12);
    tissue.blotchShare = random_.chance(0.5F) ? random_.uniform(0.001F, 0.08F) : 0;
    tissue.blotch = muscle_ + (fat_ - muscle_) * random_.uniform(0.2F, 0.8F);
    tissue.blotchScale = 3;
    return tissue;
}

Tissue TissueSampler::solidOrgan() { return textured(organValue(), random_.chance(0.2F) ? 12 : 4); }

Tissue TissueSampler::rimmedOrgan(float radius) {
    Tissue tissue = textured(organValue(), 5);
    tissue.rimWidth = std::min(4.F, radius * random_.uniform(0.15F, 0.4F));
    tissue.rim = tissue.value + (organHigh_ - organLow_) * random_.uniform(-0.2F, 0.7F);
    tissue.blotchShare = random_.uniform(0.2F, 0.6F);
    tissue.blotch = tissue.rim;
    return tissue;
}

Tissue TissueSampler::fluidSac() {
    Tissue tissue = textured(fluid_ + random_.within(8 * contrast), 3);
    tissue.rimWidth = random_.chance(0.7F) ? random_.logUniform(0.4F, 2.5F) : 0;
    tissue.rim = random_.chance(0.5F) ? muscle_ : organValue();
    return tissue;
}

Tissue TissueSampler::gut(float topY, float radius) {
    const bool contrastFilled = modality == Modality::Ct && random_.chance(0.15F);
    Tissue tissue =
        textured(contrastFilled ? random_.uniform(150, 500) : (random_.chance(0.5F) ? fluid_ : organValue()), 14);
    tissue.rimWidth = std::min(random_.uniform(0.8F, 3.5F), 0.5F * radius);
    tissue.rim = (organValue() + muscle_) / 2;
    if (random_.chance(0.45F)) {
        tissue.blotchShare = random_.uniform(0.01F, 0.35F);
        tissue.blotch = gas + (tissue.value - gas) * random_.uniform(0, 0.85F);
        tissue.blotchScale = random_.integer(0, 1);
    }
    if (random_.chance(0.55F)) {
        tissue.level = topY + radius * random_.uniform(0.3F, 1.6F);
        tissue.aboveLevel = gas;
    }
    return tissue;
}

Tissue TissueSampler::vessel() {
    Tissue tissue =
        textured(muscle_ + (blood_ - muscle_) * random_.uniform(0.5F, 1.1F) + random_.within(6 * contrast), 4);
    tissue.rimWidth = random_.chance(0.3F) ? random_.uniform(0.4F, 1) : 0;
    tissue.rim = muscle_;
    return tissue;
}

Tissue TissueSampler::bone() {
    Tissue tissue = textured(marrow_ * random_.uniform(0.9F, 1.1F), modality == Modality::Ct ? 45 : 12);
    tissue.rimWidth = random_.logUniform(0.6F, 2);
    tissue.rim = cortex_;
    return tissue;
}

Tissue TissueSampler::lung() {
    Tissue tissue = textured(gas + (muscle_ - gas) * random_.uniform(0.08F, 0.3F), modality == Modality::Ct ? 30 : 4);
    tissue.blotchShare = random_.uniform(0.001F, 0.03F);
    tissue.blotch = (tissue.value + muscle_) / 2;
    tissue.blotchScale = 0;
    return tissue;
}

Tissue TissueSampler::tendon() {
    return textured(modality == Modality::Ct ? random_.uniform(60, 110) : muscle_ * random_.uniform(0.1F, 0.6F), 5);
}

Tissue TissueSampler::cartilage() {
    return textured(modality == Modality::Ct ? random_.uniform(60, 140) : muscle_ * random_.logUniform(0.8F, 2.5F), 7);
}

Tissue TissueSampler::brain(float greyness) {
    return textured(white_ + (grey_ - white_) * greyness, modality == Modality::Ct ? 1.5F : 4);
}

Tissue TissueSampler::spinalFluid() { return textured(modality == Modality::Mr ? fluid_ : random_.uniform(2, 12), 2); }

Tissue TissueSampler::tumour(float surroundings, float radius) {
    // A small lesion is only outlined if it stands out; a large mass is outlined even where it barely does.
    const float faintest = radius < 5 ? 2.5F * noise : (radius < 9 ? noise : 2 * contrast);
    float value = surroundings + random_.sign() * random_.logUniform(faintest, faintest + 90 * contrast);
    if (modality == Modality::Mr && value < 30) value = 2 * surroundings - value;
    if (modality == Modality::Pet) value = std::max(surroundings, 80.F) * random_.logUniform(2.5F, 20);

    Tissue tissue = textured(value, modality == Modality::Pet ? value / 12 : random_.logUniform(2, 16));
    tissue.softness = random_.chance(0.3F) ? random_.uniform(1, std::min(4.F, 1 + radius / 3)) : 1;
    if (radius > 5 && random_.chance(0.5F)) {
        tissue.blotchShare = random_.uniform(0.1F, 0.7F);
        tissue.blotchScale = random_.integer(1, 2);
        tissue.blotch = modality == Modality::Pet ? value * random_.uniform(0.1F, 0.6F)
                                                  : value + contrast * random_.sign() * random_.logUniform(10, 70);
    }
    if (radius > 5 && random_.chance(0.45F)) {
        tissue.rimWidth = random_.uniform(0.7F, std::min(6.F, 0.4F * radius));
        tissue.rim = value + contrast * random_.uniform(-30, 70);
        tissue.rimFade = random_.uniform(0, 0.7F);
        // On PET a tumour that has died inside is a hot shell around a core as cold as its surroundings.
        if (modality == Modality::Pet) {
            tissue.rim = value;
            tissue.value = value * random_.logUniform(0.04F, 0.5F);
            tissue.blotchShare /= 3;
            tissue.grain = tissue.mottle = tissue.drift = tissue.value / 8;
        }
    }
    return tissue;
}

Tissue TissueSampler::anything(float radius) {
    const float low = std::min(fat_, organLow_), high = std::max({fat_, organHigh_, blood_});
    Tissue tissue = textured(random_.uniform(low, high), random_.logUniform(2, 20));
    tissue.fibres = random_.chance(0.2F) ? contrast * random_.uniform(0, 20) : 0;
    if (random_.chance(0.3F)) {
        tissue.rimWidth = random_.uniform(0.5F, std::min(4.F, 0.5F + radius / 3));
        tissue.rim = random_.uniform(low, high);
    }
    if (random_.chance(0.25F)) {
        tissue.blotchShare = random_.uniform(0.01F, 0.4F);
        tissue.blotch = random_.uniform(low, high);
        tissue.blotchScale = random_.integer(0, 2);
    }
    return tissue;
}

}  // namespace limn::learn
