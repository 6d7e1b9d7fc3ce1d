#include "engine/io/segmentation/SegmentationFiles.h"

#include <algorithm>
#include <format>

#include "engine/core/Text.h"
#include "engine/core/geometry/IndexMap.h"
#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Failures.h"
#include "engine/io/file/Limits.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/segmentation/SegmentFormat.h"
#include "engine/io/segmentation/SlicerSegments.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {

SegmentFormat slicerFormat(), dicomSegmentFormat(), stlFormat(), labelTableFormat();

namespace {

namespace fs = std::filesystem;

const std::vector<SegmentFormat>& segmentFormats() {
    static const std::vector all{slicerFormat(), dicomSegmentFormat(), stlFormat(), labelTableFormat()};
    return all;
}

/// These two give null for a label map.
const SegmentFormat* formatToRead(const fs::path& file) {
    for (const SegmentFormat& format : segmentFormats())
        if (format.isFormatOf != nullptr && format.isFormatOf(file)) return &format;
    return nullptr;
}

const SegmentFormat* formatToWrite(const fs::path& file) {
    for (const SegmentFormat& format : segmentFormats())
        for (const std::string_view ending : format.endings)
            if (lowerCase(file.filename()).ends_with(ending)) return &format;
    return nullptr;
}

Segmentation readMaskFolder(const fs::path& folder, const Image* on, const Destination& destination,
                            const std::function<LabelMap(const fs::path&)>& read) {
    std::vector<NamedMask> masks = masksIn(folder, destination.image);
    if (masks.empty())
        throw Error(folder, "holds no masks. Name a file, or a folder with a volume for each structure.");
    for (NamedMask& mask : masks)
        if (const Label* known = labelNamedBy(mask.name, destination.labels)) mask.name = known->name;
    return readMasks(masks, on == nullptr ? nullptr : &on->grid, read);
}

// The file and the labels that it joins are strangers, so the user must see what its bare values became.
void noteMatchByValue(Segmentation& segmentation, const LabelScheme& labels) {
    if (std::ranges::all_of(labels, isUnnamed)) return;
    for (const Segment& segment : segmentation.segments)
        if (findLabel(labels, segment.value) == nullptr)
            segmentation.notes.push_back(std::format(R"(Its value {} has no name, and becomes "{}".)", segment.value,
                                                     placeholderName(segment.value)));
}

// No list has every structure in every language, so a name that Limn does not know may still be one.
void noteUnknownName(Segmentation& mask, const std::string& subject, const LabelScheme& labels) {
    if (mask.segments.size() != 1 || subject.empty() || namesVersion(subject)) return;
    const LabelValue value = mask.segments[0].value;
    if (const Label* holder = findLabel(labels, value); isMaskValue(value) && holder != nullptr && !isUnnamed(*holder))
        mask.notes.push_back(std::format(R"(It is taken as "{}", which has its value {}. If it is "{}", undo this and )"
                                         "add a label of that name first.",
                                         holder->name, value, subject));
}

Segmentation readOnOwnGrid(const fs::path& file, const Image* on, const ImportOptions& options,
                           const Destination& destination) {
    if (!options.names.empty() && (holdsSegments(file) || fs::is_directory(file)))
        throw Error(file, "names its own segments, so it takes no table of names.");
    const auto read = [on](const fs::path& volume) { return readLabelsAsStored(volume, on); };
    if (fs::is_directory(file)) return readMaskFolder(file, on, destination, read);
    if (const SegmentFormat* format = formatToRead(file)) return format->read(file, on, options.imageFile);
    if (dicomKindOf(file) != DicomKind::None) return readDicomSegmentation(file);  // Which says what is wrong with it.
    const LabelMap mask = read(file);
    const LabelScheme names =
        options.names.empty() ? namesFor(file, valuesIn(mask), destination) : readLabelTable(options.names);
    Segmentation result = namedSegmentsOf(mask, names, file);
    if (names.empty()) noteMatchByValue(result, destination.labels);
    if (names.empty() && !destination.givenForFile)
        noteUnknownName(result, subjectOf(file, destination.image), destination.labels);
    for (const std::string& warning : readGeometry(file).warnings)
        if (on == nullptr || std::ranges::count(on->warnings, warning) == 0) result.notes.push_back(warning);
    return result;
}

/// A table beside the file would win over the names in its header.
void refuseOtherNames(const fs::path& file, const LabelScheme& scheme) {
    const auto table = labelTableIn(file.parent_path(), caseIdOf(file));
    for (const Label& listed : table ? readLabelTable(*table) : LabelScheme())
        if (const Label* own = findLabel(scheme, listed.value); own != nullptr && !sameName(own->name, listed.name))
            throw Error(file,
                        std::format(R"(was not written: {} beside it would turn "{}" into "{}". Choose another name.)",
                                    table->filename().string(), own->name, listed.name));
}

void writeNamedMap(const fs::path& file, const LabelMap& mask, const LabelScheme& scheme, const Image& image) {
    refuseOtherNames(file, scheme);
    writeLabelMap(file, mask, scheme, image);
}

Written writeFlattened(const fs::path& file, const Segmentation& segmentation, const Image& like,
                       const ExportOptions& options) {
    Flattened flat = namingFile(file, [&] { return flatten(segmentation, options.values, options.overlap); });
    const LabelScheme own = labelsOf(segmentation.segments, options.values);
    LabelScheme names = flat.labels;
    std::erase_if(names, [&](const Label& label) { return isUnnamed(label) || findLabel(own, label.name) == nullptr; });
    refuseOtherNames(file, names);
    writeLabelMap(file, flat.mask, names, like, options.description);
    const auto isNamed = [](const Segment& segment) { return !segment.name.empty(); };
    if (std::ranges::none_of(segmentation.segments, isNamed)) flat.labels.clear();
    return {flat.notes, flat.labels, flat.overlappingVoxels};
}

/// Gives each segment the name, value and colour of its label.
LabelScheme nameAfterLabels(Segmentation& segmentation, const LabelScheme& given) {
    const LabelScheme own = labelsOf(segmentation.segments, given);
    LabelScheme labels = withNames(given, own);
    for (std::size_t n = 0; n < own.size(); ++n)
        if (const Label* label = findLabel(labels, own[n].name)) {
            Segment& segment = segmentation.segments[n];
            if (segment.name.empty()) segment.name = label->name;
            if (segment.colour == Label().colour) segment.colour = label->colour;
            if (segment.terminology.empty()) segment.terminology = label->terminology;
            if (segment.roiType.empty()) segment.roiType = label->roiType;
            segment.value = label->value;
        }
    return labels;
}

}  // namespace

