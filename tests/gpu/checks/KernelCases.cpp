#include "tests/gpu/checks/Trial.h"

// To add a kernel, run it in one of these or in a new one. Cases get several sizes, odd ones among them.
namespace limn::learn {
namespace {

VolumeView volumeOf(Trial& trial, int channels) {
    std::vector<std::int16_t> image(channels * trial.size.voxels());
    for (std::size_t at = 0; at < image.size(); ++at)
        image[at] = static_cast<std::int16_t>(2000 * std::sin(0.1 * static_cast<double>(at)));
    const std::int16_t* there = trial.array(image);
    return {there, trial.classes(4), trial.size, channels};
}

void patches(Trial& trial) {
    const Size3 size = trial.size;
    Random& random = trial.random;
    const VolumeView source = volumeOf(trial, 2);
    const Axes axes = random.rotation(0.1F);
    const Warp warp = random.warp(1, 20);
    const Shading shading{.gain = 1.1F, .offset = 0.2F, .curve = 0.1F, .bias = random.ripple(0.3F, 40), .noise = 0.1F};
    auto* parts = trial.blank<std::uint8_t>(size.voxels());
    trial.run(SamplePatch{source, size, size.centre() - axes * size.centre(), axes, warp, shading,
                          trial.blank(2 * size.voxels()), parts});
    trial.run(ClassifyParts{parts, size, {0, 2, 1, 2}, trial.blank<std::uint8_t>(size.voxels())});
}

void boxes(Trial& trial) {
    const Size3 size{trial.size.x - 2, trial.size.y - 1, trial.size.z - 1};
    const VolumeView source = volumeOf(trial, 2);
    trial.run(CopyBox{source,
                      {1, 1, 0},
                      size,
                      trial.blank<std::int16_t>(2 * size.voxels()),
                      trial.blank<std::uint8_t>(size.voxels())});
}

void artefacts(Trial& trial) {
    const Size3 size = trial.size;
    Tone tone{.zero = -3, .gamma = 1.2F, .mean = 3.5F, .scale = 0.8F};
    for (float& term : tone.logBias.terms) term = trial.random.within(0.2F);
    trial.run(ChangeTone{
        size, {-1, -0.5F, 0}, {{0.03F, 0, 0}, {0, 0.1F, 0.05F}, {0, 0, 0.1F}}, tone, trial.noise(size.voxels())});
    trial.run(ShadePatch{size, 2, {.gain = 1.1F, .noise = 0.1F}, trial.noise(2 * size.voxels())});
    const float* image = trial.noise(2 * size.voxels());
    for (int axis = 0; axis < 3; ++axis) {
        trial.run(BlurAxis{image, trial.blank(2 * size.voxels()), size, 2, axis, 3, {0.4F, 0.2F, 0.07F, 0.03F}});
        trial.run(CoarsenAxis{image, trial.blank(2 * size.voxels()), size, 2, axis, 1.75F});
    }
}

void damage(Trial& trial) {
    const Size3 size = trial.size;
    const Axes axes{{0.07F, 0, 0}, {0, 0.31F, 0}, {0, 0, 0.23F}};
    trial.run(DamageMask{.truth = trial.classes(4, true),
                         .parts = trial.classes(2),
                         .size = size,
                         .warp = trial.random.warp(1.5F, 20),
                         .smear = {0.7F, 0.2F, -0.4F},
                         .thicken = true,
                         .drop = 3,
                         .blots = {{{size.centre(), axes, 1, Blot::Reach::OnePart}, {size.centre() * 0.5F, axes, 0}}},
                         .blotCount = 2,
                         .blotWarp = trial.random.warp(1, 16),
                         .mask = trial.blank<std::uint8_t>(size.voxels())});
}

void distances(Trial& trial) {
    const Size3 size = trial.size;
    std::vector<float> start(size.voxels());
    for (float& value : start) value = trial.random.chance(0.01F) ? 0 : 144;
    const float* from = trial.array(start);
    for (const Metric metric : {Metric::SquaredEuclidean, Metric::Chessboard}) {
        float *first = trial.blank(size.voxels()), *second = trial.blank(size.voxels());
        trial.run(DistanceScan{from, first, size, 2.5F, metric});
        const auto costsAlong = [&](int length, float spacing) {
            float* costs = trial.blank(2 * length + 1) + length;
            trial.run(TabulateCosts{costs, length, spacing, metric});
            return costs;
        };
        trial.run(DistanceAcrossRows{first, second, size, costsAlong(size.y, 1.25F), metric});
        trial.run(DistanceWithinRows{second, trial.blank(size.voxels()), size, costsAlong(size.x, 0.75F), metric});
    }
}

void clicks(Trial& trial) {
    const Size3 size = trial.size;
    const std::uint8_t* truth = trial.classes(3, true);
    float *errors = trial.blank(size.voxels()), *weights = trial.blank(size.rows());
    auto* drawn = trial.blank<Click>(10);
    trial.run(MarkErrors{truth, trial.classes(3), size, 9, errors});
    for (std::uint32_t seed = 0; seed < 8; ++seed) {
        trial.run(WeighRows{errors, size, 1.5F, weights});
        trial.run(DrawClick{errors, weights, truth, size, 1.5F, seed, drawn + seed});
    }
    trial.run(DrawClick{errors, trial.noise(size.rows(), 0, 0), truth, size, 1.5F, 0, drawn + 8});
    trial.run(PlaceClick{truth, size, size.x - 1, 0, 0, drawn + 9});
    trial.run(StampPrompts{drawn, 10, trial.classes(3), size, 3, trial.blank(5 * size.voxels())});
    StampPoints points{drawn, 10, trial.classes(2), size, {}, 0.9F, trial.blank(7 * size.voxels())};
    for (float& value : points.stamp) value = trial.random.uniform();
    trial.run(points);
}

// One sample more than a launch takes.
void batches(Trial& trial) {
    const Size3 size{trial.size.x, 3, 2};
    std::vector<MarkErrors> marks;
    std::vector<DistanceScan> scans;
    std::vector<WeighRows> weighings;
    std::vector<DrawClick> draws;
    for (std::uint32_t seed = 0; seed <= Batch<DrawClick>::most; ++seed) {
        const std::uint8_t* truth = trial.classes(3);
        float *errors = trial.blank(size.voxels()), *depth = trial.blank(size.voxels());
        float* weights = trial.blank(size.rows());
        marks.push_back({truth, trial.classes(3), size, 9, errors});
        scans.push_back({errors, depth, size, 1.5F, Metric::SquaredEuclidean});
        weighings.push_back({depth, size, 1.5F, weights});
        draws.push_back({depth, weights, truth, size, 1.5F, seed, trial.blank<Click>(1)});
    }
    trial.run(marks);
    trial.run(scans);
    trial.run(weighings);
    trial.run(draws);
}

void folding(Trial& trial) {
    const Size3 size{trial.size.x / 2 * 2, trial.size.y / 2 * 2, trial.size.z / 2 * 2};
    const float* values = trial.noise(6 * size.voxels());
    trial.run(Fold{values, trial.blank(6 * size.voxels()), 2, 3, size});
    trial.run(Unfold{values, trial.blank(6 * size.voxels()), 2, 3, size});
    trial.run(ToRas{values, trial.blank(6 * size.voxels()), 2, 3, size});
    trial.run(FromRas{values, trial.blank(6 * size.voxels()), 2, 3, size});
}

void loss(Trial& trial) {
    const std::int64_t voxels = trial.size.voxels();
    const LossTerms terms{trial.noise(4 * voxels, -4, 4),
                          trial.classes(3, true),
                          trial.noise(4 * voxels, 0, 1),
                          8,
                          trial.size,
                          4,
                          trial.blank(3 * voxels),
                          {{0b1000}}};
    const int rows = LossSums{terms, nullptr, nullptr}.rows();
    float *table = trial.blank(terms.columns() * rows), *sums = trial.blank(terms.columns());
    trial.run(LossSums{terms, trial.blank<std::uint8_t>(voxels), table});
    trial.run(SumColumns{table, rows, terms.columns(), sums});
    trial.run(LossGradient{terms, sums, 0.5F, trial.noise(1, 8, 8), trial.noise(1)});
}

void update(Trial& trial) {
    const Flat flat{7 * trial.size.voxels()};
    float *weights = trial.noise(flat.count), *momentum = trial.noise(flat.count), *rowSums = trial.blank(flat.rows());
    auto* control = reinterpret_cast<GradientControl*>(trial.array(std::vector<float>{4, 0, 0, 0, 0}));
    static_assert(sizeof(GradientControl) == 5 * sizeof(float));
    for (const float largest : {1e30F, 1.F}) {  // The first overflows.
        float* gradient = trial.noise(flat.count, -largest, largest);
        trial.run(SumSquares{gradient, flat, rowSums});
        trial.run(SumColumns{rowSums, flat.rows(), 1, &control->squaredNorm});
        trial.run(ControlGradient{control, true});
        trial.run(AdamStep{weights, gradient, momentum, trial.noise(flat.count, 0.1F, 1), flat, control, 0.1F});
        trial.run(MomentumStep{gradient, momentum, flat, control, 0.9F});
    }
    trial.run(AverageStep{trial.noise(flat.count), weights, flat, 0.25F});

    const auto half = static_cast<int>(flat.count / 2);
    const PackedRow* rows = trial.array<PackedRow>({{half, 0, half}, {0, half, half / 2}});
    float* packed = trial.blank(flat.count);
    trial.run(PackRows{momentum, rows, 2, packed});
    trial.run(ApplyPackedRows{packed, rows, 2, weights, 0.9F, 0.1F});
}

void windows(Trial& trial) {
    const Size3 size = trial.size;
    const VolumeView source = volumeOf(trial, 2);
    const float* profiles = trial.noise(size.x + size.y + size.z, 0, 1);
    for (const int axis : {1, 2}) {
        const Size3 corner = axis == 1 ? Size3{-3, 1, -1} : Size3{2, -1, 1}, planes{size.x, size[3 - axis], size[axis]};
        const PlaneRing ring{trial.noise(3 * size.voxels(), 0.5F, 1), planes, axis, 2};
        float* image = trial.blank(2 * size.voxels());
        trial.run(CutWindow{source, corner, size, image, trial.blank<std::uint8_t>(size.voxels()),
                            axis == 1 ? Padding::Edge : Padding::Zero});
        trial.run(BlendWindow{image, profiles, corner, size, size, ring});
        trial.run(FinishBlend{ring, 1, planes, trial.blank(2 * size.voxels())});
    }
}

void geodesic(Trial& trial) {
    const Size3 size = trial.size;
    const float* image = trial.noise(2 * size.voxels());
    float* distance = trial.noise(size.voxels(), 0, 9);
    for (const int channels : {1, 2})
        for (const int axis : {1, 2})
            trial.run(
                GeodesicStep{image, distance, size, channels, {0.5F, 1, 2}, 0.6F, axis, channels - 1, 2 - channels});
    trial.run(TransposeSlices{distance, trial.blank(size.voxels()), size});
}

}  // namespace

std::vector<KernelCase> kernelCases() {
    std::vector<KernelCase> cases{{"patches", patches}, {"damage", damage},       {"distances", distances},
                                  {"clicks", clicks},   {"folding", folding},     {"loss", loss},
                                  {"update", update},   {"windows", windows},     {"geodesic", geodesic},
                                  {"boxes", boxes},     {"artefacts", artefacts}, {"batches", batches}};
    for (KernelCase& more : monaiKernelCases()) cases.push_back(std::move(more));
    for (KernelCase& more : inferenceKernelCases()) cases.push_back(std::move(more));
    return cases;
}

}  // namespace limn::learn
