#include "app/cli/WindowOptions.h"

#include <algorithm>

namespace limn::app {

std::vector<Option> WindowOptions::after(std::vector<Option> own) {
    own.insert(
        own.end(),
        {{.name = "--roi",
          .target = &roi,
          .help = "The sliding window, in the model's voxels: one even length or three (default: its patch)",
          .valueName = "X,Y,Z",
          .range = Range{8, 1024}},
         {.name = "--overlap",
          .target = &overlap,
          .help = "The share of a window that the next one covers too (default 0.25, and nnU-Net's own)",
          .valueName = "SHARE",
          .range = Range{0, 0.9}},
         {.name = "--blend",
          .target = &blend,
          .help = "How overlapping windows are weighted (default gaussian)",
          .choices = {"gaussian", "constant"}},
         {.name = "--mirror",
          .target = &mirror,
          .help = "Whether to average over the mirror images that the model has learned (default: only nnU-Net's)",
          .choices = {"on", "off"}},
         {.name = "--window-batch",
          .target = &batch,
          .help = "The most windows to run at once; the fastest number within it is measured",
          .valueName = "N",
          .range = Range{1, 1e9}}});
    return own;
}

learn::WindowSettings WindowOptions::settings(learn::WindowSettings chosen) const {
    if (overlap) chosen.overlap = overlap;
    if (!mirror.empty()) chosen.mirrors = mirror == "on";
    if (!blend.empty()) chosen.blend = blend == "constant" ? learn::Blend::Constant : learn::Blend::Gaussian;
    chosen.largestBatch = batch;
    if (roi.empty()) return chosen;
    if ((roi.size() != 1 && roi.size() != 3) || std::ranges::any_of(roi, [](int length) { return length % 2 != 0; }))
        throw UsageError("--roi takes one even length or three, such as 96 or 128,128,32");
    chosen.roi = {roi.front(), roi[roi.size() / 2], roi.back()};
    return chosen;
}

}  // namespace limn::app
