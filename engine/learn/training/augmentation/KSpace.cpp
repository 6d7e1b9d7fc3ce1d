#include "engine/learn/training/augmentation/KSpace.h"

#include <ATen/ops/fft_irfft.h>
#include <ATen/ops/fft_rfft.h>

#include "engine/learn/runtime/device/Torch.h"

namespace limn::learn {

// The choice of lines depends on one frequency alone, so the transforms along the other two axes would cancel. Keeping
// the real part averages each line with its mirror image, which leaves half of a copy's difference above its cut.
void mixInKSpace(const Device& device, const Motion& motion, Size3 size, int channels, float* moved, float* image) {
    const int lines = size[motion.axis], middle = lines / 2, along = -1 - motion.axis;
    const int begin = std::clamp(static_cast<int>(motion.begin * static_cast<float>(lines)), 1, middle);
    const int end = std::clamp(static_cast<int>(motion.end * static_cast<float>(lines)), middle + 1, lines);

    const at::Tensor still = viewOf(device, image, {channels, size.z, size.y, size.x});
    const at::Tensor differences = viewOf(device, moved, {2, channels, size.z, size.y, size.x}).sub_(still);
    const at::Tensor spectra = at::fft_rfft(differences, std::nullopt, along);
    const at::Tensor before = spectra.select(0, 0), after = spectra.select(0, 1);
    before.narrow(along, 0, middle - begin + 1).zero_();
    after.narrow(along, 0, end - middle).zero_();
    // Of an even number of lines, the very first is its own mirror image.
    if (lines % 2 == 0) after.select(along, middle).copy_(before.select(along, middle));
    still.add_(at::fft_irfft(before.add_(after), lines, along), 0.5);
}

}  // namespace limn::learn
