#include <pwd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <QTemporaryDir>
#include <QTest>
#include <csignal>
#include <fstream>
#include <numeric>

#include "engine/core/platform/ClaimRegistry.h"
#include "engine/core/platform/UserFolders.h"
#include "tests/Suite.h"

namespace limn::sharing_test {

using Claims = std::vector<ResourceClaim>;
using Shares = QList<int>;

/// For all the cores from `first` to `last`.
ResourceClaim on(int first, int last, std::optional<int> wanted = {}) {
    ResourceClaim claim{.cpus = std::vector<int>(last - first + 1), .wanted = wanted.value_or(last - first + 1)};
    std::iota(claim.cpus.begin(), claim.cpus.end(), first);
    return claim;
}

ResourceClaim inBackground(ResourceClaim claim) {
    claim.background = true;
    return claim;
}

ResourceClaim underQuota(const std::string& cgroup, int cores) {
    ResourceClaim claim = on(0, 47, cores);
    claim.cgroup = cgroup;
    claim.quota = cores;
    return claim;
}

GpuSample card(int index, double utilisation, std::uint64_t usedGb) {
    return {.utilisation = utilisation,
            .memoryUsedBytes = usedGb * 1'000'000'000,
            .memoryTotalBytes = 24'000'000'000,
            .uuid = "GPU-" + std::to_string(index),
            .cudaIndex = index};
}

class SharingTest : public QObject {
    Q_OBJECT

private slots:
    void anEmptyEnvironmentStillHasTheAccountsFolders() {
        const passwd* account = getpwuid(geteuid());
        if (account == nullptr) QSKIP("This user has no account");
        for (const char* name : {"HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}) qunsetenv(name);
        const std::filesystem::path home = account->pw_dir;
        QCOMPARE(userDataFolder(), home / ".local/share/limn");
        QCOMPARE(userStateFolder(), home / ".local/state/limn");
        QCOMPARE(caseCacheFolder(), home / ".cache/limn/cases");
    }

    void dividesTheCores_data() {
        QTest::addColumn<Claims>("claims");
        QTest::addColumn<int>("taken");
        QTest::addColumn<Shares>("expected");
        QTest::newRow("alone") << Claims{on(0, 7)} << 0 << Shares{8};
        QTest::newRow("two on four") << Claims{on(0, 3), on(0, 3)} << 0 << Shares{2, 2};
        QTest::newRow("the odd core goes to the older") << Claims{on(0, 4), on(0, 4)} << 0 << Shares{3, 2};
        QTest::newRow("more runs than cores") << Claims{on(0, 1), on(0, 1), on(0, 1)} << 0 << Shares{1, 1, 1};
        QTest::newRow("one wants little") << Claims{on(0, 7), on(0, 7, 2)} << 0 << Shares{6, 2};
        QTest::newRow("one is paused") << Claims{on(0, 7), on(0, 7, 0)} << 0 << Shares{8, 1};
        QTest::newRow("disjoint masks") << Claims{on(0, 3), on(4, 7)} << 0 << Shares{4, 4};
        QTest::newRow("overlapping masks") << Claims{on(0, 3), on(2, 5)} << 0 << Shares{3, 3};
        QTest::newRow("a mask within another") << Claims{on(0, 7), on(0, 1)} << 0 << Shares{6, 2};
        QTest::newRow("the background yields") << Claims{inBackground(on(0, 3)), on(0, 3)} << 0 << Shares{1, 4};
        QTest::newRow("and has what is left") << Claims{inBackground(on(0, 7)), on(0, 7, 3)} << 0 << Shares{5, 3};
        QTest::newRow("one quota") << Claims{underQuota("a", 4), underQuota("a", 4)} << 0 << Shares{2, 2};
        QTest::newRow("a quota each") << Claims{underQuota("a", 4), underQuota("b", 2)} << 0 << Shares{4, 2};
        QTest::newRow("a busy program") << Claims{on(0, 7), on(0, 7)} << 2 << Shares{3, 3};
        QTest::newRow("with room to spare") << Claims{on(0, 7, 2)} << 4 << Shares{2};
        QTest::newRow("a greedy program") << Claims{on(0, 7)} << 8 << Shares{4};
    }
    void dividesTheCores() {
        QFETCH(Claims, claims);
        QFETCH(int, taken);
        for (std::size_t index = 0; index < claims.size(); ++index) claims[index].id = std::to_string(index);
        Shares shares;
        for (const ResourceClaim& own : claims) {
            Claims others = claims;
            std::erase_if(others, [&](const ResourceClaim& claim) { return claim.id == own.id; });
            shares << shareOfCores(own, others, taken);
        }
        QTEST(shares, "expected");
    }

    void onlyRunsThatWantTheSameCoresCompete() {
        QVERIFY(on(0, 3).competesWith(on(3, 5)));
        QVERIFY(!on(0, 3).competesWith(on(4, 5)));
        QVERIFY(!on(0, 3).competesWith(on(0, 3, 0)));
        QVERIFY(underQuota("a", 2).competesWith(underQuota("a", 2)));
        QVERIFY(!underQuota("a", 2).competesWith(underQuota("b", 2)));
    }

    void prefersAFreeGpu() {
        const auto choice = [](const std::vector<GpuSample>& gpus, const Claims& others = {}) {
            return freestGpu(gpus, others).value_or(GpuSample{}).cudaIndex.value_or(-1);
        };
        QCOMPARE(choice({card(1, 0, 0), card(0, 0, 0)}), 0);
        QCOMPARE(choice({card(0, 0, 0), card(1, 0, 0)}, {{.gpu = "GPU-0"}}), 1);  // It has not begun to use it yet.
        QCOMPARE(choice({card(0, 0.9, 2), card(1, 0, 5)}), 1);
        QCOMPARE(choice({card(0, 0, 20), card(1, 0, 1)}), 1);

        GpuSample hidden = card(1, 0, 0), lost = card(2, 0, 0);
        hidden.cudaIndex.reset();
        lost.lost = true;
        QCOMPARE(choice({card(0, 1, 23), hidden, lost}), 0);
        QCOMPARE(choice({hidden}), -1);
    }

    void runsSeeEachOthersLatestClaim() {
        const QTemporaryDir folder;
        ClaimRegistry watcher(folder.filePath("new").toStdString());
        watcher.post(on(0, 0));
        {
            ClaimRegistry poster(folder.filePath("new").toStdString());
            poster.post(on(0, 200));
            poster.post({{}, {2, 5}, 2, 1, true, "/a \"job\" 1", 3, "GPU-1"});
            const Claims seen = watcher.others();
            QCOMPARE(seen.size(), 1U);
            const auto& [id, cpus, wanted, running, background, cgroup, quota, gpu] = seen[0];
            QCOMPARE(id, poster.id());
            QCOMPARE(cpus, (std::vector{2, 5}));
            QCOMPARE(std::tuple(wanted, running, background, quota), std::tuple(2, 1, true, 3));
            QCOMPARE(cgroup, "/a \"job\" 1");
            QCOMPARE(gpu, "GPU-1");
        }
        QVERIFY(watcher.others().empty());
    }

    void aSuspendedRunLendsItsCoresAndAKilledOneLeavesNothing() {
        const QTemporaryDir folder;
        const std::filesystem::path path = folder.path().toStdString();
        const pid_t child = fork();
        if (child == 0) {
            ClaimRegistry registry(path);
            registry.post(on(0, 3));
            std::ignore = raise(SIGSTOP);
            for (;;) pause();
        }
        const ClaimRegistry registry(path);
        {
            const auto end = qScopeGuard([&] {
                kill(child, SIGKILL);
                waitpid(child, nullptr, 0);
            });
            QCOMPARE(waitpid(child, nullptr, WUNTRACED), child);
            std::filesystem::last_write_time(
                path / (registry.others().at(0).id + ".claim"),
                std::filesystem::file_time_type::clock::now() - ClaimRegistry::longestSilence);
            QCOMPARE(registry.others().at(0).wanted, 0);
            kill(child, SIGCONT);
            QTRY_COMPARE(registry.others().at(0).wanted, 4);
        }
        QVERIFY(registry.others().empty());
        QVERIFY(std::filesystem::is_empty(path));
    }

    void aFolderThatCannotBeUsedLeavesARunAlone() {
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("file").toStdString();
        std::ofstream(file) << "text";
        for (const std::filesystem::path& path : {file, file / "below", std::filesystem::path("/proc/limn")}) {
            ClaimRegistry registry(path), other(path);
            bool worked = false;
            registry.exclusively([&] { worked = true; });
            other.post(on(0, 1));
            QVERIFY(worked && registry.others().empty());
        }
    }
};

}  // namespace limn::sharing_test

LIMN_SUITE(limn::sharing_test, SharingTest)
#include "SharingTest.moc"
