#include "engine/learn/Serve.h"

#include <mutex>
#include <utility>

#include "engine/learn/runtime/device/Fallback.h"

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

void serveFrom(const Device& device, Services& services) {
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
