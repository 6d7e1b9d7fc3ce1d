#ifndef Q_MOC_RUN
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/conv3d.h>
#include <ATen/ops/empty.h>
#include <ATen/record_function.h>
#include <torch/csrc/autograd/autograd.h>

#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/network/Convolution.h"
#endif

#include <QTemporaryDir>
#include <QTest>

#include "engine/learn/Families.h"
#include "engine/learn/families/limn/FoldedUnet.h"
#include "engine/learn/families/monai/networks/Networks.h"
#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/kernels/Fold.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/network/Network.h"
#include "engine/learn/training/Trainer.h"
#include "tests/Suite.h"
#include "tests/engine/learn/Numbers.h"

namespace limn::learn::network_test {

using namespace limn::test;

const Device cpu;
const Architecture threeLevels = foldedArchitecture(1, 2, {{8, 1, 1}, {16, 2, 1}, {24, 1, 0}});

/// Notes every operator that LibTorch runs while it lives, on any thread.
class Recorder {
public:
    Recorder() : handle_(at::addGlobalCallback(at::RecordFunctionCallback(&note))) { seen().clear(); }
    ~Recorder() { at::removeCallback(handle_); }

    static QStringList named(const char* part) {
        QStringList names;
        for (const c10::OperatorName& op : seen()) names << op.name.c_str();
        return names.filter(part);
    }

    /// Whatever would make the host wait for a GPU: by LibTorch's own tags, and the scopes that Runtime.cpp marks.
    static QStringList waits() {
        QStringList names = named("limn::wait");
        for (const c10::OperatorName& op : seen())
            if (const std::optional<c10::OperatorHandle> known = c10::Dispatcher::singleton().findSchema(op))
                if (known->hasTag(at::Tag::data_dependent_output) || known->hasTag(at::Tag::dynamic_output_shape))
                    names << op.name.c_str();
        return names;
    }

private:
    static std::vector<c10::OperatorName>& seen() {
        static std::vector<c10::OperatorName> all;
        return all;
    }
    static std::unique_ptr<at::ObserverContext> note(const at::RecordFunction& call) {
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        seen().push_back(call.operator_name().value_or(c10::OperatorName(call.name(), "")));
        return nullptr;
    }

    at::CallbackHandle handle_;
};

at::Tensor tensorOf(const std::vector<float>& values, at::IntArrayRef shape = {-1}) {
    return viewOf(cpu, values.data(), {std::ssize(values)}).to(at::kDouble).view(shape);
}

at::Tensor folded(const at::Tensor& x) {
    const std::int64_t n = x.size(0), c = x.size(1), d = x.size(2) / 2, h = x.size(3) / 2, w = x.size(4) / 2;
    return x.view({n, c, d, 2, h, 2, w, 2}).permute({0, 1, 3, 5, 7, 2, 4, 6}).reshape({n, 8 * c, d, h, w});
}

/// The architecture in double precision and LibTorch's ordinary operators. The logits are left folded.
at::Tensor plainNetwork(const Architecture& architecture, const at::Tensor& weights, const at::Tensor& input) {
    const std::vector<Layer> layers = architecture.layers();
    const auto apply = [&](const std::string& name, const at::Tensor& x) {
        const Layer& layer = *std::ranges::find(layers, name, &Layer::name);
        const int k = layer.kernel[0];
        const at::Tensor weight = weights.narrow(0, layer.weightAt, layer.weightCount()).view({layer.out, k, k, k, -1});
        return at::conv3d(x, weight.permute({0, 4, 1, 2, 3}).contiguous(), weights.narrow(0, layer.biasAt, layer.out),
                          name.starts_with("down") ? 2 : 1, k / 2);
    };
    const std::function<at::Tensor(std::size_t, at::Tensor)> descend = [&](std::size_t level, at::Tensor x) {
        const std::string at = "." + std::to_string(level);
        x = apply(level == 0 ? "stem" : "down" + at, x).relu();
        for (int index = 0; index < architecture.levels[level].encoders; ++index)
            x = x.add(apply("encode" + at + "." + std::to_string(index), x).relu());
        if (level + 1 == architecture.levels.size()) return x;
        at::Tensor below = apply("up" + at, descend(level + 1, x));
        for (int axis = 2; axis < 5; ++axis) below = below.repeat_interleave(2, axis).narrow(axis, 0, x.size(axis));
        x = x.add(below);
        for (int index = 0; index < architecture.levels[level].decoders; ++index)
            x = x.add(apply("decode" + at + "." + std::to_string(index), x).relu());
        return x;
    };
    return apply("head", descend(0, folded(input))).add(apply("shortcut", folded(input)));
}

double relativeError(const at::Tensor& found, const at::Tensor& expected) {
    return found.sub(expected).norm().div(expected.norm()).item<double>();
}

struct Pass {
    std::vector<float> weights, inputs, slope, logits, gradient;

