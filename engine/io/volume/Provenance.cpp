#include "engine/io/volume/Provenance.h"

#include <itksys/Base64.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/json/Optional.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/file/ByteStream.h"
#include "engine/io/file/Limits.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/volume/StoredVolume.h"
#include "engine/io/volume/ValueRange.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failOnProvenance(const fs::path& file) {
    throw Error(file, "is damaged: its header's record of what was measured makes no sense. Convert it again.");
}

std::string packedGrid(const Grid& grid) {
    const auto [x, y, z] = grid.origin;
    return nlohmann::json{grid.size, grid.spacingMm, {x, y, z}, grid.direction}.dump();
}

Grid unpackedGrid(const std::string& text, const fs::path& file) {
    const auto parts = nlohmann::json::parse(text);
    const std::array<double, 3> size = parts.at(0), origin = parts.at(2);
    Grid grid{.spacingMm = parts.at(1), .origin = {origin[0], origin[1], origin[2]}, .direction = parts.at(3)};
    for (int axis = 0; axis < 3; ++axis) grid.size[axis] = static_cast<int>(std::clamp(size[axis], 0.0, 1e9));
    checkVolumeSize(file, grid.size, 1);
    if (!std::isnormal(grid.voxelVolumeMm3())) failOnProvenance(file);
    return grid;
}

/// Their count, a comma, and the spans in zlib and Base64. Rows count from the last span's, so that slices repeat.
std::string packedSpans(Spans spans) {
    for (std::size_t n = spans.size(); n-- > 1;) spans[n].row -= spans[n - 1].row;
    std::ostringstream stream;
    ByteWriter writer(stream, Compression::Zlib);
    writer.write(std::as_bytes(std::span(spans)));
    writer.finish();
    const std::string_view packed = stream.view();
    std::string text(packed.size() * 4 / 3 + 8, '\0');
    text.resize(itksysBase64_Encode(reinterpret_cast<const unsigned char*>(packed.data()), packed.size(),
                                    reinterpret_cast<unsigned char*>(text.data()), 0));
    return std::to_string(spans.size()) + ',' + text;
}

Spans unpackedSpans(const std::string& field, const Grid& grid, const fs::path& file) {
    const std::size_t count = std::strtoull(field.c_str(), nullptr, 10);
    const std::string text = field.substr(field.find(',') + 1);
    constexpr std::size_t mostForEachLetter = 100;
    if (text.empty() || text.size() % 4 != 0 || count > text.size() * mostForEachLetter) failOnProvenance(file);
    checkMemory(file, count * sizeof(Span));
    std::vector<unsigned char> packed(text.size());
    packed.resize(
        itksysBase64_Decode(reinterpret_cast<const unsigned char*>(text.data()), 0, packed.data(), text.size()));

    Spans spans(count);
    if (!inflateInto(std::as_writable_bytes(std::span(spans)), packed)) failOnProvenance(file);
    Span last{.end = -1};
    for (Span& span : spans) {
        if (span.row < 0 || span.row >= grid.size[1] * grid.size[2] - last.row || span.end > grid.size[0] ||
            span.begin >= span.end || span.begin <= (span.row == 0 ? last.end : -1))
            failOnProvenance(file);
        span.row += last.row;
        last = span;
    }
    return spans;
}

std::vector<AcquiredSlice> unpackedSlices(const std::string& text, const Grid& grid, const fs::path& file) {
    std::vector<AcquiredSlice> slices;
    for (const auto& [k, first, last] : nlohmann::json::parse(text).get<std::vector<std::array<double, 3>>>()) {
        if (std::min(first, last) < 0 || std::max(first, last) > grid.size[2] || last == grid.size[2] ||
            (!slices.empty() && k < slices.back().k))
            failOnProvenance(file);
        slices.push_back({k, static_cast<int>(first), static_cast<int>(last)});
    }
    return slices;
}

/// The share of these voxels that differ from the one before, which is next to nothing in a filler. 1 if there are
/// none.
double unevennessOf(const Image& image, const Spans& spans) {
    if (spans.empty() || image.voxels.empty()) return 1;
    std::size_t changes = 0;
    float last = image.voxels[spans.front().offset(image.grid)];
    for (const Span span : spans)
        for (const float value : image.channel(0).subspan(span.offset(image.grid), span.length()))
            changes += std::exchange(last, value) == value ? 0 : 1;
    return static_cast<double>(changes) / static_cast<double>(voxelCount(spans));
}

/// A crop or a reordering leaves them in their place in the patient, but a registration or a new origin that changes
/// only the header leaves them at their indices. The values tell which it was.
Spans followed(const Spans& spans, const Grid& former, const Grid& present, const Image& image) {
    Spans moved = movedTo(spans, former, present);
    if (former.size == present.size && !former.matches(present) &&
        unevennessOf(image, spans) < std::min(0.1, unevennessOf(image, moved)))
        return spans;
    return moved;
}

