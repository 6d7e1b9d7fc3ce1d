#pragma once

#include <span>

#include "engine/core/platform/Resources.h"
#include "engine/core/training/Training.h"
#include "ui/state/WindowOptions.h"
#include "ui/widgets/Plot.h"

class QLabel;

// What the machine is doing. Whatever could not be read shows as a dash.
namespace limn::ui {

class Table;

inline constexpr int resourceSeconds = 120;  ///< Shown, at one sample a second.

/// The GPU in use, or else the reason that there is none, with the CPU and main memory. Samples are oldest first.
[[nodiscard]] Chart resourceChart(std::span<const ResourceSample> samples, const DeviceDescription& device);

/// Every GPU, then the CPU, main memory and the trainer's cache.
class ResourceDetails : public QWidget {
public:
    explicit ResourceDetails(DeviceDescription device);

    void setReadings(const ResourceSample& sample, const CacheUse& cache);

private:
    DeviceDescription device_;
    QLabel* noGpu_;
    Table *gpus_, *machine_;
};

}  // namespace limn::ui
