#include "engine/io/segmentation/SlicerSegments.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>
#include <sstream>

#include "engine/core/Text.h"
#include "engine/io/file/Limits.h"
#include "engine/io/segmentation/SegmentFormat.h"
#include "engine/io/volume/Formats.h"
#include "engine/io/volume/TextHeader.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

struct Listed {
    Segment segment;
    std::size_t layer = 0;
    bool wholeLayer = false;  ///< The oldest files have a layer for each segment, and no values.
};

std::string escaped(const std::string& text) {
    std::string result;
    for (const char letter : text)
        result += letter == '\\' ? "\\\\" : (letter == '\n' ? "\\n" : std::string(1, letter == '\r' ? ' ' : letter));
    return result;
}

std::string unescaped(const std::string& text) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool escape = text[at] == '\\' && (text[at + 1] == '\\' || text[at + 1] == 'n');
        result += escape && text[++at] == 'n' ? '\n' : text[at];
    }
    return result;
}

std::array<std::uint8_t, 3> colourOf(const std::string& text) {
    std::istringstream parts(text);
    std::array<std::uint8_t, 3> colour{};
    for (std::uint8_t& part : colour)
        if (double share = 0; parts >> share)
            part = static_cast<std::uint8_t>(std::lround(std::clamp(share, 0.0, 1.0) * 255));
    return colour;
}

constexpr std::string_view terminologyTag = "TerminologyEntry:", roiTypeTag = "RTROIInterpretedType:";

std::string tagIn(const std::string& tags, std::string_view key) {
    const std::size_t tag = tags.find(key), begin = tag + key.size();
    return tag == std::string::npos ? "" : tags.substr(begin, tags.find('|', begin) - begin);
}

std::vector<Listed> listedIn(const fs::path& file) {
    const std::string ending = lowerCase(file.extension());
    if (ending != ".nrrd" && ending != ".nhdr") return {};
    std::map<std::size_t, std::map<std::string, std::string>> entries;
    for (const auto& [key, value] : readNrrdLines(file).custom) {
        if (key.ends_with("Representation") && value.starts_with("Fractional"))
            throw Error(file, "holds a fractional label map. Save it from Slicer as a binary one.");
        constexpr std::string_view prefix = "Segment";
        const std::size_t split = key.find('_');
        if (!key.starts_with(prefix) || split == std::string::npos) continue;
        if (const auto index = numberIn(key.substr(prefix.size(), split - prefix.size()));
            index && *index >= 0 && *index < 1e9)
            entries[static_cast<std::size_t>(*index)][key.substr(split + 1)] = value;
        checkLabelCount(file, entries.size());
    }
    std::vector<Listed> listed;
    for (auto& entry : entries) {
        const std::size_t index = entry.first;
        auto& fields = entry.second;
        const auto whole = [&](const char* key, std::size_t otherwise) {
            const double number =
                fields.contains(key) ? numberIn(fields[key]).value_or(-1) : static_cast<double>(otherwise);
            if (!(number >= 0 && number <= UINT16_MAX) || number != std::floor(number))
                throw Error(file,
                            std::format("is damaged: Segment{}_{} is no whole number from 0 to 65535.", index, key));
            return static_cast<LabelValue>(number);
        };
        const bool old = !fields.contains("LabelValue");
        const std::string name = unescaped(fields[fields["Name"].empty() ? "ID" : "Name"]);
        listed.push_back({{name,
                           whole("LabelValue", index + 1),
                           colourOf(fields["Color"]),
                           {},
                           tagIn(unescaped(fields["Tags"]), terminologyTag),
                           tagIn(fields["Tags"], roiTypeTag)},
                          whole("Layer", old ? index : 0),
                          old});
    }
    return listed;
}

/// The voxels of each layer and value.
std::map<std::pair<std::size_t, LabelValue>, Spans> readLayers(StoredVolume& volume) {
    std::map<std::pair<std::size_t, LabelValue>, Spans> found;
    const std::size_t voxels = volume.grid.voxelCount(), width = volume.grid.size[0], layers = volume.components;
    std::size_t done = 0;
    readLabelValues(volume, 0, [&](std::span<const LabelValue> values) {
        const auto count = static_cast<int>(values.size());
        for (int begin = 0, end = 0; begin < count; begin = end) {
            const std::size_t at = done + begin, voxel = at / layers % voxels, i = voxel % width;
            const int most = values[begin] == 0 ? count : (layers == 1 ? static_cast<int>(width - i) : 1);
            end = endOfRun(values.data(), begin, std::min(count, begin + most));
            if (values[begin] == 0) continue;
            append(found[{at / layers / voxels * layers + at % layers, values[begin]}],
                   {static_cast<int>(voxel / width), static_cast<int>(i), static_cast<int>(i) + end - begin});
            checkLabelCount(volume.file, found.size());
        }
        done += values.size();
    });
    return found;
}

/// Each keeps its own value, unless an earlier one in its layer has that.
std::vector<LabelValue> valuesWithin(const std::vector<std::size_t>& layer, const std::vector<Segment>& segments) {
    std::set<LabelValue> taken{0};
    std::vector<LabelValue> values;
    values.reserve(layer.size());
    for (const std::size_t index : layer)
        values.push_back(taken.insert(segments[index].value).second ? segments[index].value : 0);
    LabelValue next = 0;
    for (LabelValue& value : values)
        while (value == 0)
            if (taken.insert(++next).second) value = next;
    return values;
}

