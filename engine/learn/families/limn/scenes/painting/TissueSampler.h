#pragma once

#include "engine/learn/families/limn/scenes/painting/Scanner.h"
#include "engine/learn/families/limn/scenes/painting/Texture.h"

namespace limn::learn {

/// How the tissues of one scene look. CT is in Hounsfield units; MR and PET are scaled to about the same range.
class TissueSampler {
public:
    TissueSampler(Modality of, Random& random);

    // Each call draws one more structure of its kind.
    Tissue fat();
    Tissue muscle();
    Tissue solidOrgan();
    Tissue rimmedOrgan(float radius);
    Tissue fluidSac();
    Tissue gut(float topY, float radius);
    Tissue vessel();
    Tissue bone();
    Tissue lung();
    Tissue tendon();
    Tissue cartilage();
    /// `greyness` runs from 0 for white matter to 1 for cortex.
    Tissue brain(float greyness);
    Tissue spinalFluid();
    Tissue tumour(float surroundings, float radius);
    Tissue anything(float radius);

    Modality modality;
    float noise = 0, gas = 0;
    float contrast = 1;  ///< What counts as one Hounsfield unit of soft-tissue contrast.

private:
    Tissue textured(float value, float strength);
    float organValue();

    Random& random_;
    float fat_ = 0, muscle_ = 0, fluid_ = 0, blood_ = 0, organLow_ = 0, organHigh_ = 0, cortex_ = 0, marrow_ = 0;
    float white_ = 0, grey_ = 0;
};

}  // namespace limn::learn
