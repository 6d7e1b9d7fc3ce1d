#pragma once

#include <QObject>
#include <QThreadPool>
#include <exception>
#include <functional>
#include <utility>

#include "ui/theme/Text.h"

namespace limn::ui {

/// Does work in order, away from the window's thread. It waits for that work when it goes, so declare it last.
class TaskQueue {
public:
    /// What is left to do on the window's thread.
    using Result = std::function<void()>;

    TaskQueue() { pool_.setMaxThreadCount(1); }

    /// `failed` gets the message of what `work` throws.
    void run(std::function<Result()> work, std::function<void(const QString&)> failed) {
        pool_.start([this, task = std::move(work), report = std::move(failed)] {
            Result result;
            try {
                result = task();
            } catch (const std::exception& failure) {
                result = [report, message = toQt(failure.what())] { report(message); };
            }
            if (result) post(result);
        });
    }
    /// From any thread to the window's.
    void post(const Result& result) { QMetaObject::invokeMethod(&windowThread_, result, Qt::QueuedConnection); }

private:
    QObject windowThread_;
    QThreadPool pool_;
};

}  // namespace limn::ui
