#pragma once

#include <deque>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "engine/core/messages/Events.h"
#include "engine/core/platform/BackgroundThread.h"
#include "engine/core/study/Study.h"

namespace limn {

/// Publishes the thumbnails that the client asks for. It makes the missing ones one at a time, with spare CPU time.
class Thumbnailer {
public:
    using Failed = std::function<void(const std::string& caseId, const std::string& why)>;
    Thumbnailer(Publish publish, Defer defer, Failed failed);

    /// In place of those that were asked for before. Throws Error if the study has no such case.
    void request(const Study& study, const std::vector<std::string>& caseIds);
    /// As when another study opens.
    void forget();

private:
    struct Wish {
        std::string caseId;
        std::function<Thumbnail()> make;
    };

    void startNext();
    void finish();

    Publish publish_;
    Defer defer_;
    Failed failed_;
    std::deque<Wish> waiting_;
    std::string making_;  ///< Empty if nobody wants it any more.
    std::future<Thumbnail> made_;
    BackgroundThread thread_{19};
};

}  // namespace limn
