#include "ui/runs/Comparison.h"

#include <QTemporaryDir>
#include <QThread>
#include <algorithm>

#include "engine/core/Error.h"
#include "engine/core/platform/Launch.h"
#include "engine/core/score/Scores.h"
#include "engine/core/volume/Scheme.h"

namespace limn::ui {
namespace {

using Path = std::filesystem::path;

void segment(const Path& program, const Path& image, const Path& model, const Path& out, const std::stop_token& stop) {
    Launch launch(program, {"segment", image, "--model", model, "--out", out});
    while (!launch.ended() && !stop.stop_requested()) QThread::msleep(30);
    launch.kill();
    if (launch.failure()) throw Error(*launch.failure());
}

std::array<int, 3> slicesThatDifferMost(const LabelMap& a, const LabelMap& b) {
    const Orientation orientation(a.grid);
    std::array<std::vector<int>, 3> counts;
    for (int axis = 0; axis < 3; ++axis) counts[axis].resize(orientation.uprightGrid().size[axis]);
    for (std::size_t offset = 0; offset < a.voxels.size(); ++offset) {
        if (a.voxels[offset] == b.voxels[offset]) continue;
        const VoxelIndex upright = orientation.toUpright(a.grid.voxelOf(offset));
        for (int axis = 0; axis < 3; ++axis) ++counts[axis][upright[axis]];
    }
    std::array<int, 3> slices{};
    std::ranges::transform(counts, slices.begin(), [](const std::vector<int>& along) {
        const auto most = std::ranges::max_element(along);
        return static_cast<int>(*most > 0 ? most - along.begin() : std::ssize(along) / 2);
    });
    return slices;
}

}  // namespace

Comparison compare(const WindowOptions& options, const ComparedCase& compared, const std::stop_token& stop) {
    const CaseFiles files = options.findCase(compared.dataset, compared.id);
    const QTemporaryDir scratch;
    if (!scratch.isValid()) throw Error("There is no temporary folder to work in. Set TMPDIR to a writable one.");
    const Path proposed = Path(scratch.path().toStdString()) / "proposal.seg.nrrd";  // It names its labels.
    if (compared.prediction.empty() && compared.model.empty())
        throw Error("The starter model makes no proposal to show.");
    if (compared.prediction.empty()) segment(options.program, files.image, compared.model, proposed, stop);

    const Services& services = options.services;
    const auto image = std::make_shared<const Image>(services.readImage(files.image));
    Comparison comparison{{}, {}, withLabels({}, files.labels), render::presetsFor(*image).front().on(*image, 0)};
    const auto read = [&](const Path& file) { return services.readLabels(file, comparison.labels, *image); };
    Covered covered;
    const auto shown = [&](Flattened found, SpansByLabel& hidden) {
        comparison.labels = withLabels({}, found.labels);
        makeLearnable(found);
        hidden = std::move(found.covered);
        return std::make_shared<render::ShownCase>(image, std::make_shared<LayeredMask>(std::move(found.mask)));
    };
    comparison.truth = shown(files.readTruth ? files.readTruth(*image) : read(files.truth), covered.inTruth);
    comparison.proposal = shown(
        compared.prediction.empty()
            ? read(proposed)
            : services.importSegmentation(compared.prediction, comparison.labels, *image, files.image, Overlap::Keep),
        covered.inMask);
    const LabelMap &proposal = comparison.proposal->mask(), &truth = comparison.truth->mask();
    comparison.labels = learnedAmong(comparison.labels);
    for (const LabelScore& score :
         scoreStructures(truth, proposal, structuresOf(comparison.labels), usualToleranceMm, covered))
        comparison.dice.push_back(score.falseAlarm() ? 0 : score.dice());
    comparison.worstSlices = slicesThatDifferMost(proposal, truth);
    return comparison;
}

}  // namespace limn::ui
