#include "engine/learn/training/step/GradientBuckets.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace limn::learn {

GradientBuckets::GradientBuckets(const Graph& graph, ProcessGroup& group, float* gradient)
    : group_(group), gradient_(gradient) {
    // Enough buckets to overlap with the pass, each large enough to be worth a message.
    const std::int64_t wanted = std::clamp<std::int64_t>(graph.parameterCount / 8, 1 << 14, 6 << 20);
    std::int64_t end = graph.hiddenCount;
    for (const Layer& layer : graph.layers | std::views::reverse)
        if (layer.hidden() && (end - layer.weightAt >= wanted || layer.weightAt == 0))
            buckets_.push_back({layer.weightAt, std::exchange(end, layer.weightAt)});
    buckets_.push_back({graph.hiddenCount, graph.parameterCount});
}

void GradientBuckets::finished(std::int64_t first, std::int64_t count) {
    for (Bucket& bucket : buckets_)
        if (first >= bucket.begin && first < bucket.end) bucket.filled += count;
    for (; started_ < buckets_.size(); ++started_) {
        Bucket& next = buckets_[started_];
        if (next.filled < next.end - next.begin) break;
        group_.startSum(gradient_ + next.begin, std::exchange(next.filled, 0));
    }
}

void GradientBuckets::wait() {
    group_.finishSums();
    started_ = 0;
}

}  // namespace limn::learn
