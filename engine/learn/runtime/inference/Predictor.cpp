#include "engine/learn/runtime/inference/Predictor.h"

#include <format>

#include "engine/core/platform/CpuBudget.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/inference/WindowPasses.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

constexpr double batchBytesOnCpu = 512e6, batchBytesOnCuda = 2e9;

std::vector<ScoreRegions::Region> smallestFirst(const std::vector<ClassRegion>& regions) {
    std::vector<ScoreRegions::Region> order;
    order.reserve(regions.size());
    for (const ClassRegion& region : regions) order.push_back({static_cast<int>(order.size()), region.paints});
    std::ranges::stable_sort(order, {}, [&](ScoreRegions::Region one) { return regions[one.output].classes.size(); });
    return order;
}

void answerOn(const Device& device, const std::function<void()>& pass) {
    if (!fitsInMemory(pass)) throw OutOfMemory(device.name + " has too little free memory to answer. Free some of it.");
}

}  // namespace

void Margin::add(const Slab& slab) { launch(device_, MeasureMargin{slab, target_, volume_, codes_.data()}); }

std::vector<float> Margin::download() const {
    std::array<float, 256> decoded{};
    for (std::size_t code = 0; code < decoded.size(); ++code)
        decoded[code] = MeasureMargin::decode(static_cast<std::uint8_t>(code));
    std::vector<float> margin(codes_.size());
    std::ranges::transform(codes_.download(), margin.begin(), [&](std::uint8_t code) { return decoded[code]; });
    return margin;
}

// Inputs and logits in each of their layouts, and the features that are alive at once.
double bytesForWindow(const Architecture& architecture, Size3 window) {
    double perVoxel = 3 * architecture.inputs() + 4 * architecture.classes, cell = 1;
    for (const Architecture::Level& level : architecture.levels) {
        cell *= level.stride[0] * level.stride[1] * level.stride[2];
        perVoxel += 4 * level.width / cell;
    }
    return sizeof(float) * perVoxel * static_cast<double>(window.voxels());
}

void checkWindow(const Architecture& architecture, const std::array<int, 3>& roi) {
    const Triple granule = architecture.granule();
    for (int axis = 0; axis < 3; ++axis)
        if (roi[axis] < granule[axis] || roi[axis] % granule[axis] != 0)
            throw Error(std::format("For this network, --roi must be multiples of {},{},{}.", granule[0], granule[1],
                                    granule[2]));
}

BatchTuner batchTunerFor(const Architecture& architecture, Size3 window, const Device& device,
                         const WindowSettings& windows) {
    const double needed = bytesForWindow(architecture, window);
    double cap = device.isCuda() ? batchBytesOnCuda : batchBytesOnCpu;
    // Linux grants memory that it does not have and then ends the program, so on the CPU it is no use just trying.
    if (const auto memory = device.isCuda() ? std::nullopt : usableMemory()) {
        const auto available = static_cast<double>(memory->availableBytes);
        if (needed > std::max(available, cap))
            throw OutOfMemory(
                std::format("A window of {} x {} x {} voxels needs about {:.1f} GB, and {:.1f} GB is free. Close other "
                            "programs to free more (--roi sets a smaller window).",
                            window.x, window.y, window.z, needed / 1e9, available / 1e9));
        cap = std::min(cap, available / 4);
    }
    const int fitting = static_cast<int>(std::max(1.0, cap / needed));
    const int most = std::min(fitting, windows.largestBatch.value_or(fitting));
    // Clicks rest on such a model's logits, and on a GPU another batch would round them otherwise.
    if (device.isCuda() && architecture.prompts->refines()) return BatchTuner::fixed(std::min(most, 2));
    return BatchTuner(most);
}

Mirroring mirroringFor(const Plan& plan, const WindowSettings& windows) {
    if (windows.mirrors == true && plan.mirroring.axes.empty())
        throw Error(
            "This model has learned from no mirror images, and would confuse left and right. Leave --mirror out.");
    return windows.mirrors == true ? plan.mirroring : Mirroring{};
}

