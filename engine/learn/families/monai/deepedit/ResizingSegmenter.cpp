#include "engine/learn/families/monai/deepedit/DeepEdit.h"

#include <algorithm>

#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/inference/ClickEncoder.h"
#include "engine/learn/runtime/inference/ToLabels.h"
#include "engine/learn/runtime/inference/ToProbabilities.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Resample.h"

namespace limn::learn {
namespace {

struct ClassRun {
    Box voxels;  ///< Upright, and along x.
    std::uint8_t target;
};

/// `out` holds a box of the scan, which holds the runs.
template <class Value, class ValueOf>
void paint(const std::vector<ClassRun>& runs, Grid grid, const Box& inFile, Value* out, const ValueOf& valueOf) {
    if (runs.empty()) return;
    const VoxelIndex corner = Orientation(grid).toUpright(inFile).begin;
    grid.size = {inFile.extent(0), inFile.extent(1), inFile.extent(2)};
    const Orientation inBox(grid);
    const std::ptrdiff_t step = inBox.fileStride(0);
    for (const ClassRun& run : runs) {
        const VoxelIndex start = run.voxels.begin;
        Value* first = out + inBox.fileOffset({start.i - corner.i, start.j - corner.j, start.k - corner.k});
        const auto value = static_cast<Value>(valueOf(run.target));
        for (int x = 0; x < run.voxels.extent(0); ++x) first[x * step] = value;
    }
}

/// The best classes in a box of the scan, but for the background.
std::vector<ClassRun> enlarge(const Device& device, const Logits& logits, const Grid& grid, const Box& inFile) {
    if (inFile.empty()) return {};
    const Orientation orientation(grid);
    const Box box = orientation.toUpright(inFile);
    std::array<DeviceArray<Stretch>, 3> covered;
    for (int axis = 0; axis < 3; ++axis)
        covered[axis] = {device, areaSpans(logits.size[axis], orientation.uprightGrid().size[axis])};
    const Size3 size{box.extent(0), box.extent(1), box.extent(2)};
    const DeviceArray<std::uint8_t> best(device, logits.size.voxels()), classes(device, size.voxels());
    launch(device, PickBestClass{logits.slab(), logits.size, best.data()});
    launch(device,
           AreaResizeClasses{logits.slab(), best.data(), covered[0].data() + box.begin.i,
                             covered[1].data() + box.begin.j, covered[2].data() + box.begin.k, size, classes.data()});

    std::vector<ClassRun> runs;
    downloadRuns(device, classes.data(), size, [&](Size3 start, int length, std::uint8_t target) {
        const VoxelIndex first{box.begin.i + start.x, box.begin.j + start.y, box.begin.k + start.z};
        runs.push_back({{first, {first.i + length, first.j + 1, first.k + 1}}, target});
    });
    return runs;
}

class ResizingSession final : public InferenceSession {
public:
    ResizingSession(NetworkSegmenter& model, const NormalisedScan& scan, const std::stop_token& stop)
        : model_(model), grid_(scan.image().grid), window_(scan.grid().size) {
        for (int channel = 0; channel < scan.channels() && !stop.stop_requested(); ++channel) {
            const std::vector<float> values = scan.sampled(channel, scan.grid(), stop);
            resized_.insert(resized_.end(), values.begin(), values.end());
        }
    }

    [[nodiscard]] LabelMap propose(const Progress& progress) override {
        const std::vector<ClassRun> runs = segment({}, grid_.bounds());
        LabelMap result(grid_);
        paint(runs, grid_, grid_.bounds(), result.voxels.data(),
              [&](std::uint8_t best) { return model_.info().labels[best - 1].value; });
        if (progress) progress(1);
        return result;
    }

    [[nodiscard]] SoftProposal proposeSoftly(const Progress& progress) override {
        if (!model_.plan().regions.empty()) return InferenceSession::proposeSoftly(progress);
        return {propose(progress), model_.compute([&](Predictor& predictor) {
                    const SamplingGrid points = samplingAtScale(grid_, predictor.plan(), 0);
                    ProbabilityPainter painter(interpolationFrom(points, grid_), grid_, predictor.plan(),
                                               model_.info().labels, predictor.device());
                    painter.add(predictor.look(window_, resized_, {}, {}).slab());
                    return painter.take();
                })};
    }

    [[nodiscard]] Region answer(const PromptRequest& request) override {
        const ClickEncoder clicks(request, model_.info().labels);
        const Orientation orientation(grid_);
        const bool include = request.prompt.include;
        std::vector<ClassRun> runs =
            segment(clicks.at([&](VoxelIndex voxel) { return pointOf(voxel, orientation.uprightGrid()); }),
                    include ? grid_.bounds() : request.labelBox);
        std::erase_if(runs, [&](const ClassRun& run) { return run.target != clicks.target(); });
        Box found;
        for (const ClassRun& run : runs) found = found.united(run.voxels);
        Region advice(include ? orientation.toFile(found) : request.labelBox);
        if (!include) std::ranges::fill(advice.inside, 1);
        paint(runs, grid_, advice.box, advice.inside.data(), [&](std::uint8_t /*best*/) { return include ? 1 : 0; });
        return advice;
    }

private:
    // DeepEdit rounds down along axes that run right, anterior and superior.
    [[nodiscard]] Size3 pointOf(VoxelIndex voxel, const Grid& upright) const {
        Size3 point;
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t n = upright.size[axis], m = window_[axis];
            point[axis] = static_cast<int>(axis == 2 ? voxel[axis] * m / n : m - 1 - (n - 1 - voxel[axis]) * m / n);
        }
        return point;
    }

    std::vector<ClassRun> segment(const std::vector<Click>& clicks, const Box& within) {
        return model_.compute([&](Predictor& predictor) {
            return enlarge(predictor.device(), predictor.look(window_, resized_, {}, clicks), grid_, within);
        });
    }

    NetworkSegmenter& model_;
    Grid grid_;
    Size3 window_;
    std::vector<float> resized_;  ///< The whole scan, channel after channel.
};

struct ResizingSegmenter final : NetworkSegmenter {
    using NetworkSegmenter::NetworkSegmenter;

    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan, const std::stop_token& stop) override {
        return std::make_unique<ResizingSession>(*this, normalised(scan, stop), stop);
    }
};

}  // namespace

std::unique_ptr<Segmenter> makeResizingSegmenter(Model model, const InferenceOptions& options) {
    return std::make_unique<ResizingSegmenter>(std::move(model), InferenceOptions{options.device, {}, options.notify});
}

}  // namespace limn::learn
