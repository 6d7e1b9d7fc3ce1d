#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "engine/core/segmenter/Seeds.h"

// Small scans, stand-in models, and plain voxel-by-voxel answers to compare with.
namespace limn::test {

using Voxels = std::vector<VoxelIndex>;

inline Voxels voxelsOf(const Box& box) {
    Voxels voxels;
    for (int k = box.begin.k; k < box.end.k; ++k)
        for (int j = box.begin.j; j < box.end.j; ++j)
            for (int i = box.begin.i; i < box.end.i; ++i) voxels.push_back({i, j, k});
    return voxels;
}

inline void fill(LabelMap& mask, const Box& box, LabelValue value) {
    for (const VoxelIndex voxel : voxelsOf(box)) mask.at(voxel) = value;
}

inline Region filled(const Box& box) {
    Region region(box);
    std::ranges::fill(region.inside, 1);
    return region;
}

inline double squaredMm(VoxelIndex a, VoxelIndex b, const Grid& grid) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += std::pow((a[axis] - b[axis]) * grid.spacingMm[axis], 2);
    return sum;
}

class Chance {
public:
    explicit Chance(unsigned seed) : engine_(seed) {}

    int below(int count) { return static_cast<int>(engine_() % count); }
    VoxelIndex voxel(const Grid& grid) { return {below(grid.size[0]), below(grid.size[1]), below(grid.size[2])}; }
    Box box(const Grid& grid) {
        const Box first = Box::around(voxel(grid));
        return first.united(Box::around(voxel(grid)));
    }
    LabelMap blobs(const Grid& grid, int count, int labels) {
        LabelMap mask(grid);
        for (int blob = 0; blob < count; ++blob) {
            const VoxelIndex centre = voxel(grid);
            const int squaredRadius = 1 + below(40);
            const auto value = static_cast<LabelValue>(1 + below(labels));
            for (const VoxelIndex at : voxelsOf(grid.bounds()))
                if (squaredMm(at, centre, grid) <= squaredRadius) mask.at(at) = value;
        }
        return mask;
    }

private:
    std::mt19937 engine_;
};

/// One scan as a file with another axis order and other flips would store it. `order` runs from 0 to 47.
class Storage {
public:
    Storage(const Grid& plain, int order) : plain_(plain), flips_(order % 8) {
        for (int step = 0; step < order / 8; ++step) std::ranges::next_permutation(axes_);
        VoxelIndex first;
        for (int axis = 0; axis < 3; ++axis) {
            const int from = axes_[axis];
            grid.size[axis] = plain.size[from];
            grid.spacingMm[axis] = plain.spacingMm[from];
            for (int row = 0; row < 3; ++row)
                grid.direction[row * 3 + axis] = plain.direction[row * 3 + from] * (flipped(axis) ? -1 : 1);
            if (flipped(axis)) first[from] = plain.size[from] - 1;
        }
        grid.origin = plain.pointAt(first);
    }

    [[nodiscard]] VoxelIndex stored(VoxelIndex plain) const {
        VoxelIndex voxel;
        for (int axis = 0; axis < 3; ++axis)
            voxel[axis] = flipped(axis) ? grid.size[axis] - 1 - plain[axes_[axis]] : plain[axes_[axis]];
        return voxel;
    }
    [[nodiscard]] Voxels stored(Voxels voxels) const {
        for (VoxelIndex& voxel : voxels) voxel = stored(voxel);
        return voxels;
    }
    [[nodiscard]] LabelMap stored(const LabelMap& plain) const {
        LabelMap mask(grid);
        for (const VoxelIndex voxel : voxelsOf(plain_.bounds())) mask.at(stored(voxel)) = plain.at(voxel);
        return mask;
    }
    [[nodiscard]] int storedAxis(int plainAxis) const {
        return static_cast<int>(std::ranges::find(axes_, plainAxis) - axes_.begin());
    }

    Grid grid;

private:
    [[nodiscard]] bool flipped(int axis) const { return ((flips_ >> axis) & 1) != 0; }

    Grid plain_;
    std::array<int, 3> axes_{0, 1, 2};
    int flips_;
};

/// Its log odds are two numbers that say where they came from: the label, and its mark.
struct StubEvidence : Evidence {
    explicit StubEvidence(std::vector<UnsurePlace> unsure, float given = 0) : places(std::move(unsure)), mark(given) {}

    [[nodiscard]] std::vector<float> logOdds(LabelValue label, const Lattice& /*points*/) const override {
        return {static_cast<float>(label), mark};
    }
    [[nodiscard]] std::vector<UnsurePlace> unsurePlaces() const override { return places; }

    std::vector<UnsurePlace> places;
    float mark;
};

/// Unless told otherwise, it advises the whole volume.
struct StubModel : Segmenter {
    struct Session : InferenceSession {
        Session(StubModel& of, const Image& on) : model(of), scan(on) {}

        [[nodiscard]] LabelMap propose(const Progress& progress) override {
            LabelMap mask = model.proposal(scan);
            if (progress) progress(1);
            return mask;
        }
        [[nodiscard]] std::shared_ptr<const Evidence> evidence(const Progress& /*progress*/) override {
            return model.evidence ? std::make_shared<StubEvidence>(model.evidence(scan)) : nullptr;
        }
        [[nodiscard]] Region answer(const PromptRequest& request) override {
            model.lastSeeds = seedsOf(request);
            model.lastScan = &scan;
            return model.advise(request);
        }

        StubModel& model;
        const Image& scan;
    };

    ModelInfo about;
    std::function<Region(const PromptRequest&)> advise = [](const PromptRequest& asked) {
        return filled(asked.layer.grid().bounds());
    };
    std::function<LabelMap(const Image&)> proposal;
    std::function<StubEvidence(const Image&)> evidence;
    int answers = 1;
    std::vector<Seed> lastSeeds;
    const Image* lastScan = nullptr;  ///< That of the request which `advise` is given.

    [[nodiscard]] const ModelInfo& info() const override { return about; }
    [[nodiscard]] Capabilities capabilities() const override {
        Capabilities can = capabilitiesOf(about);
        can.answers = answers;
        can.givesEvidence = evidence != nullptr;
        return can;
    }
    [[nodiscard]] std::unique_ptr<InferenceSession> prepare(const Image& scan,
                                                            const std::stop_token& /*stop*/) override {
        return std::make_unique<Session>(*this, scan);
    }
};

/// A first click on an empty mask.
inline Region adviceAt(Segmenter& model, const Image& scan, const Label& label, VoxelIndex voxel) {
    const Draft draft{LabelMap(scan.grid)};
    return model.prepare(scan, {})->answer({Layer(draft), {label}, {.label = label.value, .points = {voxel}}, voxel});
}

inline LabelMap proposalOf(Segmenter& model, const Image& scan) { return model.prepare(scan, {})->propose({}); }

}  // namespace limn::test
