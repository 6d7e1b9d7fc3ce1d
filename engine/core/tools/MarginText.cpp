#include "engine/core/tools/MarginText.h"

#include <cmath>
#include <format>

#include "engine/core/edit/Brush.h"
#include "engine/core/geometry/Orientation.h"

namespace limn {

std::string describeMargin(double mm, const Image& image) {
    const auto [x, y, z] = reachMm({std::abs(mm)}, Orientation(image.grid).uprightGrid());
    const auto shown = [](double reach) { return std::round(reach * 100) / 100; };
    return std::format("{0:g} {3} left–right, {1:g} {3} front–back, {2:g} {3} head–foot", shown(x), shown(y), shown(z),
                       image.hasSpacing ? "mm" : "voxels");
}

}  // namespace limn
