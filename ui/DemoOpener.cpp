#include "ui/DemoOpener.h"

#include <utility>

#include "engine/core/Error.h"

namespace limn::ui {

DemoOpener::DemoOpener(Workbench& bench, FileFlow& files, MakeDemo make)
    : bench_(bench), files_(files), make_(std::move(make)) {
    bench.on(Action::OpenDemo, [this] { start(); });
}

void DemoOpener::start() {
    if (bench_.demoProgress()) return;
    bench_.demoProgress.set(0);
    if (bench_.session.shown()) bench_.session.noticed("The demo opens as soon as its scans are made.");
    const Progress progress = [this](double share) {
        if (closing_) throw Error("The window has closed.");
        tasks_.post([this, share] { bench_.demoProgress.set(share); });
    };
    tasks_.run([this, progress] { return TaskQueue::Result([this, study = make_(progress)] { open(study); }); },
               [this](const QString& cause) {
                   bench_.demoProgress.set({});
                   bench_.session.failed(cause.toStdString());
               });
}

void DemoOpener::open(const std::filesystem::path& study) {
    files_.open(study, [this] {
        if (!bench_.preferences.guideSeen()) bench_.guide.start();
        bench_.session.send(SetLearning{true});
    });
    bench_.demoProgress.set({});
}

}  // namespace limn::ui
