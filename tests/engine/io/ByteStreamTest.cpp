#include <algorithm>
#include <sstream>

#include "engine/core/Error.h"
#include "engine/io/file/ByteStream.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

namespace limn::io::byte_stream_test {

using namespace limn::test;

class ByteStreamTest : public QObject {
    Q_OBJECT

    /// Like a CT: rows of noise between padding, whose ends copy the row before.
    static std::string scanLike() {
        std::mt19937 random(1);
        std::string row(1000, '\0'), all;
        for (char& byte : row) byte = static_cast<char>(random());
        while (all.size() < 3'000'000) {
            for (std::size_t n = 100; n < 900; ++n) row[n] = static_cast<char>(random() % 32);
            all += row;
        }
        return all;
    }

    /// After four other bytes, as qCompress leaves it.
    static std::string fromZlib(const std::string& plain, int level) {
        return qCompress(QByteArray::fromStdString(plain), level).toStdString();
    }

    static std::string fromLimn(const std::string& plain, Compression compression) {
        std::ostringstream stream;
        ByteWriter writer(stream, compression);
        for (std::size_t at = 0; at < plain.size(); at += 100'003)
            writer.write(
                std::as_bytes(std::span(plain).subspan(at, std::min<std::size_t>(100'003, plain.size() - at))));
        writer.finish();
        return stream.str();
    }

    /// All that it holds, or the cause of its refusal.
    [[nodiscard]] std::string inflated(const std::string& stored) const try {
        writeText(folder_ / "stream", stored);
        ByteReader reader(folder_ / "stream", 4, true);
        std::string plain, piece(70'001, '\0');
        while (const std::size_t count = reader.read(std::as_writable_bytes(std::span(piece))))
            plain += piece.substr(0, count);
        return plain;
    } catch (const limn::Error& failure) {
        return failure.cause();
    }

    Scratch folder_;
    std::string plain_ = scanLike();

private slots:
    void readsWhatZlibWroteAtAnyLevel() {
        for (const int level : {0, 1, 6, 9}) QVERIFY(inflated(fromZlib(plain_, level)) == plain_);
    }

    void zlibReadsWhatItWrote() {
        std::mt19937 random(1);
        std::string noise(1 << 20, '\0');
        for (char& byte : noise) byte = static_cast<char>(random());
        for (const std::string& plain : {plain_, noise, std::string(1 << 20, '\0'), std::string("a")})
            QVERIFY(
                qUncompress(QByteArray::fromStdString(std::string("\0\1\0\0", 4) + fromLimn(plain, Compression::Zlib)))
                    .toStdString() == plain);
    }

    void refusesDamageAnywhere() {
        for (const std::string& stored : {"four" + fromLimn(plain_, Compression::Gzip), fromZlib(plain_, 1)})
            for (const std::size_t at : {std::size_t{5}, stored.size() / 4, stored.size() * 5 / 8,
                                         stored.size() * 7 / 8, stored.size() - 5, stored.size() - 1}) {
                std::string damaged = stored;
                damaged[at] ^= 4;
                QVERIFY(inflated(damaged).ends_with("Copy it again."));
                QVERIFY(inflated(stored.substr(0, at)).starts_with("is truncated"));
            }
    }

    void readsAHeaderBeforeDamage() {
        std::string stored = fromLimn(plain_.substr(0, 5000), Compression::Gzip), header(500, '\0');
        std::fill(stored.end() - 500, stored.end(), '\xff');
        writeText(folder_ / "stream", stored);
        ByteReader reader(folder_ / "stream", 0, true);
        reader.read(std::as_writable_bytes(std::span(header)));
        QVERIFY(plain_.starts_with(header));
        QVERIFY_THROWS_EXCEPTION(limn::Error, reader.skip(5000));
    }

    /// As bgzip and pigz write them, with names so long that some would lie across the end of any buffer.
    void readsSeveralMembersAndPassesOverPadding() {
        constexpr char hasName = 8;
        std::string stored = "four";
        for (std::size_t at = 0; at < plain_.size(); at += 10'000) {
            std::string member = fromLimn(plain_.substr(at, 10'000), Compression::Gzip);
            member[3] = hasName;
            stored += member.insert(10, std::string(3000, 'n') + '\0');
        }
        QVERIFY(inflated(stored) == plain_);
        QVERIFY(inflated(stored + std::string(512, '\0')) == plain_);
    }

    void fillsOnlyMemoryOfTheStreamsOwnLength() {
        const std::string stored = fromZlib(plain_, 1).substr(4);
        for (const std::size_t size : {plain_.size(), plain_.size() - 1, plain_.size() + 1, plain_.size() / 3}) {
            std::vector<std::uint8_t> zlib(stored.begin(), stored.end());
            std::string plain(size, '\0');
            QCOMPARE(inflateInto(std::as_writable_bytes(std::span(plain)), zlib), size == plain_.size());
            QCOMPARE(plain == plain_, size == plain_.size());
        }
    }
};

}  // namespace limn::io::byte_stream_test

LIMN_SUITE(limn::io::byte_stream_test, ByteStreamTest)
#include "ByteStreamTest.moc"
