#pragma once

#include "engine/core/volume/Image.h"
#include "engine/core/volume/LabelMap.h"

namespace limn {

/// A TrainingCase that has been read. The truth lies on the image's grid.
struct LabelledImage {
    Image image;
    LabelMap truth;
};

}  // namespace limn