struct SliceContent {
    Spans unmeasured;
    ValueRange range;
};

SliceContent contentOf(std::span<const float> channel, const Grid& grid, int k) {
    const auto isFinite = [](float value) { return std::isfinite(value); };
    SliceContent content;
    for (int row = k * grid.size[1]; row < (k + 1) * grid.size[1]; ++row) {
        const auto values = channel.subspan(Span{row}.offset(grid), grid.size[0]);
        for (auto at = values.begin(); at != values.end();) {
            const auto begin = std::find_if_not(at, values.end(), isFinite);
            content.range.add({at, begin});
            at = std::find_if(begin, values.end(), isFinite);
            if (begin != at)
                content.unmeasured.push_back(
                    {row, static_cast<int>(begin - values.begin()), static_cast<int>(at - values.begin())});
        }
    }
    return content;
}

}  // namespace

HeaderFields provenanceOf(const Image& image) {
    HeaderFields fields;
    if (!image.hasSpacing) fields["spacing"] = "unknown";
    if (!image.hasOrientation) fields["orientation"] = "unknown";
    if (!image.unmeasured.empty()) fields["unmeasured"] = packedSpans(image.unmeasured);
    nlohmann::json slices;
    for (const auto& [k, first, last] : image.acquiredSlices) slices.push_back({k, first, last});
    if (!slices.empty()) fields["acquired"] = slices.dump();
    if (!fields.empty()) fields["grid"] = packedGrid(image.grid);
    if (!image.modality.empty()) fields["modality"] = image.modality;
    if (!image.units.empty()) fields["units"] = image.units;
    const auto& [kg, bq, halfLife, delay] = image.injection;
    if (image.injection != Injection{}) fields["injection"] = Json{kg, bq, halfLife, delay}.dump();
    if (!image.seriesDigest.empty()) fields["scan"] = image.seriesDigest;
    return fields;
}

void applyProvenance(Image& image, const HeaderFields& fields, const fs::path& file) {
    if (fields.contains("modality")) image.modality = fields.at("modality");
    if (fields.contains("units")) image.units = fields.at("units");
    try {
        if (fields.contains("injection")) {
            const Json figures = Json::parse(fields.at("injection"));
            const auto at = [&](std::size_t place) { return figures.at(place).get<std::optional<double>>(); };
            image.injection = {at(0), at(1), at(2), at(3)};
        }
        if (!fields.contains("grid")) return;
        const Grid grid = unpackedGrid(fields.at("grid"), file), stored = image.formerGrid.value_or(image.grid);
        // Another voxel size is one that somebody has set since.
        if (fields.contains("spacing") && std::abs(grid.voxelVolumeMm3() / image.grid.voxelVolumeMm3() - 1) < 1e-4)
            image.hasSpacing = false;
        if (fields.contains("orientation") && grid.matches(stored) && std::exchange(image.hasOrientation, false))
            image.warnings.push_back(noOrientation());
        if (fields.contains("acquired") && grid.matches(stored))
            image.acquiredSlices = unpackedSlices(fields.at("acquired"), grid, file);
        if (!fields.contains("unmeasured")) return;
        const Spans spans = unpackedSpans(fields.at("unmeasured"), grid, file);
        if (!grid.matches(stored)) checkMemoryForLabels(file, grid.voxelCount());
        image.unmeasured = united(image.unmeasured, followed(spans, grid, stored, image));
    } catch (const nlohmann::json::exception&) {
        failOnProvenance(file);
    }
}

void fillUnmeasured(Image& image, const std::filesystem::path& file, std::optional<float> padding) {
    const Grid& grid = image.grid;
    ValueRange whole;
    for (int channel = 0; channel < image.channels; ++channel) {
        std::vector<SliceContent> slices(grid.size[2]);
        inParallel(slices.size(),
                   [&](std::size_t k) { slices[k] = contentOf(image.channel(channel), grid, static_cast<int>(k)); });
        Spans spans;
        ValueRange range;
        for (const SliceContent& slice : slices) {
            spans.insert(spans.end(), slice.unmeasured.begin(), slice.unmeasured.end());
            range.add(slice.range);
        }
        if (padding) range.add(std::array{*padding});
        if (range.min > range.max) throw Error(file, "has a channel with no number in it, but only NaN or infinity.");
        for (const Span span : spans)
            for (float& value :
                 std::span(image.voxels).subspan(channel * grid.voxelCount() + span.offset(grid), span.length()))
                value = value < 0 ? padding.value_or(range.min) : range.min;
        image.unmeasured = united(image.unmeasured, spans);
        whole.add(range);
    }
    image.min = whole.min;
    image.max = whole.max;
}

Spans movedTo(const Spans& voxels, const Grid& own, const Grid& onto) {
    if (voxels.empty()) return {};
    try {
        return placedOn({own, {{.voxels = voxels}}}, onto).segments.front().voxels;
    } catch (const Error&) {
        return {};  // They all lie outside.
    }
}

}  // namespace limn::io