bool holdsSegments(const fs::path& file) { return formatToRead(file) != nullptr; }

bool takesSegments(const fs::path& file) { return formatToWrite(file) != nullptr; }

void requireSegmentationEnding(const fs::path& file) {
    if (takesSegments(file) || isWritableVolume(file)) return;
    std::string endings;
    for (const SegmentFormat& format : segmentFormats())
        for (const std::string_view ending : format.endings) endings += std::format("{}, ", ending);
    throw Error(file, std::format("has an ending that Limn does not write. Use {}or for a label map {}.", endings,
                                  writtenEndings()));
}

bool namesItsLabels(const fs::path& file) try {
    if (fs::is_directory(file)) return !volumesIn(file).empty() && !holdsDicom(file) && isMask(volumesIn(file).back());
    return isVolumeFile(file) && !ownNamesOf(file).empty() && valuesIn(readLabelsAsStored(file)).size() <= mostLabels;
} catch (const Error&) {
    return false;  // It is an image with a label's header, or whoever reads it says what is wrong.
}

Segmentation namedSegmentsOf(const LabelMap& mask, const LabelScheme& names, const fs::path& file) {
    checkLabelCount(file, valuesIn(mask).size());  // An image would come to a span for each voxel.
    Segmentation result = segmentsOf(mask, names);
    std::erase_if(result.segments, [](const Segment& segment) { return segment.voxels.empty(); });
    for (const Segment& segment : result.segments)
        if (!names.empty() && segment.name.empty())
            result.notes.push_back(std::format("Its table of names lacks the value {}.", segment.value));
    return result;
}

