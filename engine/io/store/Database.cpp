#include "engine/io/store/Database.h"

#include <sqlite3.h>

#include "engine/core/Error.h"

namespace limn::io {

Database::Database(std::filesystem::path file, Access access)
    : file_(std::move(file)), connection_(nullptr, sqlite3_close) {
    // A reader gets write access where it can, as only then does SQLite roll back what a crash left half done.
    const int flags = access == Access::Peek
                          ? SQLITE_OPEN_READONLY
                          : SQLITE_OPEN_READWRITE | (access == Access::Write ? SQLITE_OPEN_CREATE : 0);
    sqlite3* connection = nullptr;
    const int status = sqlite3_open_v2(file_.c_str(), &connection, flags, nullptr);
    connection_.reset(connection);
    check(status);
    constexpr int patienceMs = 10000;
    sqlite3_busy_timeout(connection, patienceMs);
    if (access == Access::Read) runScript("PRAGMA query_only = ON");
}

void Database::check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
    const std::string cause = sqlite3_errmsg(connection_.get());
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        throw Error(file_, "the study store is damaged (" + cause +
                               "). Restore it from a backup, or move it away to go on from the submitted labels.");
    if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_READONLY || status == SQLITE_CANTOPEN)
        throw Error(file_,
                    "the study store cannot be used (" + cause + "). Check that the disk has room and is writable.");
    if (status == SQLITE_BUSY)
        throw Error(file_, "the study store is locked by another program. Close that, and try again.");
    throw Error(file_, "the study store failed: " + cause + ".");
}

void Database::runScript(const std::string& sql) {
    check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::transaction(const std::function<void()>& work) {
    if (sqlite3_get_autocommit(connection_.get()) == 0) {
        work();
        return;
    }
    runScript("BEGIN IMMEDIATE");
    try {
        work();
        runScript("COMMIT");
    } catch (...) {
        sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
}

Database::Rows::Rows(const Database& database, const char* sql)
    : database_(&database), statement_(nullptr, sqlite3_finalize) {
    sqlite3_stmt* statement = nullptr;
    database.check(sqlite3_prepare_v2(database.connection_.get(), sql, -1, &statement, nullptr));
    statement_.reset(statement);
}

bool Database::Rows::next() {
    const int status = sqlite3_step(statement_.get());
    database_->check(status);
    return status == SQLITE_ROW;
}

bool Database::Rows::isNull(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

std::int64_t Database::Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

double Database::Rows::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string Database::Rows::text(int column) const {
    const Blob bytes = blob(column);
    return {bytes.begin(), bytes.end()};
}

Blob Database::Rows::blob(int column) const {
    const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_.get(), column));
    return {bytes, bytes + sqlite3_column_bytes(statement_.get(), column)};
}

void Database::Rows::bindInteger(std::int64_t value) {
    database_->check(sqlite3_bind_int64(statement_.get(), ++bound_, value));
}

void Database::Rows::bind(std::optional<double> value) {
    ++bound_;
    if (value) database_->check(sqlite3_bind_double(statement_.get(), bound_, *value));
}

void Database::Rows::bind(const std::string& value) {
    database_->check(
        sqlite3_bind_text64(statement_.get(), ++bound_, value.data(), value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Database::Rows::bind(const Blob& value) {
    const void* bytes = value.empty() ? static_cast<const void*>("") : value.data();  // A null pointer binds NULL.
    database_->check(sqlite3_bind_blob64(statement_.get(), ++bound_, bytes, value.size(), SQLITE_TRANSIENT));
}

}  // namespace limn::io
