#pragma once

#include <sys/resource.h>
#include <sys/time.h>

#include <QTest>
#include <functional>
#include <random>
#include <string>
#include <vector>

// Damages sound input at random, from fixed seeds. LIMN_FUZZ_ROUNDS sets how many it tries of each kind.
namespace limn::test {

using namespace std::string_literals;

inline std::string damaged(std::string bytes, std::mt19937& random) {
    static const std::vector<std::string> pieces{"-1",
                                                 "0",
                                                 "65536",
                                                 "4294967297",
                                                 "1e308",
                                                 "nan",
                                                 "\n",
                                                 "\r",
                                                 " ",
                                                 ",",
                                                 "[",
                                                 "{",
                                                 "}",
                                                 "null",
                                                 "[]",
                                                 "{}",
                                                 {'\x22'},
                                                 "\\",
                                                 ":=",
                                                 "\0"s,
                                                 "\xff\xff\xff\x7f",
                                                 "_0001",
                                                 "2147483647",
                                                 "-2147483648",
                                                 "\xff\xff\xff\xff\xff\xff\xff\xff\x7f"};
    for (auto left = 1 + random() % 3; left > 0 && !bytes.empty(); --left) {
        std::size_t at = random() % (random() % 2 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 300));
        const std::string& piece = pieces[random() % pieces.size()];
        switch (random() % 6) {
            case 0:
                bytes[at] = static_cast<char>(random());
                break;
            case 1:
                bytes.replace(at, piece.size(), piece);
                break;
            case 2:
                bytes.insert(at, piece);
                break;
            case 3:
                bytes.erase(at, 1 + random() % 20);
                break;
            case 4:
                bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 60));
                break;
            default:
                at = bytes.find_first_of("123456789", at);
                if (at != std::string::npos) bytes.replace(at, 1, piece);
        }
    }
    return bytes;
}

/// No input here is larger than a few kilobytes. One that takes ten seconds of CPU time ends the program with SIGPROF.
inline void capTime(time_t seconds = 10) {
    const itimerval once{.it_interval = {}, .it_value = {.tv_sec = seconds, .tv_usec = 0}};
    setitimer(ITIMER_PROF, &once, nullptr);
}

inline bool memoryIsWithinCap() {
    constexpr long mostKilobytes = 1'000'000;  // The sanitizer takes half of that.
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss < mostKilobytes;
}

/// `accepts` must accept what is sound, refuse some of what is damaged, and throw nothing.
inline void fuzzBytes(const std::string& kind, const std::string& sound,
                      const std::function<bool(const std::string&)>& accepts, decltype(&damaged) damage = damaged) {
    QVERIFY2(accepts(sound), kind.c_str());
    const int rounds =
        qEnvironmentVariableIsSet("LIMN_FUZZ_ROUNDS") ? qEnvironmentVariableIntValue("LIMN_FUZZ_ROUNDS") : 400;
    int refused = 0;
    for (int round = 0; round < rounds; ++round) {
        const std::string where = kind + ", round " + std::to_string(round) + ": ";
        std::mt19937 random(round);
        capTime();
        try {
            refused += accepts(damage(sound, random)) ? 0 : 1;
        } catch (const std::exception& failure) {
            QFAIL((where + failure.what()).c_str());
        }
        capTime(0);
        QVERIFY2(memoryIsWithinCap(), (where + "it took too much memory").c_str());
    }
    QVERIFY2(refused > 0, kind.c_str());
}

}  // namespace limn::test
