#include "engine/io/convert/Conversion.h"

#include <format>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Unshear.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

Image readAndWarn(const fs::path& file, std::optional<int> series, const FileWarnings& warn) {
    Image image = series ? readDicomImage(file, series) : readImage(file);
    warn(file, image.warnings);
    return image;
}

void convertImage(const Conversion& options, const FileWarnings& warn) {
    if (!isWritableVolume(options.out))
        throw Error(options.out, std::format("has no ending that Limn writes an image in. Use {}. For a dataset, give "
                                             "--layout; for a segmentation, --like.",
                                             writtenEndings()));
    Image image = readAndWarn(options.input, options.series, warn);
    if (options.unshear) image = unsheared(image);
    // The output gate knows an input by its path, but a folder of exports is filled with one patient after another.
    if (!options.replacesOtherScan && fs::exists(options.out) && !fs::is_empty(options.out) &&
        fingerprintOfScan(readImage(options.out)) != fingerprintOfScan(image))
        throw Error(options.out, "holds another scan than this conversion gives. Name another file, or add --force.");
    writeImage(options.out, image);
}

void keepOnly(const std::vector<std::string>& names, std::vector<Segment>& segments) {
    LabelScheme all;
    for (const Segment& segment : segments)
        all.push_back({.name = segment.name.empty() ? placeholderName(segment.value) : segment.name});
    LabelScheme wanted;
    for (const std::string& name : names) wanted.push_back(requireLabel(all, name));
    std::vector<Segment> kept;
    for (std::size_t n = 0; n < segments.size(); ++n)
        if (findLabel(wanted, all[n].name) != nullptr) kept.push_back(std::move(segments[n]));
    segments = std::move(kept);
}

Written convertSegmentation(const Conversion& options, const FileWarnings& warn) {
    if (options.like.empty() && lowerCase(options.out.extension()) == ".dcm")
        throw Error(options.out, "would be a DICOM segmentation, which refers to its series. Name that with --like.");
    std::optional<Image> like;
    if (!options.like.empty()) like = readAndWarn(options.like, options.series, warn);
    const LabelScheme values = options.values.empty() ? LabelScheme() : readLabelTable(options.values);
    Segmentation segmentation =
        readSegmentation(options.input, like ? &*like : nullptr, {.names = options.names, .imageFile = options.like},
                         {.image = options.like, .labels = values});
    if (!options.only.empty()) keepOnly(options.only, segmentation.segments);
    if (!like)
        like = holdsSegments(options.input) || fs::is_directory(options.input) ? Image{.grid = segmentation.grid}
                                                                               : readGeometry(options.input);

    const ExportOptions how{.overlap = options.overlap, .values = values, .imageFile = options.like};
    Written written = writeSegmentation(options.out, std::move(segmentation), *like, how);
    warn(options.input, written.notes);
    return written;
}

}  // namespace

std::vector<fs::path> Conversion::otherInputs() const {
    return {like, names, values, labelTableIn(fs::absolute(input).parent_path(), caseIdOf(input)).value_or(fs::path())};
}

bool Conversion::isOfSegmentation() const {
    if (isLabelTable(out)) return !isLabelTable(input);
    const bool isAskedFor = !out.has_filename() || !like.empty() || !names.empty() || !values.empty() || !only.empty();
    return isAskedFor || holdsSegments(input) || takesSegments(out) || namesItsLabels(input);
}

Written convertFile(const Conversion& conversion, const FileWarnings& warn) {
    if (conversion.isOfSegmentation()) return convertSegmentation(conversion, warn);
    if (isLabelTable(conversion.out))
        writeLabelTable(conversion.out, readLabelTable(conversion.input));
    else
        convertImage(conversion, warn);
    return {};
}

}  // namespace limn::io
