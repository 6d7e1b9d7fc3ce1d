#pragma once

#include <exception>
#include <functional>
#include <string>

#include "engine/learn/runtime/device/Device.h"

namespace limn::learn {

/// LibTorch's messages go on with advice for programmers and a stack trace.
[[nodiscard]] std::string firstLineOf(const std::exception& failure);

/// Is given a sentence for the user. It may be called from any thread.
using Notify = std::function<void(const std::string&)>;

/// Runs work on a device, and again on the CPU if the device is a GPU that is full or fails. A GPU that was only full
/// is tried again the next time. One thread at a time may use it.
class Fallback {
public:
    /// Without anyone to notify, it does not fall back, and failures are thrown.
    Fallback(Device device, Notify notify) : device_(std::move(device)), notify_(std::move(notify)) {}

    [[nodiscard]] bool isPossible() const { return device_.isCuda() && notify_; }
    /// `work` must leave nothing half done when it throws.
    void run(const std::function<void(const Device&)>& work);

private:
    /// What kept the GPU from doing it, or nothing.
    [[nodiscard]] std::string tryGpu(const std::function<void(const Device&)>& work);

    Device device_;
    Notify notify_;
    std::string trouble_;  ///< That of the last attempt, of which the user has been told.
    bool lost_ = false;
};

}  // namespace limn::learn
