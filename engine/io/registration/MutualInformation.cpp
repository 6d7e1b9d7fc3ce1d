#include "engine/io/registration/MutualInformation.h"

#include <itkAffineTransform.h>
#include <itkDisplacementFieldTransform.h>
#include <itkMattesMutualInformationImageToImageMetricv4.h>

#include <algorithm>
#include <cmath>

#include "engine/core/Error.h"
#include "engine/core/registration/Trilinear.h"
#include "engine/io/Itk.h"
#include "engine/io/file/Parallel.h"

namespace limn::io::registration {
namespace {

using ItkImage = itk::Image<float, 3>;
using Mattes = itk::MattesMutualInformationImageToImageMetricv4<ItkImage, ItkImage>;

template <class Object>
itk::SmartPointer<Object> made(const Image& image) {
    itk::SmartPointer<Object> object = new Object(image);
    object->UnRegister();
    return object;
}

/// Linear, and takes what was not measured to lie outside. ITK's masks would do that at twice the cost.
class Interpolator : public itk::LinearInterpolateImageFunction<ItkImage> {
public:
    explicit Interpolator(const Image& image) : image_(image), toIndex_(Affine::placing(image.grid).inverse()) {}

    using itk::LinearInterpolateImageFunction<ItkImage>::IsInsideBuffer;
    bool IsInsideBuffer(const PointType& point) const override { return !std::isnan(Evaluate(point)); }
    OutputType Evaluate(const PointType& point) const override {
        const Trilinear place(image_.grid.size, toIndex_({point[0], point[1], point[2]}));
        return place.inside() ? place.of(image_.voxels.data()) : NAN;
    }

private:
    const Image& image_;
    Affine toIndex_;
};

/// The exact slope of that interpolation. ITK's own takes six more interpolations, or a filtered copy.
class ImageSlope : public Mattes::MovingImageGradientCalculatorType {
public:
    explicit ImageSlope(const Image& image) : image_(image), toIndex_(Affine::placing(image.grid).inverse()) {}

    OutputType Evaluate(const PointType& point) const override { return at(toIndex_({point[0], point[1], point[2]})); }
    OutputType EvaluateAtIndex(const IndexType& index) const override { return EvaluateAtContinuousIndex(index); }
    OutputType EvaluateAtContinuousIndex(const ContinuousIndexType& index) const override {
        return at({index[0], index[1], index[2]});
    }

private:
    OutputType at(const Affine::Vector& index) const {
        const auto [i, j, k] = Trilinear(image_.grid.size, index).slopeOf(image_.voxels.data());
        OutputType perMm;
        for (int n = 0; n < 3; ++n)
            perMm[n] = i * toIndex_.rows[n] + j * toIndex_.rows[4 + n] + k * toIndex_.rows[8 + n];
        return perMm;
    }

