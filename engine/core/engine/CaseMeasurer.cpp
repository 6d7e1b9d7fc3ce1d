#include "engine/core/engine/CaseMeasurer.h"

#include <algorithm>
#include <format>

#include "engine/core/geometry/IndexMap.h"
#include "engine/core/geometry/Path.h"
#include "engine/core/pet/Uptake.h"
#include "engine/core/tools/Deriving.h"

namespace limn {
namespace {

void requireSound(const Markups& markups, const Image& image) {
    if (std::max(markups.rulers.size(), markups.keyImages.size()) > Markups::most)
        throw Error(std::format("A case can have {} rulers and as many key images.", Markups::most));
    for (const Ruler& ruler : markups.rulers)
        if (!(ruler.lengthMm() > 0 && ruler.lengthMm() < 1e6)) throw Error("A ruler needs two different ends.");
    for (const KeyImage& key : markups.keyImages) {
        requireInside(key.through, image.grid);
        if (key.channel < 0 || key.channel >= image.channels)
            throw Error(std::format("The image has no channel {}. The first is 0.", key.channel));
        if (!(key.reformat.slabMm >= 0 && key.reformat.slabMm <= Reformat::thickestMm))
            throw Error(std::format("A slab is at most {} mm thick.", Reformat::thickestMm));
        for (const auto& window : {key.window, key.fusedWindow})
            if (window && !((*window)[0] < (*window)[1]))
                throw Error("A window runs from its low end to its high end.");
    }
}

}  // namespace

const std::shared_ptr<const Image>& CaseMeasurer::imageToRead(bool fused) const {
    return fused ? editor_.images().requireFused().own : editor_.images().own();
}

std::vector<LabelMeasures> CaseMeasurer::measureAll(int channel, bool fused) {
    const LayeredMask& mask = editor_.open().draft().layers();
    const std::shared_ptr<const Image>&scan = imageToRead(false), &image = imageToRead(fused);
    std::vector<LabelMeasures> all;
    for (const LabelValue label : mask.extents().values()) {
        Known& known = known_[{label, channel, fused}];
        const std::uint64_t digest = mask.extents().digest(label);
        if (known.digest != digest || known.scan.lock() != scan || known.image.lock() != image)
            known = {scan, image, digest, measure(*scan, label, mask.voxelsOf(label), {*image, channel})};
        all.push_back(known.measures);
    }
    return all;
}

void CaseMeasurer::handle(const Measure& command) {
    publish_(Measured{editor_.open().id(), measureAll(command.channel, command.fused),
                      imageToRead(command.fused)->shownUnits()});
}

void CaseMeasurer::handle(const FindUptake& command) {
    const Grid& grid = editor_.open().draft().grid();
    const Image& image = *imageToRead(command.fused);
    const IndexMap toCase(image.grid, grid);
    Spans shared;
    forEachVoxel(image.grid.bounds(), [&](VoxelIndex voxel) {
        if (toCase.nearest(voxel)) append(shared, Span::of(voxel, image.grid));
    });
    UptakeFound found{editor_.open().id(), {}};
    for (const Uptake& uptake : allUptake(image, command.channel, shared, command.threshold))
        if (const double ml = static_cast<double>(voxelCount(uptake.voxels)) * image.grid.voxelVolumeMm3() / 1000;
            ml >= command.leastMl)
            found.pieces.push_back({toCase.nearest(uptake.hottest).value_or(VoxelIndex{}), uptake.levels.maximum, ml});
    if (found.pieces.size() > mostLesionsListed)
        throw Error(std::format("That finds {} pieces, and {} is the limit. Raise the threshold or the least volume.",
                                found.pieces.size(), mostLesionsListed));
    publish_(std::move(found));
}

void CaseMeasurer::handle(const ChangeMarkups& command) {
    LoadedCase& open = editor_.open();
    CaseNotes notes = open.notes();
    command.change(notes.markups, open.draft().grid());
    requireSound(notes.markups, *open.image());
    open.setNotes(std::move(notes));
    publish_(MarkupsChanged{open.notes().markups});
}

void CaseMeasurer::handle(const ExportReport& command) {
    const LoadedCase& open = editor_.open();
    const CaseImages& images = editor_.images();
    const std::optional<FusedImage> fused = images.alignedFused() != nullptr ? images.fused() : std::nullopt;
    editor_.write(command.file, command.replace, "report", [&] {
        CaseReport report{open.id(),
                          services_.annotator,
                          images.own(),
                          open.imageFile(),
                          fused,
                          open.draft().layers(),
                          labels_.scheme(),
                          open.notes().markups,
                          command.channel,
                          measureAll(command.channel, false)};
        if (fused) report.fusedMeasures = measureAll(0, true);
        report.outOfDate = outOfDateIn(open.draft(), labels_.scheme());
        services_.writeReport(command.file, report);
    });
}

}  // namespace limn
