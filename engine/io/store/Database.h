#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace limn::io {

using Blob = std::vector<std::uint8_t>;

/// A SQLite connection. Values are always bound, never pasted into SQL. Every failure is an Error that names the file.
class Database {
public:
    class Rows {
    public:
        /// Moves to the first row, or the next. False when there is none.
        bool next();
        [[nodiscard]] bool isNull(int column) const;
        [[nodiscard]] std::int64_t integer(int column) const;
        [[nodiscard]] double real(int column) const;
        [[nodiscard]] std::string text(int column) const;
        [[nodiscard]] Blob blob(int column) const;

    private:
        friend Database;
        Rows(const Database& database, const char* sql);
        void bind(std::integral auto value) { bindInteger(static_cast<std::int64_t>(value)); }
        void bindInteger(std::int64_t value);
        void bind(std::optional<double> value);
        void bind(const std::string& value);
        void bind(const Blob& value);

        const Database* database_;
        std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
        int bound_ = 0;
    };

    /// Peek never writes, so it does no harm where locks do not work. It fails on a file that a crash left half done.
    enum class Access : std::uint8_t { Read, Write, Peek };
    Database(std::filesystem::path file, Access access);

    template <class... Values>
    [[nodiscard]] Rows query(const char* sql, const Values&... values) const {
        Rows rows(*this, sql);
        (rows.bind(values), ...);
        return rows;
    }
    /// The first column of the first row, or 0.
    template <class... Values>
    [[nodiscard]] std::int64_t number(const char* sql, const Values&... values) const {
        Rows rows = query(sql, values...);
        return rows.next() ? rows.integer(0) : 0;
    }
    template <class... Values>
    void run(const char* sql, const Values&... values) {
        query(sql, values...).next();
    }
    void runScript(const std::string& sql);
    /// All of `work` is on disk when this returns, or none of it if this throws. Inside another, it joins that one.
    void transaction(const std::function<void()>& work);

    [[nodiscard]] const std::filesystem::path& file() const { return file_; }

private:
    void check(int status) const;

    std::filesystem::path file_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace limn::io
