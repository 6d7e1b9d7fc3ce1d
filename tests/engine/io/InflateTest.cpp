#include <algorithm>

#include "engine/io/file/ByteStream.h"
#include "engine/io/volume/Inflate.h"
#include "tests/engine/io/Scratch.h"

using namespace limn::io;
using namespace limn::test;

class InflateTest : public QObject {
    Q_OBJECT

    /// Like a CT: rows of noise between padding. Each row's ends copy the row before, so every part depends on the
    /// first.
    static std::string scanLike() {
        std::mt19937 random(1);
        std::string row(1000, '\0'), all;
        for (char& byte : row) byte = static_cast<char>(random());
        while (all.size() < 12'000'000) {
            for (std::size_t n = 100; n < 900; ++n) row[n] = static_cast<char>(random() % 32);
            all += row;
        }
        return all;
    }

    /// After four other bytes, as qCompress leaves it. Level 0 stands for gzip, from another deflater than zlib's.
    static std::string deflated(const std::string& plain, int level) {
        if (level > 0) return qCompress(QByteArray::fromStdString(plain), level).toStdString();
        Buffer copy(plain.size());
        std::ranges::copy(std::as_bytes(std::span(plain)), copy.bytes().begin());
        const Buffer stored = compressed(std::move(copy), Compression::Gzip);
        return "four" + std::string(reinterpret_cast<const char*>(stored.bytes().data()), stored.bytes().size());
    }

    /// Empty if it is refused.
    std::string inParts(const std::string& stored, std::size_t size, std::size_t threads) const {
        writeText(folder_ / "stream", stored);
        std::string plain(size, '\0');
        return inflateInParts(folder_ / "stream", 4, std::as_writable_bytes(std::span(plain)), threads) ? plain : "";
    }

    Scratch folder_;
    std::string plain_ = scanLike();

private slots:
    void givesEveryByteWithAnyNumberOfParts() {
        for (const int level : {0, 1, 6}) {
            const std::string stored = deflated(plain_, level);
            for (const std::size_t threads : {2, 3, 8}) QVERIFY(inParts(stored, plain_.size(), threads) == plain_);
        }
    }

    void refusesDamageInAnyPart() {
        for (const int level : {0, 1}) {
            const std::string stored = deflated(plain_, level);
            for (const std::size_t at : {stored.size() / 4, stored.size() * 5 / 8, stored.size() * 7 / 8,
                                         stored.size() - 5, stored.size() - 1}) {
                std::string damaged = stored;
                damaged[at] ^= 4;
                QVERIFY(inParts(damaged, plain_.size(), 3).empty());
                QVERIFY(inParts(stored.substr(0, at), plain_.size(), 3).empty());
            }
        }
    }

    void refusesAStreamOfAnotherLength() {
        const std::string stored = deflated(plain_, 0);
        for (const std::size_t size : {plain_.size() - 1, plain_.size() + 1, plain_.size() / 3})
            QVERIFY(inParts(stored, size, 2).empty());
        QVERIFY(inParts(stored + stored.substr(4), plain_.size(), 2).empty());
    }

    void inflatesInOnePartWhatCannotBeCut() {
        std::mt19937 random(1);
        std::string noise(9 << 20, '\0'), plain = noise;
        for (char& byte : noise) byte = static_cast<char>(random());
        QVERIFY(inParts(deflated(noise, 0), noise.size(), 2).empty());
        QVERIFY(inflateAtOnce(folder_ / "stream", 4, std::as_writable_bytes(std::span(plain))));
        QVERIFY(plain == noise);
    }
};

QTEST_APPLESS_MAIN(InflateTest)
#include "InflateTest.moc"
