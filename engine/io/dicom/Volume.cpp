#include "engine/io/dicom/Volume.h"

#include <dcmtk/dcmdata/dcdatset.h>

#include <algorithm>
#include <format>
#include <map>

#include "engine/io/dicom/Pixels.h"
#include "engine/io/file/Limits.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/volume/Provenance.h"
#include "engine/io/volume/StoredVolume.h"
#include "engine/io/volume/ValueRange.h"

namespace limn::io::dicom {
namespace {

using Values = std::span<float>;

constexpr float airHu = -1024;
/// Marks what no slice covers, until the volume's lowest value is known.
constexpr float blank = NAN;
/// Marks the pixels outside the field of view.
constexpr float padded = -HUGE_VALF;

/// The slices of one file, in their modality's units.
class SliceReader {
public:
    explicit SliceReader(const Instance& instance) : file_(instance.file), pixels_(file_) {}

    /// Returns the value that the pixels which are marked `padded` had, if there are any and it is in those units.
    std::optional<float> read(const Slice& slice, Values values) {
        if (pixels_.perFrame() != values.size()) throw Error(file_.path(), "has changed since its folder was scanned.");
        pixels_.load(slice.frame);
        DcmItem* table = firstItem(file_.data(), {DCM_ModalityLUTSequence});
        if (table == nullptr && !slice.mapped) {
            pixels_.rescale(slice.slope, slice.intercept, values);
            return markPadding(slice, slice.slope, slice.intercept, slice.instance->modality == "CT", values);
        }
        pixels_.rescale(1, 0, values);
        markPadding(slice, 1, 0, false, values);
        if (!slice.mapped) {
            lookUp(*table, values);
            return std::nullopt;
        }
        if (frames_.empty()) frames_ = Frame::allOf(file_, pixels_.frames());
        mapToRealWorld(file_, frames_[slice.frame], pixels_, values);
        return std::nullopt;
    }

private:
    void lookUp(DcmItem& table, Values values) {
        const std::vector<double> layout = numbers(table, DCM_LUTDescriptor);
        const Uint16* entries = nullptr;
        unsigned long held = 0;
        const int count = layout.size() == 3 && std::isfinite(layout[0] + layout[1])
                              ? ((static_cast<int>(layout[0]) - 1) & 0xffff) + 1
                              : 0;
        if (table.findAndGetUint16Array(DCM_LUTData, entries, &held).bad() || count == 0 || std::cmp_less(held, count))
            throw Error(file_.path(), "is damaged: its modality LUT is incomplete.");
        const auto first = static_cast<float>(pixels_.signedLikePixels(static_cast<int>(layout[1])));
        for (float& value : values)
            if (std::isfinite(value))
                value = entries[static_cast<int>(std::clamp(std::fmax(value - first, 0.F), 0.F, count - 1.F))];
    }

    /// Some scanners pad a CT without saying so, and some name a value that air has too. So a value that can be real
    /// is padding only from the ends of a row.
    std::optional<float> markPadding(const Slice& slice, double slope, double intercept, bool inHu, Values values) {
        constexpr float farBelowAir = -1500, farAboveMetal = 8192;
        DcmItem& data = file_.data();
        std::pair range{values.front(), values.front()};
        const bool named = data.tagExistsWithValue(DCM_PixelPaddingValue), plain = inHu && values.front() < farBelowAir;
        if (!named && !plain) return std::nullopt;
        if (named) {
            const int word = wholeNumber(data, DCM_PixelPaddingValue);
            const auto scaled = [&](int stored) {
                return static_cast<float>(pixels_.signedLikePixels(stored) * slope + intercept);
            };
            range = std::minmax({scaled(word), scaled(wholeNumber(data, DCM_PixelPaddingRangeLimit, word))});
        }
        // Programs that rescale a CT often leave the attribute as it was.
        if (plain && (values.front() < range.first || values.front() > range.second))
            range = {values.front(), values.front()};
        const bool anywhere = inHu && (range.second < farBelowAir || range.first > farAboveMetal);
        bool found = false;
        const auto mark = [&](auto at, const auto& end) {
            for (; at != end; ++at) {
                const bool isPadding = *at >= range.first && *at <= range.second;
                if (!isPadding && !anywhere) return;
                if (isPadding) *at = padded;
                found = found || isPadding;
            }
        };
        for (std::size_t first = 0; first < values.size(); first += slice.plane.size[0]) {
            const Values row = values.subspan(first, slice.plane.size[0]);
            mark(row.begin(), row.end());
            if (!anywhere) mark(row.rbegin(), row.rend());
        }
        return found ? std::optional(range.first) : std::nullopt;
    }

