#include "engine/learn/Learn.h"

#include <mutex>
#include <utility>

#include "engine/learn/Families.h"
#include "engine/learn/grow/Grow.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/inference/Predictor.h"

namespace limn::learn {
namespace {

class Notices {
public:
    void add(const std::string& notice) {
        const std::scoped_lock lock(mutex_);
        // Each model finds the same fault for itself, and a new one is loaded with each version.
        const auto now = std::chrono::steady_clock::now();
        if (notice != last_ || now > lastTold_ + std::chrono::minutes(10)) {
            waiting_.push_back(last_ = notice);
            lastTold_ = now;
        }
    }
    std::vector<std::string> take() {
        const std::scoped_lock lock(mutex_);
        return std::exchange(waiting_, {});
    }

private:
    std::mutex mutex_;
    std::vector<std::string> waiting_;
    std::string last_;
    std::chrono::steady_clock::time_point lastTold_;
};

}  // namespace

std::unique_ptr<Segmenter> loadModel(const std::filesystem::path& file, const Device& device,
                                     const WindowSettings& windows, const Notify& notify) {
    std::unique_ptr<Segmenter> loaded;
    const auto load = [&] { loaded = makeSegmenter(readModel(file), {device, windows, notify}); };
    if (!fitsInMemory(load)) throw OutOfMemory(file, "there is not enough free memory to load this model.");
    return loaded;
}

std::function<double(const Image&)> loadUncertainty(const std::filesystem::path& file, const Device& device) {
    const Model model = readModel(file);
    if (model.info.classAgnostic()) return [](const Image& /*scan*/) { return 0.0; };
    return [predictor = std::make_shared<Predictor>(model.members.empty() ? model : model.members.front(), device)](
               const Image& scan) { return uncertaintyOf(*predictor, scan); };
}

void provideServices(const Device& device, Services& services) {
    const auto notices = std::make_shared<Notices>();
    const Notify notify = [notices](const std::string& notice) { notices->add(notice); };
    services.takeNotices = [notices] { return notices->take(); };
    services.loadModel = [device, notify](const std::filesystem::path& file) {
        return loadModel(file, device, {}, notify);
    };
    services.growFromSeeds = [fallback = std::make_shared<Fallback>(device, notify)](
                                 const Image& image, const auto& inside, const auto& outside) {
        Region grown;
        fallback->run([&](const Device& on) { grown = growFromSeeds(image, inside, outside, on); });
        return grown;
    };
}

}  // namespace limn::learn
