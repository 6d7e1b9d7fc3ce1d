#pragma once

#include <vector>

#include "engine/learn/runtime/network/Graph.h"
#include "engine/learn/runtime/ranks/ProcessGroup.h"

namespace limn::learn {

/// Adds the ranks' gradients up, a stretch of the flat array at a time, as the backward pass completes each.
class GradientBuckets {
public:
    /// The group and the gradient must outlive the buckets.
    GradientBuckets(const Graph& graph, ProcessGroup& group, float* gradient);

    /// One parameter's part of the array.
    void finished(std::int64_t first, std::int64_t count);
    /// After the pass.
    void wait();

private:
    struct Bucket {
        std::int64_t begin, end, filled = 0;
    };

    ProcessGroup& group_;
    float* gradient_;
    std::vector<Bucket> buckets_;  ///< In the order in which every rank starts them.
    std::size_t started_ = 0;
};

}  // namespace limn::learn
