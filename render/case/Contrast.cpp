#include "render/case/Contrast.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace limn::render {
namespace {

using enum ContrastPreset::Unit;

ContrastPreset window(const char* name, double width, double level) {
    return {name, level - width / 2, level + width / 2};
}

// Golden-ratio steps cover a volume evenly and never fall in step with its rows.
std::vector<float> sampleOf(std::span<const float> voxels) {
    constexpr std::size_t count = 50'000;
    if (voxels.size() <= count) return {voxels.begin(), voxels.end()};
    std::vector<float> sample(count);
    for (std::size_t n = 0; n < count; ++n) {
        const double along = std::fmod(static_cast<double>(n) * std::numbers::phi, 1.0);
        sample[n] = voxels[static_cast<std::size_t>(along * static_cast<double>(voxels.size() - 1))];
    }
    return sample;
}

double percentile(std::vector<float>& sample, double percent) {
    const auto nth = sample.begin() + std::lround(percent / 100 * static_cast<double>(sample.size() - 1));
    std::ranges::nth_element(sample, nth);
    return *nth;
}

}  // namespace

Contrast ContrastPreset::on(const Image& image, int channel) const {
    double black = low, white = high;
    if (unit == Percentile) {
        std::vector<float> sample = sampleOf(image.channel(channel));
        black = low > 0 ? percentile(sample, low) : image.min;
        white = high < 100 ? percentile(sample, high) : image.max;
        if (white <= black) white = image.max;  // A scan that is nearly all background.
        if (white <= black) white = black + 1;
    }
    return Contrast::between(black, white);
}

ScanKind kindOf(const Image& image) {
    if (image.looksLikeCt()) return ScanKind::Ct;
    return image.modality == "PT" ? ScanKind::Pet : ScanKind::Other;
}

ContrastPresets standardPresets(ScanKind kind) {
    if (kind != ScanKind::Ct) return {};
    return {window("Soft tissue", 400, 40), window("Lung", 1500, -600), window("Liver", 150, 90),
            window("Bone", 2500, 480),      window("Brain", 80, 40),    window("Vessels", 600, 100)};
}

ContrastPresets presetsFor(const Image& image, ContrastPresets fixed) {
    const ScanKind kind = kindOf(image);
    ContrastPresets derived{automaticContrast(kind)};
    // A stored window is for the first channel only, and a PET's is seldom of use.
    if (const auto stored = image.storedWindow; stored && (*stored)[0] > 0 && image.channels == 1)
        derived.insert(kind == ScanKind::Other ? derived.begin() : derived.end(),
                       window("From the file", (*stored)[0], (*stored)[1]));
    if (image.units == suvUnits)
        derived.insert(derived.begin() + 1, {{"SUV 0–5", 0, 5}, {"SUV 0–10", 0, 10}, {"SUV 0–20", 0, 20}});
    if (kind != ScanKind::Ct)
        derived.insert(derived.end(), {{"Bright", 1, 98, Percentile}, {"Full range", 0, 100, Percentile}});
    fixed.insert(kind == ScanKind::Ct ? fixed.end() : fixed.begin(), derived.begin(), derived.end());
    return fixed;
}

ContrastPresets presetsFor(const Image& image) { return presetsFor(image, standardPresets(kindOf(image))); }

ContrastPreset automaticContrast(ScanKind kind) {
    return {"Automatic", kind == ScanKind::Pet ? 0 : 0.1, 99.9, Percentile};
}

}  // namespace limn::render
