#pragma once

#include <future>
#include <stop_token>

#include "engine/core/engine/CaseEditor.h"
#include "engine/core/worklist/BackgroundJobs.h"

namespace limn {

/// Finds and changes where the open case's fused image lies.
class Aligner {
public:
    Aligner(const Services& services, CaseEditor& editor, Publish publish, Defer defer);
    ~Aligner() { stop_.request_stop(); }
    Aligner(const Aligner&) = delete;
    Aligner& operator=(const Aligner&) = delete;

    /// Cancels a registration whose images are no longer shown.
    void update();

    void handle(const RegisterFused& command);
    void handle(const CancelRegistration& /*command*/) { stop_.request_stop(); }
    void handle(const AlignFused& command);

private:
    void finish(Alignment kind);

    const Services& services_;
    CaseEditor& editor_;
    Publish publish_;
    Defer defer_;
    std::stop_source stop_;
    std::weak_ptr<const Image> shown_;  ///< The fused image as it was placed when the registration began.
    std::future<Registration> result_;
    BackgroundThread thread_{5};
    BackgroundJobs jobs_{thread_, defer_};
};

}  // namespace limn
