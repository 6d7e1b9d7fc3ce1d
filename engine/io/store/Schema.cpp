#include "engine/io/store/Schema.h"

#include <format>
#include <utility>
#include <vector>

#include "engine/core/Error.h"
#include "engine/io/store/Encoding.h"

namespace limn::io {
namespace {

constexpr std::int64_t applicationId = 0x4c696d6e;  // "Limn"

constexpr const char* tablesOfFormat1 = R"(
    CREATE TABLE study (synthetic INTEGER NOT NULL, least_sure_first INTEGER NOT NULL, highest_label INTEGER NOT NULL,
                        last_case TEXT NOT NULL, view_case TEXT NOT NULL, view TEXT NOT NULL);
    INSERT INTO study VALUES (0, 0, 0, '', '', '');
    CREATE TABLE labels (position INTEGER PRIMARY KEY, name TEXT NOT NULL, value INTEGER NOT NULL,
                         colour INTEGER NOT NULL, locked INTEGER NOT NULL);
    CREATE TABLE cases (id TEXT PRIMARY KEY, image TEXT NOT NULL, draft INTEGER, clicks INTEGER NOT NULL DEFAULT 0,
                        seconds REAL NOT NULL DEFAULT 0, doubt REAL, doubt_version INTEGER, flagged INTEGER, comment TEXT,
                        annotator TEXT, submit_time INTEGER, model TEXT);
    CREATE TABLE promises (case_id TEXT PRIMARY KEY, image TEXT NOT NULL, annotator TEXT NOT NULL,
                           submit_time INTEGER NOT NULL, model TEXT NOT NULL);
    CREATE TABLE marks (case_id TEXT NOT NULL, label INTEGER NOT NULL, absent INTEGER NOT NULL,
                        PRIMARY KEY (case_id, label));
    CREATE TABLE splits (position INTEGER PRIMARY KEY, case_id TEXT NOT NULL UNIQUE, validation INTEGER NOT NULL);
    CREATE INDEX held_out ON splits (validation);
    CREATE TABLE drafts (id INTEGER PRIMARY KEY, case_id TEXT NOT NULL, image TEXT NOT NULL, label TEXT NOT NULL,
                         applied INTEGER NOT NULL, submitted_at INTEGER NOT NULL, retired INTEGER NOT NULL);
    CREATE INDEX drafts_of_case ON drafts (case_id);
    CREATE TABLE bases (draft INTEGER PRIMARY KEY, runs BLOB NOT NULL);
    CREATE TABLE edits (draft INTEGER NOT NULL, position INTEGER NOT NULL, runs BLOB NOT NULL,
                        PRIMARY KEY (draft, position));
    CREATE TABLE versions (id INTEGER PRIMARY KEY, file TEXT NOT NULL, steps INTEGER NOT NULL, dice REAL,
                           promoted INTEGER NOT NULL, provisional INTEGER NOT NULL, reason TEXT NOT NULL,
                           training_cases INTEGER NOT NULL, scores TEXT NOT NULL, bytes INTEGER NOT NULL,
                           fallen_label INTEGER NOT NULL);
)";

// The braces take the word TEMP or nothing, and the format that the store was made in.
// A draft is all that format 1 knows of the image under a label.
constexpr std::string_view tablesOfFormat2 = R"(
    CREATE {0} TABLE images (case_id TEXT PRIMARY KEY, stamp TEXT NOT NULL, mark TEXT NOT NULL, exact TEXT NOT NULL,
                             scan TEXT NOT NULL);
    INSERT OR REPLACE INTO images SELECT case_id, '', '', drafts.image, '' FROM drafts JOIN cases ON cases.id = case_id
                                  ORDER BY drafts.id = draft, drafts.id;
    CREATE {0} TABLE drawn_on (case_id TEXT NOT NULL, label TEXT NOT NULL, image TEXT NOT NULL,
                               PRIMARY KEY (case_id, label));
    INSERT OR IGNORE INTO drawn_on SELECT case_id, label, image FROM drafts WHERE label != '' ORDER BY id;
    CREATE {0} TABLE marked_on (case_id TEXT PRIMARY KEY, image TEXT NOT NULL);
    INSERT INTO marked_on SELECT case_id, exact FROM images WHERE case_id IN (SELECT case_id FROM marks);
    CREATE {0} TABLE former_names (value INTEGER NOT NULL, name TEXT NOT NULL, PRIMARY KEY (value, name));
    INSERT INTO former_names SELECT label, 'label ' || label FROM marks
                             WHERE case_id = '' AND label NOT IN (SELECT value FROM labels);
    CREATE {0} TABLE listed_labels (name TEXT NOT NULL, value INTEGER NOT NULL);
    CREATE {0} TABLE label_details (value INTEGER PRIMARY KEY, details TEXT NOT NULL);
    CREATE {0} TABLE overlapping (value INTEGER PRIMARY KEY);
    CREATE {0} TABLE notes (case_id TEXT NOT NULL, image TEXT NOT NULL, notes TEXT NOT NULL, PRIMARY KEY (case_id, image));
    CREATE {0} TABLE proposals (case_id TEXT PRIMARY KEY, model TEXT, promised_corrections BLOB, corrections BLOB);
    CREATE {0} TABLE first_format AS SELECT {1} AS format;
)";

