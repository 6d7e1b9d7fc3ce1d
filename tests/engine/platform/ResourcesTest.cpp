#include "engine/core/platform/Resources.h"

#include <sched.h>
#include <unistd.h>

#include <QScopeGuard>
#include <QTemporaryDir>
#include <QTest>
#include <format>
#include <fstream>
#include <map>
#include "tests/Suite.h"

namespace limn::resources_test {

using Files = std::map<std::string, std::string>;
constexpr std::uint64_t gib = 1ULL << 30;

/// A folder that stands for / with its proc and sys.
class Machine {
public:
    explicit Machine(const Files& files) { write(files); }

    [[nodiscard]] std::filesystem::path root() const { return folder_.path().toStdString(); }
    void write(const Files& files) const {
        for (const auto& [name, text] : files) {
            std::filesystem::create_directories((root() / name).parent_path());
            std::ofstream(root() / name) << text << '\n';
        }
    }

private:
    QTemporaryDir folder_;
};

std::string processStatus(int id, int parent, int ticks, int pages) {
    return std::format(
        "{} (a) 1 (b) S {} 1 1 0 -1 4194304 9 9 9 9 {} 0 0 0 20 0 1 0 500 123456 {} 18446744073709551615", id, parent,
        ticks, pages);
}

/// /proc/stat after that many ticks, in which each allowed core was used alike, and a core outside the mask fully.
std::string cpuLines(int ticks, int normal, int lowered) {
    std::string text = "cpu  1 1 1 1 1 1 1 1 0 0";
    for (const int cpu : allowedCpus())
        text += std::format("\ncpu{} {} {} 0 {} 0 0 0 0 0 0", cpu, normal, lowered, ticks - normal - lowered);
    return text + std::format("\ncpu{} {} 0 0 0 0 0 0 0 0 0", allowedCpus().back() + 1, ticks);
}

void setVariable(const char* name, const char* value) {
    if (value != nullptr)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

std::string standInDriver(const char* scene) {
    qputenv("STAND_IN_NVML", scene);
    return std::filesystem::canonical("/proc/self/exe").parent_path() / "stand-in-driver/libnvidia-ml.so.1";
}

class ResourcesTest : public QObject {
    Q_OBJECT

private slots:
    void coresFollowTheQuota_data() {
        QTest::addColumn<Files>("files");
        QTest::addColumn<int>("quota");
        const Files::value_type v2{"proc/self/cgroup", "0::/job/step"};
        const Files::value_type v1{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc"};
        constexpr int none = 1 << 20;

        QTest::newRow("v2") << Files{v2, {"sys/fs/cgroup/job/step/cpu.max", "100000 100000"}} << 1;
        QTest::newRow("v2, set on a parent") << Files{v2,
                                                      {"sys/fs/cgroup/job/cpu.max", "50000 100000"},
                                                      {"sys/fs/cgroup/job/step/cpu.max", "max 100000"}}
                                             << 1;
        QTest::newRow("v2, rounded up") << Files{v2, {"sys/fs/cgroup/cpu.max", "150000 100000"}} << 2;
        QTest::newRow("v2, no limit") << Files{v2, {"sys/fs/cgroup/job/step/cpu.max", "max 100000"}} << none;
        QTest::newRow("v2, another group's") << Files{v2, {"sys/fs/cgroup/other/cpu.max", "1000 100000"}} << none;
        QTest::newRow("v1, in a container that sees only its own group")
            << Files{v1,
                     {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}
            << 1;
        QTest::newRow("v1, no limit") << Files{v1,
                                               {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                                               {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}
                                      << none;
        QTest::newRow("no cgroups") << Files{} << none;
    }
    void coresFollowTheQuota() {
        QFETCH(Files, files);
        QFETCH(int, quota);
        cpu_set_t mask;
        QCOMPARE(sched_getaffinity(0, sizeof mask, &mask), 0);
        QCOMPARE(usableCores(Machine(files).root()), std::min(quota, CPU_COUNT(&mask)));
    }

    void coresFollowTheAffinityMask() {
        cpu_set_t before, one{};
        QCOMPARE(sched_getaffinity(0, sizeof before, &before), 0);
        const auto restore = qScopeGuard([&] { sched_setaffinity(0, sizeof before, &before); });
        CPU_SET(sched_getcpu(), &one);
        QCOMPARE(sched_setaffinity(0, sizeof one, &one), 0);
        QCOMPARE(usableCores(), 1);
    }

    void memoryFollowsTheLimit_data() {
        QTest::addColumn<Files>("files");
        QTest::addColumn<int>("totalGib");
        QTest::addColumn<int>("availableGib");
        const auto bytes = [](int gibibytes) { return std::to_string(gibibytes * gib); };
        const Files::value_type v2{"proc/self/cgroup", "0::/"}, v1{"proc/self/cgroup", "3:memory:/"};

        QTest::newRow("v2, no limit") << Files{v2, {"sys/fs/cgroup/memory.max", "max"}} << 64 << 40;
        QTest::newRow("v2, file cache can be had back")
            << Files{v2,
                     {"sys/fs/cgroup/memory.max", bytes(8)},
                     {"sys/fs/cgroup/memory.current", bytes(7)},
                     {"sys/fs/cgroup/memory.stat", "active_file 1\ninactive_file " + bytes(4)}}
            << 8 << 5;
        QTest::newRow("v2, over the limit")
            << Files{v2, {"sys/fs/cgroup/memory.max", bytes(8)}, {"sys/fs/cgroup/memory.current", bytes(9)}} << 8 << 0;
        QTest::newRow("v1, the machine has less free than the limit leaves")
            << Files{v1,
                     {"sys/fs/cgroup/memory/memory.limit_in_bytes", bytes(48)},
                     {"sys/fs/cgroup/memory/memory.usage_in_bytes", bytes(2)}}
            << 48 << 40;
        QTest::newRow("v1, no limit") << Files{v1,
                                               {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"}}
                                      << 64 << 40;
    }
    void memoryFollowsTheLimit() {
        QFETCH(Files, files);
        QFETCH(int, totalGib);
        QFETCH(int, availableGib);
        files["proc/meminfo"] = "MemTotal:       67108864 kB\nMemFree:  1024 kB\nMemAvailable:   41943040 kB";
        const MemoryBudget memory = usableMemory(Machine(files).root()).value();
        QCOMPARE(memory.totalBytes, totalGib * gib);
        QCOMPARE(memory.availableBytes, availableGib * gib);
    }

    void countsOurDescendantsAndNobodyElse() {
        const Machine machine({{"proc/stat", "cpu  100 0 100 700 100 0 0 0 0 0"},
                               {"proc/self/stat", processStatus(10, 1, 50, 100)},
                               {"proc/10/stat", processStatus(10, 1, 50, 100)},
                               {"proc/11/stat", processStatus(11, 10, 50, 20)},
                               {"proc/7/stat", processStatus(7, 11, 50, 3)},
                               {"proc/13/stat", processStatus(13, 1, 50, 5000)},
                               {"proc/14/stat", ""}});
        ResourceMonitor monitor("absent.so", machine.root());

        machine.write(
            {{"proc/stat", "cpu  130 0 120 840 110 0 0 0 0 0"}, {"proc/13/stat", processStatus(13, 1, 9999, 1)}});
        ResourceSample sample = sampleAfterATick(monitor);
        QCOMPARE(sample.machineCpu.value(), 0.25);
        QCOMPARE(sample.ownCpu.value(), 0.0);
        QCOMPARE(sample.ownMemoryBytes.value(), std::uint64_t{123} * sysconf(_SC_PAGESIZE));

        machine.write({{"proc/7/stat", processStatus(7, 11, 999999999, 3)}});
        sample = sampleAfterATick(monitor);
        QCOMPARE(sample.ownCpu.value(), 1.0);
        QVERIFY(!sample.machineCpu);  // Its counters have not moved.
    }

    void tellsOthersUseOfOurCoresFromOurOwn() {
        const auto cpus = static_cast<double>(allowedCpus().size());
        const Machine machine({{"proc/stat", cpuLines(100, 0, 0)}, {"proc/self/stat", processStatus(10, 1, 0, 1)}});
        CpuMeter meter(machine.root(), 5);
        ResourceMonitor monitor("absent.so", machine.root());

        machine.write({{"proc/stat", cpuLines(300, 150, 20)}});
        const CpuUse use = meter.take(5 + cpus).value();
        QCOMPARE(use.own, 0.5 * cpus);
        QCOMPARE(use.others, 0.35 * cpus);
        QCOMPARE(use.pressing, 0.25 * cpus);
        QCOMPARE(sampleAfterATick(monitor).othersCpu.value(), 0.85);
        QVERIFY(!meter.take(5 + cpus));  // No time has passed.
    }

    void underAQuotaOnlyThoseCountThatTakeFromIt() {
        if (allowedCpus().size() < 2) QSKIP("A quota needs two cores to be the tighter limit.");
        const Machine machine({{"proc/stat", cpuLines(100, 0, 0)},
                               {"proc/self/cgroup", "0::/"},
                               {"sys/fs/cgroup/cpu.max", "100000 100000"},
                               {"sys/fs/cgroup/cpu.stat", "usage_usec 0"}});
        CpuMeter meter(machine.root(), 0);
        machine.write({{"proc/stat", cpuLines(200, 50, 0)}, {"sys/fs/cgroup/cpu.stat", "usage_usec 500000"}});
        QCOMPARE(meter.take(0.5).value().others, 0.0);
        machine.write({{"proc/stat", cpuLines(300, 100, 0)}, {"sys/fs/cgroup/cpu.stat", "usage_usec 1500000"}});
        QCOMPARE(meter.take(0.75).value().others, 0.75);
    }

    void readsThisMachine() {
        ResourceMonitor monitor;
        const std::clock_t start = std::clock();
        while (std::clock() - start < CLOCKS_PER_SEC / 10) {
        }
        const ResourceSample sample = monitor.sample();
        QVERIFY(sample.ownCpu.value() > 0);
        QVERIFY(sample.ownMemoryBytes.value() > 1 << 20);
        QVERIFY(sample.ownMemoryBytes.value() < sample.memory.value().totalBytes);
        QCOMPARE(sample.gpus.empty(), !sample.whyNoGpu.empty());
    }

    void inventsNothingWithoutProc() {
        const Machine machine({});
        ResourceMonitor monitor("absent.so", machine.root());
        const ResourceSample sample = sampleAfterATick(monitor);
        QVERIFY(!sample.machineCpu && !sample.ownCpu && !sample.othersCpu && !sample.memory && !sample.ownMemoryBytes);
    }

    void readsEachGpu() {
        const ResourceSample sample = ResourceMonitor(standInDriver("healthy")).sample();
        QCOMPARE(sample.whyNoGpu, "");
        QCOMPARE(sample.gpus.size(), 2U);
        const GpuSample& gpu = sample.gpus[0];
        QCOMPARE(gpu.name, "First card");
        QCOMPARE(gpu.utilisation.value(), 0.73);
        QCOMPARE(gpu.memoryUsedBytes.value(), 5 * gib);
        QCOMPARE(gpu.memoryTotalBytes.value(), 80 * gib);
        QCOMPARE(gpu.powerWatts.value(), 215.5);
        QCOMPARE(gpu.temperatureCelsius.value(), 61.0);
        QCOMPARE(gpu.uuid, "GPU-aa11");
        QCOMPARE(sample.gpus[1].utilisation.value(), 0.0);
        QCOMPARE(Nvml(standInDriver("healthy")).driverVersion().value(), "580.65.06");
    }

    void leavesUnsupportedFieldsEmpty() {
        const GpuSample gpu = Nvml(standInDriver("unsupported")).sample({{10}, true}).at(0);
        QVERIFY(!gpu.utilisation && !gpu.powerWatts && !gpu.throttling && !gpu.ownMemoryBytes && !gpu.lost);
        QCOMPARE(gpu.memoryUsedBytes.value(), 5 * gib);
    }

    void namesALostGpuAndKeepsNoneOfItsNumbers() {
        const Nvml nvml(standInDriver("healthy"));
        QVERIFY(!nvml.sample().at(0).lost);
        standInDriver("lost");
        const std::vector<GpuSample> gpus = nvml.sample({{10}, true});
        const GpuSample& gpu = gpus.at(0);
        QVERIFY(gpu.lost);
        QCOMPARE(gpu.name, "First card");
        QVERIFY(!gpu.utilisation && !gpu.memoryUsedBytes && !gpu.memoryTotalBytes && !gpu.powerWatts);
        QVERIFY(!gpu.temperatureCelsius && !gpu.throttling && !gpu.ownMemoryBytes);
        QCOMPARE(gpu.uuid, "GPU-aa11");
        QCOMPARE(gpus.at(1).powerWatts.value(), 9.0);
    }

    void sumsTheGpuMemoryOfOurFamily() {
        const Machine machine({{"proc/self/stat", processStatus(10, 1, 0, 1)},
                               {"proc/7/stat", processStatus(7, 10, 0, 1)},
                               {"proc/13/stat", processStatus(13, 1, 0, 1)}});
        const auto own = [&](const char* scene, int card) {
            return ResourceMonitor(standInDriver(scene), machine.root()).sample().gpus.at(card).ownMemoryBytes;
        };
        QCOMPARE(own("healthy", 0).value(), 3 * gib);
        QCOMPARE(own("many processes", 0).value(), 3 * gib);
        QVERIFY(!own("no sizes", 0));

        QVERIFY(!own("healthy", 1));  // In a container, the driver may list us under other ids.
        std::filesystem::create_directory(machine.root() / "proc/self/ns");
        std::filesystem::create_symlink("pid:[4026531836]", machine.root() / "proc/self/ns/pid");
        QCOMPARE(own("healthy", 1).value(), 0U);
    }

    void saysWhyAGpuIsThrottled() {
        const auto reason = [](const char* mask) {
            qputenv("STAND_IN_REASONS", mask);
            return Nvml(standInDriver("healthy")).sample().at(0).throttling.value();
        };
        QCOMPARE(reason("0x4"), "power limit");
        QCOMPARE(reason("0x24"), "too hot");
        QCOMPARE(reason("0x48"), "too hot");
        QCOMPARE(reason("0x88"), "power supply");
        QCOMPARE(reason("0x8"), "hardware slowdown");
        QCOMPARE(reason("0x3"), "");  // Idle, at the clocks that were asked for.
    }

    void numbersCardsAsCudaDoes_data() {
        QTest::addColumn<QString>("scene");
        QTest::addColumn<QByteArray>("visible");
        QTest::addColumn<bool>("byBus");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* scene, const char* visible, bool byBus,
                            const char* expected) {
            QTest::newRow(name) << QString(scene) << QByteArray(visible) << byBus << QString(expected);
        };
        row("by the bus, not the driver's order", "healthy", nullptr, true, "10");
        row("fastest first is not known", "healthy", nullptr, false, "--");
        row("nor are indices into it", "healthy", "0", false, "--");
        row("one is chosen", "healthy", "1", true, "0-");
        row("reversed", "healthy", "1, 0", true, "01");
        row("all hidden", "healthy", "", true, "--");
        row("a negative index ends the list", "healthy", "0,-1,1", true, "-0");
        row("so does one too high", "healthy", "2,0", true, "--");
        row("and nonsense", "healthy", "1,first,0", true, "0-");
        row("a card named twice", "healthy", "0,1,0", true, "--");
        row("UUIDs need no order", "healthy", "GPU-aa11,GPU-ab22", false, "01");
        row("the start of a UUID", "healthy", "GPU-ab", false, "-0");
        row("an ambiguous start", "healthy", "GPU-a,GPU-ab22", true, "--");
        row("an unknown UUID ends the list", "healthy", "GPU-aa,GPU-ff,GPU-ab", true, "0-");
        row("a partition", "healthy", "MIG-1234", true, "--");
        row("partitioned cards", "partitioned", nullptr, true, "--");
        row("the only card that is ours", "first forbidden", nullptr, false, "0");
        row("beside a card that cannot be placed", "lost", nullptr, true, "--");
        row("beside a card that cannot be opened", "lost at once", nullptr, true, "-");
    }
    void numbersCardsAsCudaDoes() {
        QFETCH(QString, scene);
        QFETCH(QByteArray, visible);
        QFETCH(bool, byBus);
        setVariable("CUDA_VISIBLE_DEVICES", visible.isNull() ? nullptr : visible.constData());
        setVariable("CUDA_DEVICE_ORDER", byBus ? "PCI_BUS_ID" : nullptr);
        QString indices;
        for (const GpuSample& gpu : Nvml(standInDriver(qPrintable(scene))).sample())
            indices += gpu.cudaIndex ? QString::number(*gpu.cudaIndex) : "-";
        QTEST(indices, "expected");
    }

    void passesOverACardThatIsNotOurs() {
        const std::vector<GpuSample> gpus = Nvml(standInDriver("first forbidden")).sample();
        QCOMPARE(gpus.size(), 1U);
        QCOMPARE(gpus[0].name, "Second card");
    }

    void saysWhyThereIsNoGpu() {
        const auto whyNone = [](const std::string& library) {
            const ResourceSample sample = ResourceMonitor(library).sample();
            return sample.gpus.empty() ? QString::fromStdString(sample.whyNoGpu) : QString();
        };
        QVERIFY(whyNone("absent.so").contains("No NVIDIA driver"));
        QVERIFY(whyNone("libm.so.6").contains("too old"));  // A library without the functions.
        QVERIFY(whyNone(standInDriver("no driver")).contains("not running"));
        QVERIFY(whyNone(standInDriver("mismatch")).contains("Restart"));
        QVERIFY(whyNone(standInDriver("no cards")).contains("found no GPU"));
        QVERIFY(whyNone(standInDriver("forbidden")).contains("not allowed"));
    }

private:
    /// The kernel counts CPU time in hundredths of a second, and the monitor says nothing about less.
    static ResourceSample sampleAfterATick(ResourceMonitor& monitor) {
        QTest::qSleep(11);
        return monitor.sample();
    }
};

}  // namespace limn::resources_test

LIMN_SUITE(limn::resources_test, ResourcesTest)
#include "ResourcesTest.moc"
