#include "render/surface/MeshWorker.h"

#include <algorithm>
#include <utility>

namespace limn::render {
namespace {

// The labels share a budget, so that software rendering can still turn a hundred of them.
std::size_t cellsForEach(std::size_t labels) {
    return std::clamp<std::size_t>(1'000'000 / std::max<std::size_t>(labels, 1), 12'000, 200'000);
}

}  // namespace

MeshWorker::~MeshWorker() {
    const std::scoped_lock lock(mutex_);
    jobs_.clear();
}

void MeshWorker::request(const std::shared_ptr<const ShownCase>& shown, const std::vector<LabelValue>& labels) {
    const std::size_t maxCells = cellsForEach(shown->extents().values().size());
    const std::scoped_lock lock(mutex_);
    if (shown_.lock() != shown) jobs_.clear();
    shown_ = shown;
    for (const LabelValue label : labels) {
        std::erase_if(jobs_, [&](const Job& job) { return job.label == label; });
        jobs_.push_back({label, shown->extents().box(label), maxCells});
    }
    thread_.post([this] { buildWaiting(); });
}

void MeshWorker::buildWaiting() {
    std::unique_lock lock(mutex_);
    while (!jobs_.empty()) {
        const Job job = jobs_.front();
        jobs_.pop_front();
        const std::shared_ptr<const ShownCase> shown = shown_.lock();
        if (!shown) continue;
        lock.unlock();
        Mesh mesh = buildMesh(*shown, job.label, job.box, job.maxCells);
        lock.lock();
        deliver_({shown, job.label, std::move(mesh), jobs_.empty()});
    }
}

}  // namespace limn::render