/// Only a writer reads these.
constexpr const char* columnsOfFormat2 = R"(
    ALTER TABLE edits ADD COLUMN checksum INTEGER;
    ALTER TABLE bases ADD COLUMN checksum INTEGER;
    ALTER TABLE drafts ADD COLUMN applied_again INTEGER;
    UPDATE drafts SET applied_again = applied;
    ALTER TABLE versions ADD COLUMN recovered INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE versions ADD COLUMN rescored TEXT NOT NULL DEFAULT '[]';
)";

void addChecksums(Database& database) {
    std::vector<std::pair<std::int64_t, std::int64_t>> edits, bases;
    for (auto rows = database.query("SELECT rowid, runs, draft, position FROM edits"); rows.next();)
        edits.emplace_back(rows.integer(0), checksumOfEdit(rows.blob(1), rows.integer(2), rows.integer(3)));
    for (auto rows = database.query("SELECT draft, runs FROM bases"); rows.next();)
        bases.emplace_back(rows.integer(0), checksumOfBase(rows.blob(1), rows.integer(0)));
    for (const auto& [row, sum] : edits) database.run("UPDATE edits SET checksum = ? WHERE rowid = ?", sum, row);
    for (const auto& [row, sum] : bases) database.run("UPDATE bases SET checksum = ? WHERE draft = ?", sum, row);
}

}  // namespace

int formatOf(const Database& database) {
    if (database.number("SELECT count(*) FROM sqlite_schema") == 0) return 0;
    const std::int64_t format = database.number("PRAGMA user_version");
    if (format > storeFormat)
        throw Error(database.file(), std::format("was written by a newer Limn (format {}; this one reads up to {}). "
                                                 "Update Limn to open this study.",
                                                 format, storeFormat));
    if (format < 1 || database.number("PRAGMA application_id") != applicationId)
        throw Error(database.file(), "is not a Limn study store.");
    return static_cast<int>(format);
}

void upgradeStore(Database& database) {
    const int format = formatOf(database);
    if (format == storeFormat) return;
    database.transaction([&] {
        if (format < 1) database.runScript(tablesOfFormat1);
        database.runScript(std::format(tablesOfFormat2, "", format < 1 ? storeFormat : format) + columnsOfFormat2);
        addChecksums(database);
        database.runScript(
            std::format("PRAGMA application_id = {}; PRAGMA user_version = {};", applicationId, storeFormat));
    });
}

void emulateUpgrade(Database& database) {
    database.runScript("PRAGMA query_only = OFF; PRAGMA temp_store = MEMORY;" +
                       std::format(tablesOfFormat2, "TEMP", 1) + "PRAGMA query_only = ON;");
}

}  // namespace limn::io