    File file_;
    Pixels pixels_;
    std::vector<Frame> frames_;
};

/// Linear, but the nearer of the two where one is blank or padded.
float between(float a, float b, float share) {
    const float mixed = a + (b - a) * share;
    return std::isfinite(mixed) ? mixed : (share < 0.5F ? a : b);
}

void shift(std::span<const float> from, std::array<int, 2> size, const Placement& by, Values to, int width) {
    const auto at = [&](int i, int j) {
        return i < 0 || j < 0 || i >= size[0] || j >= size[1] ? blank : from[static_cast<std::size_t>(j) * size[0] + i];
    };
    const int left = static_cast<int>(std::floor(-by.i)), top = static_cast<int>(std::floor(-by.j));
    const auto across = static_cast<float>(-by.i - left), down = static_cast<float>(-by.j - top);
    const auto along = [&](int i, int j) { return between(at(i + left, j + top), at(i + left + 1, j + top), across); };
    for (int j = 0; j < std::ssize(to) / width; ++j)
        for (int i = 0; i < width; ++i)
            to[static_cast<std::size_t>(j) * width + i] = between(along(i, j), along(i, j + 1), down);
}

/// Fills a volume's channels. Slices that are among the grid's are decoded straight into their places.
class Assembly {
public:
    Assembly(Image& image, std::span<const Group* const> groups)
        : image_(image),
          groups_(groups),
          perSlice_(image.grid.voxelCount() / image.grid.size[2]),
          planes_(groups.size()) {
        for (std::size_t channel = 0; channel < groups.size(); ++channel) {
            const Stack& stack = groups[channel]->stack;
            for (std::size_t n = 0; n < stack.placements.size(); ++n) {
                const Placement& placement = stack.placements[n];
                const Values plane = stack.onGrid ? sliceOfGrid(channel, static_cast<int>(placement.k))
                                                  : Values(apart_.emplace_back(perSlice_));
                planes_[channel].push_back(plane);
                const Slice& slice = groups[channel]->slices[n];
                byFile_[slice.instance->file].push_back({&slice, stack.shifted ? &placement : nullptr, plane});
            }
            resampled_ =
                resampled_ || stack.shifted || !stack.onGrid || std::ssize(stack.placements) != image.grid.size[2];
        }
    }

    void run() {
        // Opening a file of many frames takes long, so each thread gets one share of it.
        std::vector<std::span<const Task>> shares;
        const std::size_t threads = readingThreads();
        for (const auto& [file, tasks] : byFile_)
            for (std::size_t first = 0, each = (tasks.size() + threads - 1) / threads; first < tasks.size();
                 first += each)
                shares.emplace_back(&tasks[first], std::min(each, tasks.size() - first));
        inParallel(shares.size(), [&](std::size_t n) { decode(shares[n]); });
        if (resampled_) {
            const std::size_t depth = image_.grid.size[2];
            inParallel(groups_.size() * depth,
                       [&](std::size_t n) { interpolate(n / depth, static_cast<int>(n % depth)); });
        }
        image_.min = range_.min;
        image_.max = range_.max;
        if (!resampled_ && range_.finite) return;
        // Padding a little below air is kept. Beyond that it would pass for metal, or hide that this is CT.
        if (padding_ && image_.modality == "CT" && (*padding_ < -4096 || *padding_ > 8192)) {
            padding_ = airHu;
            image_.warnings.push_back(std::format("The padding outside the field of view was set to {} HU.", airHu));
        }
        fillUnmeasured(image_, byFile_.begin()->first, padding_);
    }

private:
    struct Task {
        const Slice* slice;
        const Placement* shift;
        Values to;
    };

    [[nodiscard]] Values sliceOfGrid(std::size_t channel, int k) const {
        return Values(image_.voxels).subspan((channel * image_.grid.size[2] + k) * perSlice_, perSlice_);
    }

    void decode(std::span<const Task> tasks) {
        const Instance& instance = *tasks.front().slice->instance;
        SliceReader reader(instance);
        ValueRange range;
        std::optional<float> padding;
        std::vector<float> unshifted;
        for (const Task& task : tasks) {
            const auto size = task.slice->plane.size;
            unshifted.resize(task.shift == nullptr ? 0 : static_cast<std::size_t>(size[0]) * size[1]);
            const Values values = task.shift == nullptr ? task.to : Values(unshifted);
            if (const auto value = reader.read(*task.slice, values))
                padding = std::min(*value, padding.value_or(*value));
            if (const double factor = task.slice->petFactor; factor != 1) {
                for (float& value : values) value = static_cast<float>(value * factor);
                padding.reset();
            }
            range.add(values);
            if (task.shift != nullptr) shift(values, size, *task.shift, task.to, image_.grid.size[0]);
        }
        const std::scoped_lock lock(mutex_);
        range_.add(range);
        if (padding) padding_ = std::min(*padding, padding_.value_or(*padding));
    }

