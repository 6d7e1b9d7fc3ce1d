#include "engine/core/tools/MarginText.h"

#include <cmath>
#include <format>

#include "engine/core/edit/Brush.h"
#include "engine/core/geometry/Orientation.h"

namespace limn {

std::string describeMargin(double mm, const Grid& grid) {
    const auto [x, y, z] = reachMm({std::abs(mm)}, Orientation(grid).uprightGrid());
    const auto shown = [](double reach) { return std::round(reach * 100) / 100; };
    return std::format("{:g} mm left–right, {:g} mm front–back, {:g} mm head–foot", shown(x), shown(y), shown(z));
}

}  // namespace limn
