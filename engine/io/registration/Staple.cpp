#include "engine/io/registration/Staple.h"

#include <itkSTAPLEImageFilter.h>

#include <algorithm>

#include "engine/io/Itk.h"

namespace limn::io {

Spans staple(const std::vector<Spans>& outlines, const Grid& grid) {
    if (outlines.empty()) return {};
    // This also keeps from the filter what it would divide by zero: no voxel inside, or none outside.
    if (std::ranges::all_of(outlines, [&](const Spans& outline) { return outline == outlines.front(); }))
        return outlines.front();

    Box box;
    for (const Spans& outline : outlines) box = box.united(boxOf(outline, grid));
    box = box.grown({1, 1, 1});

    setUpItk();
    // A voxel's place means nothing to STAPLE, so each outline is one long row.
    using Row = itk::Image<std::uint8_t, 1>;
    const auto filter = itk::STAPLEImageFilter<Row, itk::Image<double, 1>>::New();
    std::vector<Region> regions;
    regions.reserve(outlines.size());
    for (const Spans& outline : outlines) {
        Region& region = regions.emplace_back(regionOf(outline, grid, box));
        const auto row = Row::New();
        row->SetRegions(Row::SizeType{box.voxelCount()});
        row->GetPixelContainer()->SetImportPointer(region.inside.data(), region.inside.size());
        filter->PushBackInput(row);
    }
    constexpr unsigned mostIterations = 200;
    filter->SetMaximumIterations(mostIterations);
    filter->Update();

    Region merged(box);
    const double* probabilities = filter->GetOutput()->GetBufferPointer();
    std::transform(probabilities, probabilities + box.voxelCount(), merged.inside.begin(),
                   [](double probability) { return probability > 0.5; });
    return spansOf(merged, grid, box);
}

}  // namespace limn::io