    Pass(int samples, Size3 size)
        : weights(uniformNoise(threeLevels.parameterCount(), 1, -0.1F, 0.1F)),
          inputs(uniformNoise(samples * threeLevels.inputs() * size.voxels(), 2)),
          slope(uniformNoise(samples * threeLevels.classes * size.voxels(), 3)),
          logits(slope.size()),
          gradient(weights.size()) {
        Network network(threeLevels, cpu);
        network.setWeights(weights.data());
        network.forward(inputs.data(), samples, size, logits.data());
        network.backward(slope.data(), gradient.data());
    }
};

LabelledImage bar(const TrainingCase& /*labelled*/) {
    const Grid grid{.size = {16, 16, 8}};
    LabelledImage loaded{{.grid = grid, .voxels = uniformNoise(grid.voxelCount(), 1, 0, 9)}, LabelMap(grid)};
    std::fill_n(loaded.truth.voxels.begin() + 600, 700, 1);
    return loaded;
}

class NetworkTest : public QObject {
    Q_OBJECT
    QTemporaryDir folder_;

private slots:
    void foldingLosesNothing() {
        const Size3 size{10, 4, 6};
        const std::vector<float> values = uniformNoise(6 * size.voxels(), 1);
        std::vector<float> cells(values.size()), back(values.size());
        launch(cpu, Fold{values.data(), cells.data(), 2, 3, size});
        QVERIFY(tensorOf(cells, {2, 3, 2, 5, 24})
                    .permute({0, 4, 1, 2, 3})
                    .equal(folded(tensorOf(values, {2, 3, 6, 4, 10}))));
        launch(cpu, Unfold{cells.data(), back.data(), 2, 3, size});
        QVERIFY(back == values);
    }

    void convolutionsAreRightAtEveryThinShape() {
        const auto noise = [](at::IntArrayRef shape) {
            const std::vector<float> values = uniformNoise(c10::multiply_integers(shape), shape.back());
            return tensorOf(values, shape).to(computeType(cpu)).movedim(-1, std::ssize(shape) > 1 ? 1 : 0);
        };
        for (const int stride : {1, 2})
            for (int code = 0; code < 64; ++code) {
                const std::array extents{1, 2, 3, 6};
                const int z = extents[code / 16], y = extents[code / 4 % 4], x = extents[code % 4];
                std::vector<at::Tensor> own{noise({2, z, y, x, 16}), noise({32, 3, 3, 3, 16}), noise({32})}, plain;
                for (at::Tensor& tensor : own) {
                    plain.push_back(tensor.to(at::kDouble).requires_grad_());
                    tensor.requires_grad_();
                }
                const at::Tensor found = convolve(own[0], own[1], own[2], {stride, stride, stride}),
                                 slope = found.detach();
                const at::Tensor expected = at::conv3d(plain[0], plain[1], plain[2], stride, 1);
                own = torch::autograd::grad({found}, own, {slope});
                plain = torch::autograd::grad({expected}, plain, {slope.to(at::kDouble)});
                bool right = relativeError(found, expected) < 0.01;
                for (int index = 0; index < 3; ++index) right = right && relativeError(own[index], plain[index]) < 0.01;
                QVERIFY2(right, qPrintable(QString("%1 x %2 x %3, stride %4").arg(x).arg(y).arg(z).arg(stride)));
            }
    }

    void bothPassesMatchPlainAutograd_data() {
        QTest::addColumn<int>("samples");
        QTest::addColumn<Size3>("size");
        QTest::newRow("even throughout") << 2 << Size3{16, 8, 16};
        QTest::newRow("odd at every level") << 1 << Size3{18, 10, 14};
        QTest::newRow("one cell thick") << 3 << Size3{20, 12, 2};
        QTest::newRow("one cell wide") << 1 << Size3{2, 20, 12};
        QTest::newRow("a single cell at the bottom") << 4 << Size3{8, 6, 8};
    }
    void bothPassesMatchPlainAutograd() {
        QFETCH(int, samples);
        QFETCH(Size3, size);
        const Pass pass(samples, size);
        const std::vector<std::int64_t> shape{samples, -1, size.z, size.y, size.x};
        const at::Tensor weights = tensorOf(pass.weights).requires_grad_();
        const at::Tensor logits = plainNetwork(threeLevels, weights, tensorOf(pass.inputs, shape));
        const at::Tensor gradient =
            torch::autograd::grad({logits}, {weights}, {folded(tensorOf(pass.slope, shape))})[0];

        // In bfloat16 some activations round to the other side of zero, which the gradient feels most.
        const bool exact = computeType(cpu) == at::kFloat;
        QCOMPARE_LT(relativeError(folded(tensorOf(pass.logits, shape)), logits), exact ? 1e-5 : 0.01);
        for (const Layer& layer : threeLevels.layers())
            for (const auto& [first, count] :
                 {std::pair{layer.weightAt, layer.weightCount()}, {layer.biasAt, layer.out}})
                QCOMPARE_LT(
                    relativeError(tensorOf(pass.gradient).narrow(0, first, count), gradient.narrow(0, first, count)),
                    exact ? 1e-4 : 0.3);
    }