    const Image& image_;
    Affine toIndex_;
};

void placeOn(const Grid& grid, itk::ImageBase<3>& image) {
    itk::Size<3> size{};
    std::ranges::copy(grid.size, size.begin());
    ItkImage::DirectionType direction;
    direction.GetVnlMatrix().copy_in(grid.direction.data());
    image.SetRegions(size);
    image.SetSpacing(grid.spacingMm.data());
    image.SetOrigin(std::array{grid.origin.x, grid.origin.y, grid.origin.z}.data());
    image.SetDirection(direction);
}

/// The metric reads only the grid and the range of values from this.
ItkImage::Pointer copyOf(const Image& image) {
    auto copy = ItkImage::New();
    placeOn(image.grid, *copy);
    copy->Allocate();
    std::ranges::replace_copy_if(image.voxels, copy->GetBufferPointer(), [](float v) { return std::isnan(v); }, 0.0F);
    return copy;
}

/// The metric would search the whole moving image for its range, and reads nothing else from it.
ItkImage::Pointer standInForMoving() { return copyOf({.grid = {{2, 1, 1}}, .voxels = {-0.001F, 1.001F}}); }

Mattes::Pointer mattesOf(const ItkImage* fixedCopy, const Image& fixed, const Image& moving, int bins) {
    auto metric = Mattes::New();
    metric->SetMaximumNumberOfWorkUnits(1);
    metric->SetNumberOfHistogramBins(bins);
    metric->SetFixedImage(fixedCopy);
    metric->SetMovingImage(standInForMoving());
    metric->SetFixedInterpolator(made<Interpolator>(fixed));
    metric->SetMovingInterpolator(made<Interpolator>(moving));
    metric->SetUseFixedImageGradientFilter(false);
    metric->SetUseMovingImageGradientFilter(false);
    metric->SetMovingImageGradientCalculator(made<ImageSlope>(moving));
    return metric;
}

using Points = std::vector<ItkImage::PointType>;

/// The measured points of each block. They come from the additive sequence of the root of x^4 = x + 1, which fills a
/// box evenly and keeps step with no grid.
std::vector<Points> spreadOver(const Image& image, const Sampling& sampling) {
    constexpr double root = 1.2207440846057596;
    constexpr Affine::Vector step{1 / root, 1 / (root * root), 1 / (root * root * root)};
    constexpr int mostTriesEach = 20;
    const Affine place = Affine::placing(image.grid);
    const Box blocks{{}, {sampling.blocks, sampling.blocks, sampling.blocks}};
    std::vector<Points> points(blocks.voxelCount());
    for (int n = 0, found = 0; found < sampling.samples && n < sampling.samples * mostTriesEach; ++n) {
        Affine::Vector at{};
        VoxelIndex block;
        for (int axis = 0; axis < 3; ++axis) {
            const double turns = 0.5 + n * step[axis], share = turns - std::floor(turns);
            at[axis] = share * (image.grid.size[axis] - 1);
            block[axis] = static_cast<int>(share * sampling.blocks);
        }
        if (std::isnan(Trilinear(image.grid.size, at).of(image.voxels.data()))) continue;
        points[blocks.offsetOf(block)].emplace_back(place(at));
        ++found;
    }
    return points;
}

template <class Work>
void withItk(const Work& work) {
    setUpItk();
    try {
        work();
    } catch (const itk::ExceptionObject& failure) {
        throw Error(std::string("The scans cannot be compared. ") + failure.GetDescription());
    }
}

}  // namespace

struct SampledInformation::Parts {
    struct Block {
        Points points;
        Mattes::Pointer metric;
    };
    std::vector<Block> blocks;
    std::size_t samples = 0;
    itk::AffineTransform<double, 3>::Pointer transform = itk::AffineTransform<double, 3>::New();

