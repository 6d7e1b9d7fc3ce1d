#include "engine/learn/runtime/inference/Proposal.h"

#include <algorithm>
#include <utility>

#include "engine/core/volume/Pieces.h"
#include "engine/learn/runtime/inference/ToLabels.h"
#include "engine/learn/runtime/inference/ToProbabilities.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

Box enlargedWithin(Box box, Size3 least, const Box& bounds) {
    for (int axis = 0; axis < 3; ++axis) {
        const int extent = std::min(std::max(box.extent(axis), least[axis]), bounds.extent(axis));
        const int centred = box.begin[axis] - (extent - box.extent(axis)) / 2;
        box.begin[axis] = std::clamp(centred, bounds.begin[axis], bounds.end[axis] - extent);
        box.end[axis] = box.begin[axis] + extent;
    }
    return box;
}

class Proposer {
public:
    Proposer(Predictor& predictor, const Grid& scan, const ScanReader& read, const Progress& progress,
             Probabilities* probabilities)
        : predictor_(predictor),
          plan_(predictor.plan()),
          scan_(scan),
          read_(read),
          progress_(progress),
          probabilities_(probabilities) {
        for (int target = 1; target < plan_.architecture.classes; ++target)
            byClass_.push_back({{}, static_cast<LabelValue>(target)});
    }

    [[nodiscard]] Proposal run() {
        mask_ = look(0, gridAt(0).bounds(), Orientation(scan_).uprightGrid().bounds(), 0, 1);
        if (probabilities_ != nullptr) *probabilities_ = std::exchange(ofLastLook_, {});
        const std::map<int, std::vector<Box>> found = plan_.scales() > 1 ? foundPieces() : decltype(found){};
        for (int scale = 1; scale < plan_.scales(); ++scale) refine(scale, found);
        for (auto& [target, spans] : spansByValue(mask_)) proposal_.classes[target] = std::move(spans);
        leaveOutStrays();
        if (progress_) progress_(1);
        return std::move(proposal_);
    }

private:
    [[nodiscard]] SamplingGrid gridAt(int scale) const { return samplingAtScale(scan_, plan_, scale); }

    /// The classes of some upright voxels, from the points that cover them. It is one of a scale's `parts`.
    LabelMap look(int scale, const Box& points, const Box& voxels, std::size_t part, std::size_t parts) {
        const Device& device = predictor_.device();
        const SamplingGrid grid = gridAt(scale).part(points);
        SamplingGrid fromCorner = grid;
        Grid painted = scan_;
        for (int axis = 0; axis < 3; ++axis) {
            fromCorner.origin[axis] -= voxels.begin[axis];
            painted.size[Orientation(scan_).fileAxis(axis)] = voxels.extent(axis);
        }
        LabelPainter painter(fromCorner, painted, byClass_, device);
        std::optional<ProbabilityPainter> soft;
        if (probabilities_ != nullptr)
            soft.emplace(interpolationFrom(fromCorner, painted), painted, plan_, predictor_.info().labels, device);
        const auto count = static_cast<std::size_t>(grid.size.voxels());
        const DeviceArray<std::uint8_t> best(device, count), second(device, count), lead(device, count);
        const DeviceArray<std::int16_t> image = read_(scale, points);
        predictor_.slide(
            {image.data(), nullptr, grid.size, plan_.architecture.imageInputs},
            [&](const Slab& slab) {
                painter.add(slab);
                launch(device, RankClasses{slab, grid.size, best.data(), second.data(), lead.data()});
            },
            [&](double done) {
                const double ofScale = (static_cast<double>(part) + done) / static_cast<double>(parts);
                if (progress_) progress_((scale + ofScale) / plan_.scales());
            },
            [&](const Slab& slab) {
                if (soft) soft->add(slab);
            });
        if (soft) ofLastLook_ = soft->take();
        proposal_.ranks.push_back({scale, grid, best.download(), second.download(), lead.download()});
        return painter.take();
    }

    /// Each class's boxes on the coarsest grid. One piece more than is due gets a look, since the largest may be wrong.
    [[nodiscard]] std::map<int, std::vector<Box>> foundPieces() const {
        constexpr std::size_t mostLookedAt = 200;
        const ClassRanks& whole = proposal_.ranks.front();
        LabelMap coarse(
            {.size = {whole.grid.size.x, whole.grid.size.y, whole.grid.size.z}, .spacingMm = plan_.spacingMm});
        std::ranges::copy(whole.best, coarse.voxels.begin());
        std::map<int, std::vector<Box>> boxes;
        for (const auto& [target, spans] : spansByValue(coarse)) {
            std::vector<LabelPiece> pieces = piecesBySize(spans, coarse.grid);
            if (const auto most = plan_.mostPieces.find(target); most != plan_.mostPieces.end())
                if (auto strays = takeStrays(pieces, most->second, coarse.grid);
                    !strays.empty() && 10 * strays.front().voxels >= pieces.back().voxels)
                    pieces.push_back(std::move(strays.front()));
            for (std::size_t index = 0; index < std::min(pieces.size(), mostLookedAt); ++index)
                boxes[target].push_back(pieces[index].box);
        }
        return boxes;
    }