Segmentation readSegmentation(const fs::path& file, const Image* on, const ImportOptions& options,
                              const Destination& destination) {
    return explainingFailures(file, [&] {
        Segmentation own = readOnOwnGrid(file, on, options, destination);
        if (on == nullptr || !on->grid.matches(own.grid)) checkMemoryForLabels(file, own.grid.voxelCount());
        if (on == nullptr) return own;
        return namingFile(file, [&] { return placedOn(std::move(own), on->grid); });
    });
}

Flattened importSegmentation(const fs::path& file, const Image& on, const LabelScheme& scheme,
                             const ImportOptions& options) {
    const Segmentation segmentation = readSegmentation(file, &on, options, {options.imageFile, scheme, false});
    return namingFile(file, [&] { return flatten(segmentation, scheme, options.overlap); });
}

Segmentation readCaseSegments(const fs::path& file, const Image& on) {
    if (holdsSlicerSegments(file)) {
        const Grid own = readGeometry(file).grid;
        if (own.voxelCount() > 1 && !IndexMap(own, on.grid).movesWholeVoxels()) failOnAnotherGrid(file, own, on.grid);
    }
    return readSegmentation(file, &on);
}

Flattened readCaseLabels(const fs::path& file, const Image& on, const LabelScheme& scheme) {
    const auto flattened = [&](const Segmentation& segmentation) {
        return namingFile(file, [&] { return flatten(segmentation, scheme, Overlap::Keep); });
    };
    const auto read = [&](const fs::path& volume) { return readLabels(volume, on); };
    return explainingFailures(file, [&]() -> Flattened {
        const Destination destination{on.file, scheme};
        if (fs::is_directory(file)) return flattened(readMaskFolder(file, &on, destination, read));
        if (holdsSegments(file)) return flattened(readCaseSegments(file, on));
        LabelMap mask = read(file);
        const LabelScheme names = namesFor(file, valuesIn(mask), destination);
        if (keepTheirValues(names, scheme)) return {std::move(mask), scheme};
        return flattened(namedSegmentsOf(mask, names, file));
    });
}

Written writeSegmentation(const fs::path& file, Segmentation segmentation, const Image& like,
                          const ExportOptions& options) {
    const SegmentFormat* format = formatToWrite(file);
    if (file.has_filename()) requireSegmentationEnding(file);
    if (file.has_filename() && format == nullptr) return writeFlattened(file, segmentation, like, options);
    const LabelScheme labels = namingFile(file, [&] { return nameAfterLabels(segmentation, options.values); });
    std::vector<std::string> notes;
    if (format == nullptr)
        writeMasks(file.parent_path(), segmentation, like);
    else
        format->write(file, {segmentation, labels, like, options.imageFile, options.description, notes});
    std::ranges::move(notes, std::back_inserter(segmentation.notes));
    return {segmentation.notes};
}

void saveLabels(const fs::path& file, const LayeredMask& mask, const LabelScheme& scheme, const Image& image) {
    if (!hasSlicerEnding(file) && (mask.isAllShared() || takesSegments(file) || !isWritableVolume(file)))
        return writeNamedMap(file, mask.shared(), scheme, image);
    writeSegmentation(file, segmentsOf(mask.shared(), scheme, mask.overlapping()), image,
                      {.values = scheme, .description = std::string(limnsOwnLabels)});
}

void exportSegmentation(const fs::path& file, const LabelMap& mask, const LabelScheme& scheme, const Image& image,
                        const fs::path& imageFile) {
    if (!takesSegments(file) && isWritableVolume(file)) return writeNamedMap(file, mask, scheme, image);
    writeSegmentation(file, nestedSegmentsOf(mask, scheme), image,
                      {.values = scheme, .imageFile = imageFile, .description = std::string(limnsOwnLabels)});
}

}  // namespace limn::io
