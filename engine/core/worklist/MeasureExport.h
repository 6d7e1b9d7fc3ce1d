#pragma once

#include <atomic>

#include "engine/core/measure/MeasureTable.h"
#include "engine/core/messages/Events.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/platform/BackgroundThread.h"

namespace limn {

/// Writes tables of measures in the background, one after another, and publishes how far it is.
class MeasureExport {
public:
    MeasureExport(Publish publish, Defer defer) : publish_(std::move(publish)), defer_(std::move(defer)) {}
    /// A table that is not finished is not written.
    ~MeasureExport() { cancelled_ = true; }
    MeasureExport(const MeasureExport&) = delete;
    MeasureExport& operator=(const MeasureExport&) = delete;

    /// `folder` is the study's.
    void start(const ExportMeasures& command, SubmittedWork work, const std::filesystem::path& folder);

private:
    void write(const SubmittedWork& work, const ExportMeasures& command, Output output) const;
    void pass(Event event) const;

    Publish publish_;
    Defer defer_;
    std::atomic<bool> cancelled_ = false;
    BackgroundThread thread_{10};
};

}  // namespace limn
