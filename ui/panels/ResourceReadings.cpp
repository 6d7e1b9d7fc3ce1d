#include "ui/panels/ResourceReadings.h"

#include <algorithm>
#include <utility>

#include "ui/widgets/Controls.h"
#include "ui/widgets/Table.h"

namespace limn::ui {
namespace {

using Bytes = std::optional<std::uint64_t>;
using Figure = std::optional<double>;

constexpr const char* unread = "–";
constexpr QColor memoryColour(0xa5, 0x8a, 0xf0);

QString sizeText(Bytes bytes) {
    if (!bytes) return unread;
    const double megabytes = static_cast<double>(*bytes) / (1 << 20);
    return megabytes < 1000 ? QString("%1 MB").arg(std::lround(megabytes))
                            : QString("%1 GB").arg(megabytes / 1024, 0, 'f', 1);
}

QString shareText(Figure share) { return share ? percent(*share) : unread; }

QString figureText(Figure value, const char* unit) {
    return value ? QString::number(std::lround(*value)) + unit : unread;
}

Figure shareOf(Bytes part, Bytes whole) {
    return part && whole > 0U ? Figure(static_cast<double>(*part) / static_cast<double>(*whole)) : std::nullopt;
}

Bytes othersOf(Bytes used, Bytes own) { return used && own ? Bytes(*used - std::min(*used, *own)) : std::nullopt; }

bool isInUse(const GpuSample& gpu, const DeviceDescription& device) { return gpu.cudaIndex == device.cudaIndex; }

const GpuSample* gpuInUse(const ResourceSample& sample, const DeviceDescription& device) {
    const auto found = std::ranges::find_if(sample.gpus, [&](const GpuSample& gpu) { return isInUse(gpu, device); });
    return found != sample.gpus.end() ? &*found : nullptr;
}

QString gpuNote(const ResourceSample& sample, const DeviceDescription& device) {
    if (device.cudaIndex < 0)
        return "No GPU in use. " + toQt(sample.whyNoGpu.empty() ? device.reason : sample.whyNoGpu);
    const GpuSample* gpu = gpuInUse(sample, device);
    if (gpu != nullptr ? gpu->lost : std::ranges::any_of(sample.gpus, &GpuSample::lost))
        return "A GPU is lost: the driver cannot reach it.";
    if (gpu == nullptr)
        return sample.gpus.empty() ? "The GPU gives no readings. " + toQt(sample.whyNoGpu)
                                   : "The driver does not tell which GPU is in use.";
    QStringList parts;
    if (!gpu->throttling.value_or("").empty()) parts << "Throttled: " + toQt(*gpu->throttling);
    if (gpu->powerWatts) parts << figureText(gpu->powerWatts, " W");
    if (gpu->temperatureCelsius) parts << figureText(gpu->temperatureCelsius, " °C");
    return (parts << toQt(gpu->name)).join(" · ");
}

struct Reading {
    const char* name;
    QColor colour;
    Figure share;
    QString text = shareText(share);
};

std::vector<Reading> read(const ResourceSample& sample, const DeviceDescription& device, bool fromGpu) {
    std::vector<Reading> readings;
    if (fromGpu) {
        const GpuSample* found = gpuInUse(sample, device);
        const GpuSample gpu = found != nullptr && !found->lost ? *found : GpuSample{};
        readings = {{"GPU", theme::good, gpu.utilisation},
                    {"GPU memory", memoryColour, shareOf(gpu.memoryUsedBytes, gpu.memoryTotalBytes),
                     sizeText(gpu.memoryUsedBytes)}};
    }
    readings.push_back({"CPU", theme::accent, sample.ownCpu});
    readings.push_back({"Others' CPU", theme::warning, sample.othersCpu});
    if (!fromGpu) {
        const Bytes total = sample.memory ? Bytes(sample.memory->totalBytes) : std::nullopt;
        readings.push_back(
            {"Memory", memoryColour, shareOf(sample.ownMemoryBytes, total), sizeText(sample.ownMemoryBytes)});
    }
    return readings;
}

Table::Row rowOf(const GpuSample& gpu, bool inUse) {
    const Table::Cell name{(gpu.cudaIndex ? QString("cuda:%1  ").arg(*gpu.cudaIndex) : "") + toQt(gpu.name),
                           inUse ? theme::accent : theme::text};
    if (gpu.lost) return {name, {"lost", theme::bad}};
    const bool throttled = !gpu.throttling.value_or("").empty();
    return {
        name,
        {inUse ? "in use" : "", theme::accent},
        {shareText(gpu.utilisation)},
        {sizeText(gpu.memoryUsedBytes) + " of " + sizeText(gpu.memoryTotalBytes)},
        {sizeText(gpu.ownMemoryBytes)},
        {sizeText(othersOf(gpu.memoryUsedBytes, gpu.ownMemoryBytes))},
        {figureText(gpu.powerWatts, " W")},
        {figureText(gpu.temperatureCelsius, " °C")},
        throttled ? Table::Cell{toQt(*gpu.throttling), theme::warning} : Table::Cell{gpu.throttling ? "no" : unread}};
}

std::vector<Table::Row> machineRows(const ResourceSample& sample, const CacheUse& cache, bool onGpu) {
    std::vector<Table::Row> rows;
    const auto add = [&](const char* name, QColor colour, Figure share, const QString& text) {
        rows.push_back({{name}, {.colour = colour, .bar = share}, {share ? text : unread}});
    };
    const auto addCpu = [&](const char* name, QColor colour, Figure share) {
        add(name, colour, share,
            QString("%1 of %2").arg(share.value_or(0) * sample.cores, 0, 'f', 1).arg(countOf(sample.cores, "core")));
    };
    addCpu("CPU used by Limn", theme::accent, sample.ownCpu);
    addCpu("CPU used by others", theme::warning, sample.othersCpu);

    const Bytes total = sample.memory ? Bytes(sample.memory->totalBytes) : std::nullopt;
    const auto addMemory = [&](const char* name, Bytes bytes) {
        add(name, memoryColour, shareOf(bytes, total), sizeText(bytes) + " of " + sizeText(total));
    };
    addMemory("Memory used by Limn", sample.ownMemoryBytes);
    addMemory("Memory available", sample.memory ? Bytes(sample.memory->availableBytes) : std::nullopt);

    const auto addTier = [&](const char* name, const CacheUse::Share& tier) {
        add(name, theme::good, shareOf(tier.cases, cache.device.cases + cache.pinned.cases + cache.disk.cases),
            countOf(tier.cases, "case") + (tier.bytes > 0 ? ", " + sizeText(tier.bytes) : ""));
    };
    addTier(onGpu ? "Cached on the GPU" : "Cached in memory", cache.device);
    if (onGpu || cache.pinned.cases > 0) addTier("Cached in pinned memory", cache.pinned);
    addTier("Read from disk", cache.disk);
    add("Cache hit rate", theme::good, cache.hitRate, shareText(cache.hitRate));
    return rows;
}

}  // namespace

Chart resourceChart(std::span<const ResourceSample> samples, const DeviceDescription& device) {
    Chart chart{.title = "Resources",
                .firstX = -resourceSeconds,
                .lastX = 0,
                .firstXName = "2 min ago",
                .lastXName = "now",
                .unit = "%",
                .top = 100};
    if (samples.empty()) return chart;
    const bool fromGpu = gpuInUse(samples.back(), device) != nullptr;
    for (const Reading& now : read(samples.back(), device, fromGpu))
        chart.series.push_back({now.name + (" " + now.text), now.colour});
    double seconds = 1 - static_cast<double>(samples.size());
    for (const ResourceSample& sample : samples) {
        const std::vector<Reading> readings = read(sample, device, fromGpu);
        for (std::size_t n = 0; n < readings.size(); ++n)
            if (readings[n].share) chart.series[n].points.emplace_back(seconds, 100 * *readings[n].share);
        ++seconds;
    }
    chart.note = gpuNote(samples.back(), device);
    return chart;
}

ResourceDetails::ResourceDetails(DeviceDescription device)
    : device_(std::move(device)),
      noGpu_(makeWrappedLabel({}, "muted", "gpuNote")),
      gpus_(new Table("gpus", "GPUs",
                      {{"GPU"},
                       {"", 50},
                       {"Use", 48, Qt::AlignRight},
                       {"Memory", 132, Qt::AlignRight},
                       {"Limn's", 68, Qt::AlignRight},
                       {"Others'", 68, Qt::AlignRight},
                       {"Power", 56, Qt::AlignRight},
                       {"Temp.", 56, Qt::AlignRight},
                       {"Throttled", 130}})),
      machine_(new Table("machine", "This machine", {{"", 170}, {}, {"", 140, Qt::AlignRight}})) {
    machine_->setHeaderHidden(true);
    layColumn(this, {noGpu_, gpus_, machine_}, {}, 8);
    for (Table* table : {gpus_, machine_}) {
        table->setSizeAdjustPolicy(QAbstractScrollArea::AdjustToContents);
        table->setMaximumHeight(240);
    }
}

void ResourceDetails::setReadings(const ResourceSample& sample, const CacheUse& cache) {
    std::vector<Table::Row> rows;
    rows.reserve(sample.gpus.size());
    for (const GpuSample& gpu : sample.gpus) rows.push_back(rowOf(gpu, isInUse(gpu, device_)));
    gpus_->setRows(rows);
    gpus_->setVisible(!rows.empty());
    noGpu_->setText(gpuNote(sample, device_));
    noGpu_->setVisible(gpuInUse(sample, device_) == nullptr);
    machine_->setRows(machineRows(sample, cache, device_.cudaIndex >= 0));
    setFixedWidth(rows.empty() ? 460 : 840);
}

}  // namespace limn::ui