    void refine(int scale, const std::map<int, std::vector<Box>>& found) {
        const SamplingGrid coarse = gridAt(0), fine = gridAt(scale);
        const Size3 patch = plan_.patch;
        std::vector<Box> wanted;
        for (const auto& [target, boxes] : found)
            for (const Box& box : boxes)
                if (plan_.scaleOf(target) == scale)
                    wanted.push_back(fine.pointsWithin(coarse.part(box.grown({1, 1, 1})))
                                         .grown({patch.x / 8, patch.y / 8, patch.z / 8}));
        const std::vector<Box> boxes = boxesAround(std::move(wanted), patch, fine.bounds());
        const Grid upright = Orientation(scan_).uprightGrid();
        for (std::size_t index = 0; index < boxes.size(); ++index) {
            // The grid may stop short of the scan's edge by a part of a point.
            Box reach = boxes[index];
            for (int axis = 0; axis < 3; ++axis) {
                if (reach.begin[axis] == 0) --reach.begin[axis];
                if (reach.end[axis] == fine.size[axis]) ++reach.end[axis];
            }
            const Box voxels = SamplingGrid::over(upright, upright.spacingMm).pointsWithin(fine.part(reach));
            if (!voxels.empty()) merge(scale, look(scale, boxes[index], voxels, index, boxes.size()), voxels);
        }
    }

    // A closer look decides wherever one of its own classes is at stake, and leaves the others' borders alone.
    void merge(int scale, const LabelMap& closer, const Box& voxels) {
        std::array<bool, 256> own{};
        for (const int target : plan_.refinements[scale - 1].classes) own[target] = true;
        const VoxelIndex corner = Orientation(scan_).toFile(voxels).begin;
        const auto [width, height, depth] = closer.grid.size;
        for (int row = 0; row < height * depth; ++row) {
            const LabelValue* from = &closer.voxels[static_cast<std::size_t>(row) * width];
            LabelValue* to = &mask_.at({corner.i, corner.j + row % height, corner.k + row / height});
            for (std::size_t output = 0; output < ofLastLook_.outputs.size(); ++output) {
                const LabelValue* closely = &ofLastLook_.outputs[output].levels.voxels[from - closer.voxels.data()];
                LabelValue* levels = &probabilities_->outputs[output].levels.voxels[to - mask_.voxels.data()];
                for (int x = 0; x < width; ++x)
                    if (own[from[x]] || own[to[x]] || from[x] == to[x]) levels[x] = closely[x];
            }
            for (int x = 0; x < width; ++x) to[x] = own[from[x]] || own[to[x]] ? from[x] : to[x];
        }
    }

    void leaveOutStrays() {
        for (auto& [target, spans] : proposal_.classes) {
            if (!plan_.mostPieces.contains(target)) continue;
            std::vector<LabelPiece> pieces = piecesBySize(spans, scan_);
            proposal_.strays[target] = takeStrays(pieces, plan_.mostPieces.at(target), scan_);
            for (const LabelPiece& stray : proposal_.strays[target])
                if (probabilities_ != nullptr && !probabilities_->ofRegions)
                    eraseVoxels(probabilities_->outputs[target - 1].levels, stray.spans);
            spans.clear();
            for (const LabelPiece& piece : pieces) spans.insert(spans.end(), piece.spans.begin(), piece.spans.end());
            std::ranges::sort(spans);
        }
    }

    Predictor& predictor_;
    const Plan& plan_;
    const Grid& scan_;
    const ScanReader& read_;
    const Progress& progress_;
    Probabilities* probabilities_;
    Probabilities ofLastLook_;
    LabelScheme byClass_;
    LabelMap mask_;  ///< Of classes.
    Proposal proposal_;
};

}  // namespace

std::vector<Box> boxesAround(std::vector<Box> wanted, Size3 least, const Box& bounds) {
    std::vector<Box> apart;
    const auto enlarged = [&](const Box& box) { return enlargedWithin(box, least, bounds); };
    while (!wanted.empty()) {
        const Box box = wanted.back();
        const auto met = std::ranges::find_if(
            apart, [&](const Box& other) { return !enlarged(other).intersected(enlarged(box)).empty(); });
        if (met == apart.end()) {
            apart.push_back(box);
            wanted.pop_back();
        } else {
            wanted.back() = box.united(*met);
            apart.erase(met);
        }
    }
    std::ranges::transform(apart, apart.begin(), enlarged);
    return apart;
}

Proposal propose(Predictor& predictor, const Grid& scan, const ScanReader& read, const Progress& progress,
                 Probabilities* probabilities) {
    return Proposer(predictor, scan, read, progress, probabilities).run();
}

}  // namespace limn::learn
