#pragma once

#include <atomic>

#include "ui/FileFlow.h"
#include "ui/state/TaskQueue.h"

namespace limn::ui {

/// Carries out Action::OpenDemo: makes the study in the background, opens it, and starts learning and the guide.
class DemoOpener {
public:
    DemoOpener(Workbench& bench, FileFlow& files, MakeDemo make);
    ~DemoOpener() { closing_ = true; }

private:
    void start();
    void open(const std::filesystem::path& study);

    Workbench& bench_;
    FileFlow& files_;
    MakeDemo make_;
    std::atomic<bool> closing_ = false;
    TaskQueue tasks_;
};

}  // namespace limn::ui