Predictor::Predictor(const Model& model, const Device& device, const WindowSettings& windows)
    : info_(model.info),
      plan_(model.plan),
      device_(device),
      windows_(windows),
      inputWriter_(plan_, device),
      network_(plan_.architecture, device),
      regions_(device, smallestFirst(plan_.regions)) {
    if (windows.roi) checkWindow(plan_.architecture, *windows.roi);
    network_.setWeights(DeviceArray<float>(device, model.weights).data());
}

void Predictor::warmUp(Size3 window) {
    if (warmed_.contains({window.x, window.y, window.z})) return;
    const DeviceArray<float> inputs(device_, plan_.architecture.inputs() * window.voxels()),
        logits(device_, plan_.architecture.outputs() * window.voxels());
    network_.warmUp(inputs.data(), window, logits.data());
    warmed_.insert({window.x, window.y, window.z});
}

Logits Predictor::look(Size3 size, const std::vector<float>& image, const std::vector<std::uint8_t>& mask,
                       const std::vector<Click>& clicks) {
    Logits found{size, {}};
    const auto pass = [&] {
        const DeviceArray<float> imageThere(device_, image),
            inputs(device_, plan_.architecture.inputs() * size.voxels());
        const DeviceArray<std::uint8_t> maskThere(device_, mask);
        const DeviceArray<Click> clicksThere(device_, clicks);
        inputWriter_.write(
            {size, imageThere.data(), maskThere.data(), clicksThere.data(), static_cast<int>(clicks.size())},
            inputs.data());
        Logits outputs{size, {device_, static_cast<std::size_t>(plan_.architecture.outputs() * size.voxels())}};
        network_.predict(inputs.data(), 1, size, outputs.values.data());
        if (plan_.regions.empty())
            found = std::move(outputs);
        else
            std::ignore = byClass(outputs.slab(), found.values);
    };
    answerOn(device_, pass);
    return found;
}

std::vector<float> Predictor::logitsOf(Size3 size, const std::vector<float>& inputs) {
    std::vector<float> logits(plan_.architecture.outputs() * size.voxels());
    if (!device_.isCuda()) {
        answerOn(device_, [&] { network_.predict(inputs.data(), 1, size, logits.data()); });
        return logits;
    }
    answerOn(device_, [&] {
        const DeviceArray<float> there(device_, inputs), outputs(device_, logits.size());
        network_.predict(there.data(), 1, size, outputs.data());
        logits = outputs.download();
    });
    return logits;
}

void Predictor::slide(const VolumeView& volume, const SlabSink& sink, const Progress& progress,
                      const SlabSink& ofOutputs) {
    const Size3 usual = defaultWindow(volume.size);
    const std::array<int, 3> roi = windows_.roi.value_or(std::array{usual.x, usual.y, usual.z});
    const Size3 window{roi[0], roi[1], roi[2]};
    if (!tuners_.contains(roi)) tuners_.emplace(roi, tunerFor(window));
    DeviceArray<float> scores;
    slideWindows(
        device_, volume, Tiling::stepped(volume.size, window, windows_.overlap.value_or(usualOverlap), windows_.blend),
        windowNetwork({}, mirroringFor(plan_, windows_)), tuners_.at(roi),
        [&](const Slab& slab) {
            if (ofOutputs) ofOutputs(slab);
            sink(plan_.regions.empty() ? slab : byClass(slab, scores));
        },
        progress);
}

void Predictor::slide(const NormalisedScan& scan, const SlabSink& sink, const Progress& progress) {
    const DeviceArray<std::int16_t> values(device_, scan.quantised(scan.grid()));
    slide({values.data(), nullptr, scan.grid().size, scan.channels()}, sink, progress);
}

std::vector<float> Predictor::marginOf(int target, const VolumeView& volume, const std::vector<Click>& clicks) {
    Margin margin(device_, volume.size, target);
    BatchTuner single = BatchTuner::fixed(1);
    slideWindows(device_, volume, Tiling::spread(volume.size, defaultWindow(volume.size)), windowNetwork(clicks),
                 single, [&](const Slab& slab) { margin.add(slab); });
    return margin.download();
}

