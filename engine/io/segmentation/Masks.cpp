#include "engine/io/segmentation/Masks.h"

#include <format>

#include "engine/io/file/Failures.h"
#include "engine/io/file/Limits.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/MaskNames.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {

namespace fs = std::filesystem;

std::vector<NamedMask> masksIn(const fs::path& folder, const fs::path& image) {
    std::vector<NamedMask> masks;
    for (const fs::path& file : volumesIn(folder)) {
        if (std::error_code absent; fs::equivalent(file, image, absent)) continue;
        const std::string subject = subjectOf(file, image);
        masks.push_back({subject.empty() ? caseIdOf(file) : subject, file});
    }
    checkLabelCount(folder, masks.size());
    return masks;
}

bool isMask(const fs::path& file) try { return valuesIn(readLabelsAsStored(file)).size() <= 1; } catch (const Error&) {
    return false;
}

Segmentation readMasks(const std::vector<NamedMask>& masks, const Grid* onto,
                       const std::function<LabelMap(const fs::path&)>& read) {
    Segmentation all;
    for (const NamedMask& one : masks) {
        const LabelMap mask = read(one.file);
        if (&one == masks.data()) all.grid = onto == nullptr ? mask.grid : *onto;
        if (const std::vector<LabelValue> values = valuesIn(mask); values.size() > 1)
            throw Error(one.file, std::format(R"(holds the values {} and {}, so it is no mask of "{}" alone. )"
                                              "Move it away from the masks.",
                                              values[0], values[1], one.name));
        Segmentation own = namingFile(one.file, [&] { return placedOn(segmentsOf(mask, {}), all.grid); });
        for (const std::string& note : own.notes) all.notes.push_back(one.file.filename().string() + ": " + note);
        for (Segment& segment : own.segments)
            all.segments.push_back({.name = one.name, .voxels = std::move(segment.voxels)});
    }
    return all;
}

}  // namespace limn::io
