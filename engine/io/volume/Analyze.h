#pragma once

#include "engine/io/volume/RawHeader.h"
#include "engine/io/volume/StoredVolume.h"

namespace limn::io {

/// Turns and moves a volume that has only its size and spacing so far: by the matrix in SPM's .mat file beside it, or
/// else by the header's unit and orientation code and SPM's origin. Throws Error if the .mat file is damaged.
void placeAsAnalyze(StoredVolume& volume, const RawHeader& header);

}  // namespace limn::io