    void interpolate(std::size_t channel, int k) {
        const std::vector<Placement>& placements = groups_[channel]->stack.placements;
        const std::size_t above = std::clamp<std::size_t>(
            std::ranges::upper_bound(placements, k, {}, &Placement::k) - placements.begin(), 1, placements.size() - 1);
        const Placement &low = placements[above - 1], &high = placements[above];
        const Values a = planes_[channel][above - 1], b = planes_[channel][above], to = sliceOfGrid(channel, k);
        if (to.data() == a.data() || to.data() == b.data()) return;
        if (low.bridged) {
            const auto share = static_cast<float>((k - low.k) / (high.k - low.k));
            std::ranges::transform(a, b, to.begin(), [=](float x, float y) { return between(x, y, share); });
        } else if (k <= low.last || k >= high.first) {
            std::ranges::copy(k <= low.last ? a : b, to.begin());
        } else {
            std::ranges::fill(to, blank);
        }
    }

    Image& image_;
    std::span<const Group* const> groups_;
    std::size_t perSlice_;
    std::vector<std::vector<Values>> planes_;
    std::vector<std::vector<float>> apart_;
    std::map<std::filesystem::path, std::vector<Task>> byFile_;
    bool resampled_ = false;

    std::mutex mutex_;
    ValueRange range_;
    std::optional<float> padding_;
};

}  // namespace

Image readVolume(std::span<const Group* const> groups) {
    const Group& group = *groups.front();
    const Slice& middle = group.slices[group.slices.size() / 2];
    Image image{.grid = group.stack.grid,
                .channels = static_cast<int>(groups.size()),
                .modality = group.instance().modality,
                .storedWindow = middle.petFactor == 1 ? middle.window : std::nullopt,
                .hasSpacing = group.instance().hasSpacing,
                .hasOrientation = group.instance().hasOrientation,
                .units = group.units,
                .injection = group.injection};
    const std::size_t count = image.grid.voxelCount() * groups.size();
    const std::filesystem::path& file = middle.instance->file;
    checkVolumeSize(file, image.grid.size, image.channels);
    checkMemory(file, count * sizeof(float));
    // Compressed headers cannot be checked against their files' lengths, so one is put to the test.
    if (count > 1 << 24) {
        File first(file);
        Pixels(first).load(middle.frame);
    }
    reserveVolume(image.voxels, count);
    image.voxels.resize(count);
    Assembly(image, groups).run();
    return image;
}

SeriesPreview previewOf(const Slice& slice, int longestSide) {
    SliceReader reader(*slice.instance);
    const auto [columns, rows] = slice.plane.size;
    std::vector<float> values(static_cast<std::size_t>(columns) * rows);
    reader.read(slice, values);
    float lowest = HUGE_VALF;
    for (const float value : values) lowest = std::isfinite(value) ? std::min(lowest, value) : lowest;
    if (!std::isfinite(lowest)) lowest = 0;

    const double widthMm = columns * slice.plane.spacingMm[0], heightMm = rows * slice.plane.spacingMm[1];
    const auto side = [&](double mm) {
        return std::max(1, static_cast<int>(std::lround(mm / std::max(widthMm, heightMm) * longestSide)));
    };
    SeriesPreview preview{.width = side(widthMm), .height = side(heightMm)};
    std::vector<float> picked;
    for (std::size_t j = 0; std::cmp_less(j, preview.height); ++j)
        for (std::size_t i = 0; std::cmp_less(i, preview.width); ++i) {
            const float value = values[(2 * j + 1) * rows / (2 * preview.height) * columns +
                                       (2 * i + 1) * columns / (2 * preview.width)];
            picked.push_back(std::isfinite(value) ? value : lowest);
        }
    std::vector<float> sorted = picked;
    std::ranges::sort(sorted);
    double low = sorted[sorted.size() / 1000], high = sorted[sorted.size() - 1 - sorted.size() / 1000];
    if (const auto window = slice.window; window && std::abs((*window)[1] - (low + high) / 2) < (high - low) / 2) {
        low = (*window)[1] - (*window)[0] / 2.0;
        high = low + (*window)[0];
    }
    for (const float value : picked)
        preview.grey.push_back(
            static_cast<std::uint8_t>(high > low ? 255 * std::clamp((value - low) / (high - low), 0.0, 1.0) : 0));
    return preview;
}

}  // namespace limn::io::dicom