    /// A few points share much information by chance. With none, ITK would print a warning and throw.
    [[nodiscard]] bool overlaps(const Block& block) const {
        std::size_t missing = block.points.size() / 10 + 1;
        return std::ranges::any_of(block.points, [&](const auto& point) {
            return block.metric->GetMovingInterpolator()->IsInsideBuffer(transform->TransformPoint(point)) &&
                   --missing == 0;
        });
    }
};

SampledInformation::SampledInformation(const Image& fixed, const Image& moving, const Sampling& sampling) {
    withItk([&] {
        parts_ = std::make_unique<Parts>();
        const ItkImage::Pointer copy = copyOf(fixed);
        const auto valueAt = [&](const auto& point) {
            return copy->GetPixel(copy->TransformPhysicalPointToIndex(point));
        };
        for (Points& points : spreadOver(fixed, sampling)) {
            // A block of one value says nothing, and its bins would have no width.
            if (std::ranges::adjacent_find(points, std::not_equal_to(), valueAt) == points.end()) continue;
            auto set = Mattes::FixedSampledPointSetType::New();
            for (std::size_t n = 0; n < points.size(); ++n) set->SetPoint(n, points[n]);
            const Mattes::Pointer metric = mattesOf(copy, fixed, moving, sampling.bins);
            metric->SetFixedSampledPointSet(set);
            metric->SetUseSampledPointSet(true);
            metric->SetMovingTransform(parts_->transform);
            metric->Initialize();
            parts_->samples += points.size();
            parts_->blocks.push_back({std::move(points), metric});
        }
    });
}

SampledInformation::~SampledInformation() = default;

Match SampledInformation::at(const Affine& affine, bool withSlope, std::size_t threads) {
    // ITK lists the linear part, and then the shift.
    constexpr std::array order{0, 1, 2, 4, 5, 6, 8, 9, 10, 3, 7, 11};
    Mattes::ParametersType parameters(order.size());
    for (std::size_t n = 0; n < order.size(); ++n) parameters[n] = affine.rows[order[n]];
    parts_->transform->SetParameters(parameters);

    std::vector<Match> matches(parts_->blocks.size());
    const auto measure = [&](std::size_t index) {
        const Parts::Block& block = parts_->blocks[index];
        if (!parts_->overlaps(block)) return;
        // Its value is the information's negative, but its derivative points to more information.
        double value = 0;
        Mattes::DerivativeType slope;
        if (withSlope)
            block.metric->GetValueAndDerivative(value, slope);
        else
            value = block.metric->GetValue();
        const auto inside = static_cast<double>(block.metric->GetNumberOfValidPoints());
        matches[index] = {-value, inside / static_cast<double>(parts_->samples)};
        for (std::size_t n = 0; n < slope.size(); ++n) matches[index].slope[order[n]] = slope[n];
    };
    withItk([&] { inParallel(matches.size(), measure, threads); });

    Match match;
    for (const Match& part : matches) {
        match.overlap += part.overlap;
        match.information += part.overlap * part.information;
        for (std::size_t n = 0; n < order.size(); ++n) match.slope[n] += part.overlap * part.slope[n];
    }
    if (match.overlap == 0) return match;
    match.information /= match.overlap;
    for (double& slope : match.slope) slope /= match.overlap;
    return match;
}

struct DenseInformation::Parts {
    using Transform = itk::DisplacementFieldTransform<double, 3>;

    Mattes::Pointer metric;
    Transform::DisplacementFieldType::Pointer field = Transform::DisplacementFieldType::New();
    Mattes::DerivativeType slope{};
};

DenseInformation::DenseInformation(const Image& fixed, const Image& moving, int bins) {
    withItk([&] {
        parts_ = std::make_unique<Parts>(mattesOf(copyOf(fixed), fixed, moving, bins));
        placeOn(fixed.grid, *parts_->field);
        parts_->field->Allocate(true);
        auto transform = Parts::Transform::New();
        transform->SetDisplacementField(parts_->field);
        parts_->metric->SetMovingTransform(transform);
        parts_->metric->Initialize();
    });
}

DenseInformation::~DenseInformation() = default;

std::vector<float> DenseInformation::slopeAt(const Affine& affine, const DisplacementField& field) {
    const Affine place = Affine::placing(field.grid);
    const std::size_t count = field.grid.voxelCount();
    forEachVoxel(field.grid.bounds(), [&](VoxelIndex node) {
        const std::size_t n = field.grid.offsetOf(node);
        const Affine::Vector from = place(positionOf(node)), to = affine(from);
        for (int axis = 0; axis < 3; ++axis)
            parts_->field->GetBufferPointer()[n][axis] = to[axis] - from[axis] + field.mm[axis * count + n];
    });
    double value = 0;
    withItk([&] { parts_->metric->GetValueAndDerivative(value, parts_->slope); });
    std::vector<float> slope(3 * count);
    for (std::size_t n = 0; n < slope.size(); ++n) slope[n % 3 * count + n / 3] = static_cast<float>(parts_->slope[n]);
    return slope;
}

}  // namespace limn::io::registration
