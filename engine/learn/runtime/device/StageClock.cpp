#include "engine/learn/runtime/device/StageClock.h"

#include <algorithm>
#include <utility>

namespace limn::learn {
namespace {

void addWork(EpochReport& epoch, const Work& work) {
    const auto same = std::ranges::find(epoch.work, work.name, &Work::name);
    if (same == epoch.work.end())
        epoch.work.push_back(work);
    else
        same->seconds += work.seconds;
}

}  // namespace

StageClock::StageClock(Device device, Watchers watchers) : device_(std::move(device)), watchers_(std::move(watchers)) {
    enter(Stage::Wait);
}

void StageClock::enter(Stage stage, std::string_view work, const std::string& caseId) {
    marks_.push_back({stage, work, Moment(device_)});
    if (watchers_.entered) watchers_.entered(stage, work, caseId);
}

void StageClock::discountPause() {
    marks_.back().stage.reset();
    enter(Stage::Wait);
}

void StageClock::noteRead(int thread, Clock::time_point began, Clock::time_point ended) {
    reads_.push_back(
        {Work::readingBoxes, Stage::Wait, thread + 1, sinceStart(began), sinceStart(ended) - sinceStart(began)});
}

void StageClock::report(EpochReport& epoch) {
    enter(Stage::Wait);
    std::vector<TraceSpan> spans = std::exchange(reads_, {});
    for (const TraceSpan& read : spans)
        addWork(epoch, {std::string(read.name), read.stage, "loader threads", read.seconds});

    double at = sinceStart(marks_.front().onHost);
    epoch.seconds = sinceStart(marks_.back().onHost) - at;
    for (std::size_t next = 1; next < marks_.size(); ++next) {
        const Mark &mark = marks_[next - 1], &end = marks_[next];
        const double seconds = end.onDevice.secondsSince(mark.onDevice), began = std::exchange(at, at + seconds);
        if (!mark.stage) {
            epoch.seconds -= seconds;
            continue;
        }
        const auto stage = static_cast<std::size_t>(*mark.stage);
        epoch.stageSeconds[stage] += seconds;
        spans.push_back({mark.work.empty() ? stageNames[stage] : mark.work, *mark.stage, 0, began, seconds});
        if (mark.work.empty()) continue;
        // The host does this work while a GPU may still be busy, so it can take longer than the wait for it.
        const bool onHost = mark.stage == Stage::Wait;
        addWork(epoch, {std::string(mark.work), *mark.stage, device_.isCuda() && !onHost ? "GPU" : "CPU",
                        onHost ? sinceStart(end.onHost) - sinceStart(mark.onHost) : seconds});
    }
    std::ranges::stable_sort(epoch.work, {}, &Work::stage);
    marks_.erase(marks_.begin(), marks_.end() - 1);
    if (watchers_.trace) watchers_.trace(spans);
}

double StageClock::sinceStart(Clock::time_point time) const {
    return std::chrono::duration<double>(time - start_).count();
}

}  // namespace limn::learn
