#include "render/surface/SceneWorker.h"

#include <utility>

#include "engine/core/platform/Process.h"
#include "render/Viewport.h"

namespace limn::render {

SceneWorker::SceneWorker(std::function<void(Picture)> deliver)
    : deliver_(std::move(deliver)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void SceneWorker::request(Request wanted) {
    const std::scoped_lock lock(mutex_);
    waiting_ = std::move(wanted);
    wake_.notify_one();
}

void SceneWorker::run(const std::stop_token& stop) {
    setThreadNiceness(8);  // Behind the slices and ahead of the trainer. A software renderer's threads inherit it.
    Viewport viewport;
    SurfaceScene scene(viewport.window());
    while (true) {
        std::unique_lock lock(mutex_);
        if (!wake_.wait(lock, stop, [this] { return waiting_.has_value(); }) || stop.stop_requested()) return;
        const Request next = *std::exchange(waiting_, std::nullopt);
        lock.unlock();

        scene.show(next.contents);
        Picture picture{next.number, next.width, next.height, next.contents.camera};
        picture.pixels.resize(static_cast<std::size_t>(next.width) * next.height);
        viewport.draw(next.width, next.height, picture.pixels);
        deliver_(std::move(picture));
    }
}

}  // namespace limn::render
