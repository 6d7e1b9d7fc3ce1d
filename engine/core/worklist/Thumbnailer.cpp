#include "engine/core/worklist/Thumbnailer.h"

namespace limn {

void Thumbnailer::handle(const RequestThumbnails& command) {
    std::deque<Job> missing;
    for (const std::string& caseId : command.caseIds) {
        if (!worklist_.has(caseId)) continue;  // The rows may be those of a list that has been replaced meanwhile.
        if (std::optional<Thumbnail> kept = study_.keptThumbnail(caseId))
            publish_(ThumbnailReady{caseId, std::move(*kept)});
        else if (caseId != making_)
            missing.push_back({caseId, study_.thumbnailJob(caseId)});
    }
    waiting_ = std::move(missing);
    startNext();
}

void Thumbnailer::startNext() {
    if (made_.valid() || waiting_.empty()) return;
    making_ = waiting_.front().caseId;
    made_ = jobs_.run(std::move(waiting_.front().make), [this] { finish(); });
    waiting_.pop_front();
}

void Thumbnailer::finish() {
    ThumbnailReady ready{std::exchange(making_, {}), {}};
    try {
        ready.picture = made_.get();
    } catch (const std::exception& error) {
        worklist_.setFailure(ready.caseId, error.what());
    }
    publish_(std::move(ready));
    startNext();
}

}  // namespace limn
