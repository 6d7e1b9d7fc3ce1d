#pragma once

#include <deque>
#include <future>
#include <string>
#include <utility>

#include "engine/core/worklist/BackgroundJobs.h"
#include "engine/core/worklist/Worklist.h"

namespace limn {

/// Publishes the thumbnails that the client asks for. It makes the missing ones one at a time, with spare CPU time.
class Thumbnailer {
public:
    Thumbnailer(const Study& study, Worklist& worklist, Publish publish, BackgroundJobs jobs)
        : study_(study), worklist_(worklist), publish_(std::move(publish)), jobs_(std::move(jobs)) {}

    void handle(const RequestThumbnails& command);

private:
    struct Job {
        std::string caseId;
        std::function<Thumbnail()> make;
    };

    void startNext();
    void finish();

    const Study& study_;
    Worklist& worklist_;
    Publish publish_;
    BackgroundJobs jobs_;
    std::deque<Job> waiting_;
    std::string making_;
    std::future<Thumbnail> made_;
};

}  // namespace limn
