#include "engine/core/segmenter/InputProfile.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/core/geometry/Orientation.h"
#include "engine/core/volume/ChannelNames.h"

namespace limn {
namespace {

// In Hounsfield units.
constexpr float belowAir = -1100, aboveAir = -600, belowFat = -150, belowWater = -30, denseBone = 600;

class Distribution {
public:
    explicit Distribution(std::vector<float> values) : sorted_(std::move(values)) {
        std::ranges::sort(sorted_);
        // What lies below air is padding, whose value and amount say nothing of the scan.
        if (sorted_.back() > belowAir) sorted_.erase(sorted_.begin(), std::ranges::lower_bound(sorted_, belowAir));
    }

    [[nodiscard]] float quantile(double share) const {
        return sorted_[static_cast<std::size_t>(share * static_cast<double>(sorted_.size() - 1))];
    }
    [[nodiscard]] double shareUpTo(float value) const {
        return static_cast<double>(std::ranges::upper_bound(sorted_, value) - sorted_.begin()) /
               static_cast<double>(sorted_.size());
    }
    [[nodiscard]] ValueRange range() const {
        const float low = quantile(0.01), high = quantile(0.99);
        double sum = 0;
        for (const float value : sorted_) sum += std::clamp(value, low, high);
        const auto mean = static_cast<float>(sum / static_cast<double>(sorted_.size()));
        // A small object in a blanked scan may lie wholly above the high end.
        return {(high > low ? high : sorted_.back()) - low, quantile((1 + shareUpTo(mean)) / 2)};
    }

private:
    std::vector<float> sorted_;
};

// Air, or the lower end of a window, is a peak. The tail of noise or of a difference image only dwindles.
bool showsAir(const Distribution& values) {
    const float floor = values.quantile(0.005);
    if (floor >= belowFat) return false;
    const double air = values.shareUpTo(std::max(aboveAir, floor)), between = values.shareUpTo(belowFat) - air;
    const double bone = 1 - values.shareUpTo(denseBone);
    return (floor <= aboveAir || air > 0.02) && air > between / 2 && bone < std::max(air, 0.25);
}

// Two peaks in their places, with a trough between and little below. A difference image has one, at zero.
bool showsFatAndMuscle(const Distribution& values) {
    const auto share = [&](float from, float to) { return values.shareUpTo(to) - values.shareUpTo(from); };
    const double fat = share(-130, -70), trough = share(-70, -10), muscle = share(10, 70);
    return std::min(fat, muscle) > std::max(trough, 0.05) && values.shareUpTo(-130) < fat / 4;
}

Units unitsOf(const Distribution& values, const std::string& modality) {
    if (showsAir(values) || showsFatAndMuscle(values)) return Units::Hounsfield;
    const float low = values.quantile(0.01), high = values.quantile(0.99);
    const float tissue = values.range().tissue;
    // A dark background, around which interpolation undershoots a little. Fat lies further down than that.
    if (low > -0.1F * tissue && values.quantile(0.1) <= 0.1F * high) return Units::Magnitude;
    if (modality == "CT" && low < belowWater && tissue < denseBone) return Units::Hounsfield;
    // A CT that is cropped to soft tissue has no negative value either.
    if (values.quantile(0.001) >= 0 && (modality != "CT" || low <= 0.05F * high)) return Units::Magnitude;
    return Units::Unknown;
}

template <class Value>
Value commonestOf(const std::vector<Value>& values) {
    std::map<Value, int> counts;
    for (const Value& value : values) ++counts[value];
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

InputChannel typicalOf(const std::vector<InputChannel>& channels) {
    std::vector<std::string> names, modalities;
    std::vector<Units> units;
    for (const InputChannel& channel : channels) {
        names.push_back(channel.name);
        modalities.push_back(channel.modality);
        if (channel.units != Units::Unknown) units.push_back(channel.units);
    }
    InputChannel typical{commonestOf(names), commonestOf(modalities)};
    if (4 * units.size() >= channels.size()) typical.units = commonestOf(units);
    if (typical.modality.empty() && typical.units == Units::Hounsfield) typical.modality = "CT";

    std::vector<float> widths, tissues;
    for (const InputChannel& channel : channels)
        if (channel.range && channel.units == typical.units) {
            widths.push_back(channel.range->width);
            tissues.push_back(channel.range->tissue);
        }
    if (!widths.empty()) typical.range = {quantileOf(widths, 0.5), quantileOf(tissues, 0.5)};
    return typical;
}

}  // namespace

std::vector<float> sampleOfValues(const Image& image, int channel, int perAxis) {
    const Orientation orientation(image.grid);
    std::array<std::vector<std::ptrdiff_t>, 3> offsets;
    for (int axis = 0; axis < 3; ++axis) {
        const std::ptrdiff_t size = orientation.uprightGrid().size[axis],
                             count = std::min<std::ptrdiff_t>(size, perAxis);
        for (std::ptrdiff_t step = 0; step < count; ++step)
            offsets[axis].push_back((2 * step + 1) * size / (2 * count) * orientation.fileStride(axis));
    }
    const float* first = image.channel(channel).data() + orientation.fileOffset({});
    std::vector<float> values;
    values.reserve(offsets[0].size() * offsets[1].size() * offsets[2].size());
    for (const std::ptrdiff_t z : offsets[2])
        for (const std::ptrdiff_t y : offsets[1])
            for (const std::ptrdiff_t x : offsets[0]) values.push_back(first[z + y + x]);
    return values;
}

float quantileOf(std::span<float> values, double share) {
    const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

std::vector<InputChannel> inputsOf(const Image& image) {
    constexpr int perAxis = 16;  // Few, since every click comes here.
    std::vector<InputChannel> inputs(image.channels);
    for (int channel = 0; channel < image.channels; ++channel) {
        InputChannel& input = inputs[channel];
        if (channel < std::ssize(image.channelNames)) input.name = image.channelNames[channel];
        // Where each channel has a file, the header is only the first one's.
        if (channel == 0) input.modality = modalityNamed(image.modality);
        if (input.modality.empty()) input.modality = modalityNamed(input.name);
        const Distribution values(sampleOfValues(image, channel, perAxis));
        input.units = unitsOf(values, input.modality);
        input.range = values.range();
    }
    return inputs;
}

std::vector<InputChannel> typicalInputs(const std::vector<std::vector<InputChannel>>& scans, int channels) {
    std::vector<InputChannel> typical(channels);
    for (int channel = 0; channel < channels; ++channel) {
        std::vector<InputChannel> same;
        for (const std::vector<InputChannel>& scan : scans)
            if (std::ssize(scan) == channels) same.push_back(scan[channel]);
        if (!same.empty()) typical[channel] = typicalOf(same);
    }
    return typical;
}

bool isHounsfieldWindow(float start) { return start < belowWater && start >= -5000; }

InputChannel hounsfieldInput() { return {.modality = "CT", .units = Units::Hounsfield, .range = ValueRange{1200, 0}}; }

}  // namespace limn