WindowNetwork Predictor::windowNetwork(std::vector<Click> clicks, Mirroring mirroring) {
    const auto kept = std::make_shared<DeviceArray<float>>();
    const auto run = [this, kept, clicks = std::move(clicks),
                      mirroring = std::move(mirroring)](const WindowBatch& batch) {
        const std::size_t windows = batch.corners.size(), voxels = batch.size.voxels();
        const std::size_t perWindow = voxels * plan_.architecture.inputs();
        DeviceArray<float>& inputs = *kept;
        if (inputs.size() != windows * perWindow) {
            inputs = {};
            inputs = {device_, windows * perWindow};
        }
        for (std::size_t index = 0; index < windows; ++index) {
            const Size3 corner = batch.corners[index];
            std::vector<Click> shifted = clicks;
            for (Click& click : shifted)
                click = {click.x - corner.x, click.y - corner.y, click.z - corner.z, click.target};
            const DeviceArray<Click> there =
                clicks.empty() ? DeviceArray<Click>() : DeviceArray<Click>(device_, shifted);
            inputWriter_.write({batch.size, batch.image + index * voxels * info_.imageChannels,
                                batch.mask + index * voxels, there.data(), static_cast<int>(clicks.size())},
                               inputs.data() + index * perWindow);
        }
        const auto count = static_cast<int>(windows);
        const WindowPass pass = [&](const float* values, float* logits) {
            network_.predict(values, count, batch.size, logits);
        };
        averagePasses(device_, {pass}, mirroring,
                      {count, batch.size, plan_.architecture.inputs(), plan_.architecture.outputs(), inputs.data(),
                       batch.logits});
    };
    return {plan_.architecture.outputs(), plan_.architecture.prompts->padsWithEdge ? Padding::Edge : Padding::Zero,
            run};
}

Size3 Predictor::defaultWindow(Size3 volume) const {
    const Triple granule = plan_.architecture.granule();
    Size3 window;
    for (int axis = 0; axis < 3; ++axis)
        window[axis] = (windowFor(volume[axis], plan_.patch[axis]) + granule[axis] - 1) / granule[axis] * granule[axis];
    return window;
}

Slab Predictor::byClass(const Slab& slab, DeviceArray<float>& scores) const {
    const int classes = plan_.architecture.classes;
    scores.growTo(device_, classes * slab.size.voxels());
    launch(device_, ScoreRegions{slab, regions_.data(), classes, scores.data()});
    return {scores.data(), slab.size, classes, slab.axis, slab.first};
}

double uncertaintyOf(Predictor& predictor, const Image& scan) {
    const Device& device = predictor.device();
    const NormalisedScan normalised(scan, predictor.plan(), device.threads,
                                    channelsFor(capabilitiesOf(predictor.info()), scan));
    std::vector<double> sums(3 * predictor.plan().architecture.classes);
    DeviceArray<float> slabSums(device, sums.size()), scratch, table;
    predictor.slide(normalised, [&](const Slab& slab) {
        scratch.growTo(device, 2 * slab.size.voxels());
        table.growTo(device, sums.size() * slab.size.rows());
        launch(device, SumProbabilities{slab, scratch.data(), table.data()});
        launch(device, SumColumns{table.data(), slab.size.rows(), 3 * slab.classes, slabSums.data()});
        std::ranges::transform(sums, slabSums.download(), sums.begin(), std::plus{});
    });

    // The mean over the labels that it proposes, if its probabilities are right.
    double dice = 0, count = 0;
    for (std::size_t at = 3; at < sums.size(); at += 3) {
        const double expected = sums[at], proposed = sums[at + 1], agreeing = sums[at + 2];
        if (proposed == 0) continue;
        dice += 2 * agreeing / (proposed + expected);
        ++count;
    }
    return count > 0 ? 1 - dice / count : 1;
}

}  // namespace limn::learn
