#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "engine/core/platform/BackgroundThread.h"
#include "render/surface/Mesh.h"

namespace limn::render {

/// Builds meshes on its own thread. A request replaces a waiting one for the same label, and any for another case.
class MeshWorker {
public:
    struct Result {
        std::weak_ptr<const ShownCase> shown;
        LabelValue label = 0;
        Mesh mesh;
        bool last = false;  ///< No other request was waiting.
    };

    /// `deliver` is called on the worker's thread.
    explicit MeshWorker(std::function<void(Result)> deliver) : deliver_(std::move(deliver)) {}
    ~MeshWorker();

    /// Call it from the thread that owns the case.
    void request(const std::shared_ptr<const ShownCase>& shown, const std::vector<LabelValue>& labels);

private:
    struct Job {
        LabelValue label;
        Box box;
        std::size_t maxCells;
    };

    void buildWaiting();

    std::function<void(Result)> deliver_;
    std::mutex mutex_;
    std::weak_ptr<const ShownCase> shown_;
    std::deque<Job> jobs_;
    BackgroundThread thread_{8};  ///< Behind the slices, and ahead of the trainer.
};

}  // namespace limn::render