void describeSegment(OutgoingVolume& volume, std::size_t index, const Segment& segment, std::size_t layer,
                     LabelValue value) {
    const auto field = [&](const char* key, const std::string& text) {
        volume.fields.emplace_back(std::format("Segment{}_{}", index, key), text);
    };
    const auto share = [&](int part) { return segment.colour[part] / 255.0; };
    const auto [begin, end] = boxOf(segment.voxels, volume.grid);
    field("ID", std::format("Segment_{}", index + 1));
    field("Name", escaped(segment.name));
    field("NameAutoGenerated", "0");
    field("Color", std::format("{:.6g} {:.6g} {:.6g}", share(0), share(1), share(2)));
    field("ColorAutoGenerated", "0");
    field("LabelValue", std::to_string(value));
    std::string tags;
    if (!segment.terminology.empty()) tags += std::format("{}{}|", terminologyTag, escaped(segment.terminology));
    if (!segment.roiType.empty()) tags += std::format("{}{}|", roiTypeTag, escaped(segment.roiType));
    if (!tags.empty()) field("Tags", tags);
    field("Layer", std::to_string(layer));
    field("Extent", std::format("{} {} {} {} {} {}", begin.i, end.i - 1, begin.j, end.j - 1, begin.k, end.k - 1));
}

Segmentation readSlicerSegments(const fs::path& file, const Image* /*on*/, const fs::path& /*imageFile*/) {
    StoredVolume volume = readHeader(file);
    auto found = readLayers(volume);
    Segmentation result{.grid = volume.grid, .notes = volume.warnings};
    for (auto& [segment, layer, wholeLayer] : listedIn(file)) {
        auto part = found.lower_bound({layer, wholeLayer ? 0 : segment.value});
        for (; part != found.end() && part->first.first == layer && (wholeLayer || part->first.second == segment.value);
             part = found.erase(part))
            segment.voxels = united(segment.voxels, part->second);
        if (layer >= volume.channels() && volume.grid.voxelCount() > 1)  // Slicer saves no voxels as a single one.
            throw Error(file, std::format(R"(is damaged: its segment "{}" is in layer {}, but it has only {}.)",
                                          segment.name, layer + 1, volume.channels()));
        result.segments.push_back(std::move(segment));
    }
    for (auto& [place, voxels] : found) {
        result.notes.push_back(std::format("{} voxels hold the value {}, which is none of its segments'.",
                                           voxelCount(voxels), place.second));
        result.segments.push_back({.value = place.second, .voxels = std::move(voxels)});
    }
    return result;
}

struct PlacedSegment {
    const Spans* voxels;
    std::size_t layer;
    LabelValue value;
};

/// A slice at a time, with each voxel's layers together. All at once, they would take several times the scan's memory.
template <class Stored>
void passLayers(const std::vector<PlacedSegment>& segments, const Grid& grid, std::size_t layers, ByteWriter& writer) {
    const int rows = grid.size[1];
    std::vector<Stored> slice;
    for (int k = 0; k < grid.size[2]; ++k) {
        slice.assign(layers * grid.size[0] * rows, 0);
        for (const auto& [voxels, layer, value] : segments)
            for (const Span span : inRows(*voxels, k * rows, (k + 1) * rows))
                for (int i = span.begin; i < span.end; ++i)
                    slice[Span{span.row - k * rows, i}.offset(grid) * layers + layer] = static_cast<Stored>(value);
        writer.write(std::as_bytes(std::span(slice)));
    }
}

void writeSlicerSegments(const fs::path& file, const OutgoingSegments& out) {
    const Segmentation& segmentation = out.segmentation;
    const auto layers = layersOf(segmentation);
    const Grid& grid = segmentation.grid;
    OutgoingVolume volume{.grid = grid, .channels = static_cast<int>(layers.size()), .description = out.description};
    std::vector<PlacedSegment> placed;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        const std::vector<LabelValue> values = valuesWithin(layers[layer], segmentation.segments);
        for (std::size_t n = 0; n < values.size(); ++n) {
            const Segment& segment = segmentation.segments[layers[layer][n]];
            describeSegment(volume, layers[layer][n], segment, layer, values[n]);
            placed.push_back({&segment.voxels, layer, values[n]});
        }
    }
    volume.fields.insert(volume.fields.end(), {{"Segmentation_ContainedRepresentationNames", "Binary labelmap|"},
                                               {"Segmentation_MasterRepresentation", "Binary labelmap"},
                                               {"Segmentation_ReferenceImageExtentOffset", "0 0 0"}});
    const LabelValue highest = placed.empty() ? 0 : std::ranges::max(placed, {}, &PlacedSegment::value).value;
    volume.type =
        highest <= UINT8_MAX ? PixelType::UInt8 : (highest <= INT16_MAX ? PixelType::Int16 : PixelType::UInt16);
    volume.passVoxels = [&](ByteWriter& writer, bool /*interleaved*/) {
        (highest <= UINT8_MAX ? passLayers<std::uint8_t> : passLayers<LabelValue>)(placed, grid, layers.size(), writer);
    };
    writeVolume(file, volume);
}

}  // namespace

bool hasSlicerEnding(const fs::path& file) { return lowerCase(file.filename()).ends_with(".seg.nrrd"); }

std::vector<Segment> slicerSegmentsIn(const fs::path& file) {
    std::vector<Segment> segments;
    for (Listed& listed : listedIn(file)) segments.push_back(std::move(listed.segment));
    return segments;
}

bool holdsSlicerSegments(const fs::path& file) {
    std::error_code absent;
    return fs::is_regular_file(file, absent) && !slicerSegmentsIn(file).empty();
}

SegmentFormat slicerFormat() { return {{".seg.nrrd"}, writeSlicerSegments, holdsSlicerSegments, readSlicerSegments}; }

}  // namespace limn::io