    void everyConvolutionGoesThroughOneDnn() {
        const Size3 size{8, 8, 8};
        const Recorder recorder;
        const Pass pass(1, size);
        const auto layers = std::ssize(threeLevels.layers());
        QCOMPARE(Recorder::named("conv"), QStringList(layers, "aten::mkldnn_convolution"));
        QCOMPARE(Recorder::named("evaluate_function").filter("OneDnnConvolution").size(), layers);

        // LibTorch's own choice for the same input, to show that the slow path would be seen.
        const at::Tensor input = tensorOf(pass.inputs, {1, -1, 8, 8, 8}).to(at::kFloat);
        std::ignore = at::conv3d(input, input.new_ones({8, 4, 3, 3, 3}));
        QVERIFY(!Recorder::named("slow_conv3d").isEmpty());
    }

    void memoryOfASizeThatIsNoLongerUsedIsGivenBack() {
        cacheCpuAllocations();
        const auto isFresh = [](std::int64_t megabytes) {
            const std::size_t before = freshCpuBlocks();
            const at::Tensor used = at::empty({megabytes << 20}, at::kByte);
            return freshCpuBlocks() > before;
        };
        for (const int passes : {10, 200}) {
            isFresh(3);
            for (int pass = 0; pass < passes; ++pass) isFresh(64);
            QCOMPARE(isFresh(3), passes == 200);
            QVERIFY(!isFresh(64));
        }
    }

    void everyKindOfWaitIsSeen() {
        const at::Tensor values = tensorOf({1, 0, 2});
        DeviceArray<float> array(cpu, 3);
        const std::vector<std::function<void()>> kinds{[&] { std::ignore = values.sum().item<double>(); },
                                                       [&] { std::ignore = values.nonzero(); },
                                                       [&] { std::ignore = values.masked_select(values.gt(0)); },
                                                       [&] { std::ignore = array.download(); },
                                                       [&] { array.upload({1}); },
                                                       [&] { std::ignore = Moment(cpu).secondsSince(Moment(cpu)); }};
        for (const std::function<void()>& wait : kinds) {
            const Recorder recorder;
            wait();
            QVERIFY(!Recorder::waits().isEmpty());
        }
    }

    void aTrainingStepNeverWaitsForTheDevice_data() {
        QTest::addColumn<CacheSettings>("cache");
        QTest::addColumn<QString>("changes");
        QTest::newRow("on the device") << CacheSettings{} << "";
        QTest::newRow("pinned") << CacheSettings{.rate = 0, .pinnedBytes = 1 << 30} << "";
        QTest::newRow("on the disk") << CacheSettings{.rate = 0, .folder = folder_.path().toStdString()} << "";
        QTest::newRow("DeepEdit's clicks") << CacheSettings{} << "deepedit";
        QTest::newRow("regions, norms and Novograd") << CacheSettings{} << "brats";
    }
    void aTrainingStepNeverWaitsForTheDevice() {
        QFETCH(CacheSettings, cache);
        // An epoch is long enough for patches to come back for correction rounds.
        std::optional<Recorder> recorder;
        QStringList waits;
        qsizetype convolutions = 0;
        QFETCH(QString, changes);
        Recipe recipe = builtInRecipe(changes.isEmpty() ? "study" : changes.toStdString());
        if (!changes.isEmpty()) {
            recipe.network = changes == "brats" ? &segResNet : &foldedUnet;
            recipe.patch = {16, 16, 16};
            recipe.window = {0, 9};
            recipe.inStepClickChance = 1;
        }
        Trainer trainer({.recipe = recipe,
                         .labels = {{"edema", 1}, {"necrotic", 2}, {"enhancing", 3}},
                         .cases = {{"a", {}, {}}, {"b", {}, {}}},
                         .epochs = 1,
                         .cache = cache,
                         .source = {bar},
                         .warn = [](const std::string& warning) { QFAIL(warning.c_str()); },
                         .proceed =
                             [&](double /*share*/) {
                                 if (!recorder) return true;
                                 waits << Recorder::waits();
                                 convolutions += Recorder::named("conv").size();
                                 recorder.emplace();
                                 return true;
                             }});
        recorder.emplace();
        const EpochReport report = trainer.runEpoch();
        QCOMPARE_GT(convolutions, report.steps);
        // The one transform that LibTorch runs.
        QCOMPARE(std::ranges::count(report.work, "motion", &Work::name), changes.isEmpty() ? 1 : 0);
        QCOMPARE(waits, QStringList());
        QVERIFY(!Recorder::waits().isEmpty());  // The epoch's loss, after its last step.
    }
};

}  // namespace limn::learn::network_test

LIMN_SUITE(limn::learn::network_test, NetworkTest)
#include "NetworkTest.moc"
