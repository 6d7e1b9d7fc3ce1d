#include <algorithm>

#include "engine/core/Error.h"
#include "engine/learn/runtime/data/Area.h"
#include "engine/learn/runtime/inference/Predictor.h"
#include "engine/learn/runtime/inference/Runs.h"
#include "engine/learn/runtime/inference/Segmenters.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Resample.h"
#include "engine/learn/runtime/model/Prepare.h"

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

class ResizingSegmenter final : public Segmenter {
public:
    ResizingSegmenter(const Model& model, const Device& device)
        : info_(model.info), plan_(model.plan), device_(device), predictor_(model, device) {}

    [[nodiscard]] const ModelInfo& info() const override { return info_; }

    void warmUp() override {
        if (device_.isCuda()) predictor_.warmUp(plan_.patch);
    }

    [[nodiscard]] LabelMap propose(const Image& image, const Progress& progress) override {
        const Logits logits = look(image, {});
        LabelMap result(image.grid);
        paint(enlarge(logits, image.grid, image.grid.bounds()), image.grid, image.grid.bounds(), result.voxels.data(),
              [&](std::uint8_t best) { return info_.labels[best - 1].value; });
        if (progress) progress(1);
        return result;
    }

    [[nodiscard]] Region answer(const PromptRequest& question) override {
        const std::vector<std::uint8_t> classOf = classesByName(question.labels, info_.labels);
        if (question.anchor.label >= classOf.size() || classOf[question.anchor.label] == 0)
            throw Error("The model has not learned this label.");
        const Grid& grid = question.image.grid;
        const Grid upright = Orientation(grid).uprightGrid();
        const Logits logits = look(
            question.image, clicksAt([&](VoxelIndex voxel) { return pointOf(voxel, upright); }, question, classOf));

        const int target = classOf[question.anchor.label];
        const bool include = question.anchor.include;
        std::vector<ClassRun> runs = enlarge(logits, grid, include ? grid.bounds() : question.labelBox);
        std::erase_if(runs, [&](const ClassRun& run) { return run.target != target; });
        Box found;
        for (const ClassRun& run : runs) found = found.united(run.voxels);
        Region advice(include ? Orientation(grid).toFile(found) : question.labelBox);
        if (!include) std::ranges::fill(advice.inside, 1);
        paint(runs, grid, advice.box, advice.inside.data(), [&](std::uint8_t /*best*/) { return include ? 1 : 0; });
        return advice;
    }

private:
    // DeepEdit rounds down along axes that run right, anterior and superior.
    [[nodiscard]] Size3 pointOf(VoxelIndex voxel, const Grid& upright) const {
        Size3 point;
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t n = upright.size[axis], m = plan_.patch[axis];
            point[axis] = static_cast<int>(axis == 2 ? voxel[axis] * m / n : m - 1 - (n - 1 - voxel[axis]) * m / n);
        }
        return point;
    }

    Logits look(const Image& image, const std::vector<Click>& clicks) {
        const SamplingGrid lattice = plannedLattice(image, plan_);
        std::vector<float> channels;
        for (int channel = 0; channel < image.channels; ++channel) {
            const std::vector<float> values = prepareChannel(image, channel, plan_, lattice, device_.threads);
            channels.insert(channels.end(), values.begin(), values.end());
        }
        return predictor_.look(plan_.patch, channels, {}, clicks);
    }

    /// The best classes in a box of the scan, but for the background.
    [[nodiscard]] std::vector<ClassRun> enlarge(const Logits& logits, const Grid& grid, const Box& inFile) const {
        if (inFile.empty()) return {};
        const Orientation orientation(grid);
        const Box box = orientation.toUpright(inFile);
        std::array<DeviceArray<Stretch>, 3> covered;
        for (int axis = 0; axis < 3; ++axis)
            covered[axis] = {device_, areaSpans(logits.size[axis], orientation.uprightGrid().size[axis])};
        const Size3 size{box.extent(0), box.extent(1), box.extent(2)};
        const DeviceArray<std::uint8_t> best(device_, logits.size.voxels()), classes(device_, size.voxels());
        launch(device_, PickBestClass{logits.slab(), logits.size, best.data()});
        launch(device_, AreaResizeClasses{logits.slab(), best.data(), covered[0].data() + box.begin.i,
                                          covered[1].data() + box.begin.j, covered[2].data() + box.begin.k, size,
                                          classes.data()});

        std::vector<ClassRun> runs;
        downloadRuns(device_, classes.data(), size, [&](Size3 start, int length, std::uint8_t target) {
            const VoxelIndex first{box.begin.i + start.x, box.begin.j + start.y, box.begin.k + start.z};
            runs.push_back({{first, {first.i + length, first.j + 1, first.k + 1}}, target});
        });
        return runs;
    }

    ModelInfo info_;
    Plan plan_;
    Device device_;
    Predictor predictor_;
};

}  // namespace

std::unique_ptr<Segmenter> makeResizingSegmenter(const Model& model, const Device& device) {
    return std::make_unique<ResizingSegmenter>(model, device);
}

}  // namespace limn::learn
