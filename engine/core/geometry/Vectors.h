#pragma once

#include <array>
#include <cmath>

namespace limn {

using Vector3 = std::array<double, 3>;

[[nodiscard]] inline double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
[[nodiscard]] inline Vector3 cross(const Vector3& a, const Vector3& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
/// `a` plus `times` of `b`.
[[nodiscard]] inline Vector3 plus(const Vector3& a, const Vector3& b, double times = 1) {
    return {a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]};
}
[[nodiscard]] inline Vector3 unit(const Vector3& a) { return plus({}, a, 1 / std::sqrt(dot(a, a))); }

}  // namespace limn
