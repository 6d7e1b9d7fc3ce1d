#pragma once

#include <memory>

#include "app/cli/CommandSpec.h"
#include "engine/core/training/Training.h"
#include "engine/learn/Learn.h"

namespace limn::app {

/// A training's place on a machine that other runs and other programs also use.
class ResourceShare {
public:
    /// A repeatable run keeps its number of threads, on which its weights depend. Throws as `chooseDevice` does.
    ResourceShare(const ComputeOptions& options, bool repeatable);
    ~ResourceShare();

    [[nodiscard]] const learn::Device& device() const;
    /// Between steps: gives up cores to a run that has started, or takes back those of one that has ended.
    void adjust();
    /// While a run is paused, the others may have its cores.
    void setPaused(bool paused);
    /// After each epoch: adds who used the CPU since the last one, and the verdict. The run's ranks on this machine
    /// count as one.
    void explain(EpochReport& report, int ranks = 1);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace limn::app
