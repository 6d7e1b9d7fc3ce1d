#pragma once

#include <limits>

namespace limn {

/// Tells when a rising score has stopped rising.
class Plateau {
public:
    Plateau() = default;  ///< Is never reached.
    /// `patience` scores in a row must fail to beat the best by `gain`, and at least half as many as led up to it.
    Plateau(int patience, double gain) : patience_(patience), gain_(gain) {}

    void add(double score) {
        ++count_;
        if (score <= best_ + gain_) return;
        best_ = score;
        bestAt_ = count_;
    }
    [[nodiscard]] bool reached() const { return count_ - bestAt_ >= patience_ && 2 * (count_ - bestAt_) >= bestAt_; }
    void reset() { *this = {patience_, gain_}; }

private:
    int patience_ = std::numeric_limits<int>::max();
    double gain_ = 0;
    double best_ = -std::numeric_limits<double>::infinity();
    int count_ = 0, bestAt_ = 0;
};

}  // namespace limn
