#include "engine/io/store/StudyStore.h"

#include <algorithm>
#include <format>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/training/TrainingJson.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/store/Documents.h"
#include "engine/io/store/Encoding.h"
#include "engine/io/store/Schema.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* selectProgress = R"(
    SELECT cases.id, validation, applied, submitted_at, position, clicks, seconds, doubt, doubt_version, flagged,
           comment, cases.annotator, cases.submit_time, cases.model, promises.case_id, corrections
    FROM cases LEFT JOIN splits ON splits.case_id = cases.id LEFT JOIN drafts ON drafts.id = draft
               LEFT JOIN promises ON promises.case_id = cases.id LEFT JOIN proposals ON proposals.case_id = cases.id)";

CaseProgress progressIn(const Database::Rows& row) {
    const auto number = [&](int column) { return static_cast<int>(row.integer(column)); };
    return {.validation = number(1) != 0,
            .hasEdits = number(2) > 0,
            .editedSinceSubmit = number(2) != number(3),
            .submitOrder = number(4),
            .effort = {number(5), row.real(6)},
            .uncertainty = row.isNull(7) ? std::nullopt : std::optional(Uncertainty{row.real(7), number(8)}),
            .flagged = number(9) != 0,
            .promised = !row.isNull(14),
            .comment = row.text(10),
            .submission = row.isNull(12) ? std::nullopt
                                         : std::optional(Submission{row.text(11), row.integer(12), row.text(13),
                                                                    decodeCorrections(row.blob(15))})};
}

}  // namespace

StudyStore::StudyStore(const fs::path& folder, Database::Access access, std::shared_ptr<void> lock)
    : lock_(std::move(lock)), database_(folder / storeFileName, access) {}

std::unique_ptr<const StudyStore> StudyStore::openToRead(const fs::path& study) {
    const fs::path folder = findStoreFolder(study);
    return folder.empty() ? nullptr : openFolderToRead(folder);
}

std::unique_ptr<const StudyStore> StudyStore::openFolderToRead(const fs::path& folder, Database::Access access) {
    auto store = std::make_unique<StudyStore>(folder, access, nullptr);
    const int format = formatOf(store->database_);
    if (format == 0) return nullptr;
    if (format < storeFormat) emulateUpgrade(store->database_);
    return store;
}

std::unique_ptr<StudyStore> StudyStore::openToWrite(const fs::path& study) {
    std::ignore = openToRead(study);
    return openFolderToWrite(makeStoreFolder(study), study);
}

std::unique_ptr<StudyStore> StudyStore::openFolderToWrite(const fs::path& folder, const fs::path& study) {
    auto store = std::make_unique<StudyStore>(folder, Database::Access::Write, lockStoreFolder(folder, study));
    const int format = formatOf(store->database_);
    store->isNew_ = format == 0;
    if (format < storeFormat) closeStoreFolder(folder);
    // Not a write-ahead log: that fails on network shares, and its readers leave files behind.
    store->database_.runScript(
        "PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1048576; PRAGMA synchronous = FULL");
    upgradeStore(store->database_);
    return store;
}

bool StudyStore::synthetic() const { return database_.number("SELECT synthetic FROM study") != 0; }

void StudyStore::markSynthetic() { database_.run("UPDATE study SET synthetic = 1"); }

bool StudyStore::leastSureFirst() const { return database_.number("SELECT least_sure_first FROM study") != 0; }

void StudyStore::setLeastSureFirst(bool on) { database_.run("UPDATE study SET least_sure_first = ?", on); }

std::string StudyStore::lastCase() const {
    auto rows = database_.query("SELECT last_case FROM study");
    return rows.next() ? rows.text(0) : "";
}

void StudyStore::setLastCase(const std::string& caseId) {
    database_.run("UPDATE study SET last_case = ?1 WHERE last_case != ?1", caseId);
}

std::pair<std::string, std::string> StudyStore::view() const {
    auto rows = database_.query("SELECT view_case, view FROM study");
    if (!rows.next()) return {};
    return {rows.text(0), rows.text(1)};
}

void StudyStore::setView(const std::string& caseId, const std::string& view) {
    database_.run("UPDATE study SET view_case = ?1, view = ?2 WHERE view_case != ?1 OR view != ?2", caseId, view);
}

LabelValue StudyStore::highestLabelValue() const {
    return static_cast<LabelValue>(database_.number("SELECT highest_label FROM study"));
}

LabelScheme StudyStore::labels() const {
    LabelScheme scheme;
    for (auto rows = database_.query("SELECT name, value, colour, locked, details, value IN overlapping FROM labels "
                                     "LEFT JOIN label_details USING (value) ORDER BY position");
         rows.next();) {
        const auto channel = [&](int shift) { return static_cast<std::uint8_t>(rows.integer(2) >> shift); };
        scheme.push_back({rows.text(0),
                          static_cast<LabelValue>(rows.integer(1)),
                          {channel(16), channel(8), channel(0)},
                          rows.integer(3) != 0});
        scheme.back().overlaps = rows.integer(5) != 0;
        decodeDetails(rows.text(4), scheme.back());
    }
    return scheme;
}

std::vector<LabelValue> StudyStore::overlappingLabels() const {
    std::vector<LabelValue> values;
    for (auto rows = database_.query("SELECT value FROM overlapping"); rows.next();)
        values.push_back(static_cast<LabelValue>(rows.integer(0)));
    return values;
}

void StudyStore::setLabels(const LabelScheme& labels) {
    transaction([&] {
        database_.runScript("DELETE FROM labels; DELETE FROM label_details");
        for (const Label& label : labels) {
            database_.run("INSERT INTO labels (name, value, colour, locked) VALUES (?, ?, ?, ?)", label.name,
                          label.value, label.colour[0] << 16 | label.colour[1] << 8 | label.colour[2], label.locked);
            database_.run("INSERT INTO label_details VALUES (?, ?)", label.value, encodeDetails(label));
            if (label.overlaps) database_.run("INSERT OR IGNORE INTO overlapping VALUES (?)", label.value);
        }
        database_.run(
            "UPDATE study SET highest_label = max(highest_label, (SELECT ifnull(max(value), 0) FROM labels))");
    });
}

LabelScheme StudyStore::namesIn(const char* table) const {
    LabelScheme names;
    for (auto rows = database_.query(std::format("SELECT name, value FROM {} ORDER BY rowid", table).c_str());
         rows.next();)
        names.push_back({rows.text(0), static_cast<LabelValue>(rows.integer(1))});
    return names;
}

void StudyStore::addFormerName(const Label& label) {
    database_.run("INSERT OR IGNORE INTO former_names VALUES (?, ?)", label.value, label.name);
}

std::vector<LabelValue> StudyStore::removedLabels() const {
    std::vector<LabelValue> values;
    for (auto rows = database_.query("SELECT value FROM former_names EXCEPT SELECT value FROM labels"); rows.next();)
        values.push_back(static_cast<LabelValue>(rows.integer(0)));
    return values;
}

void StudyStore::setListedLabels(const LabelScheme& labels) {
    if (sameForTraining(labels, listedLabels())) return;
    transaction([&] {
        database_.run("DELETE FROM listed_labels");
        for (const Label& label : labels)
            database_.run("INSERT INTO listed_labels VALUES (?, ?)", label.name, label.value);
    });
}

std::map<std::string, std::string> StudyStore::idsByImage() const {
    std::map<std::string, std::string> ids;
    for (auto rows = database_.query("SELECT image, id FROM cases"); rows.next();) ids[rows.text(0)] = rows.text(1);
    return ids;
}

void StudyStore::addCase(const std::string& caseId, const std::string& image) {
    database_.run("INSERT INTO cases (id, image) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET image = ?2", caseId, image);
}

std::map<std::string, bool> StudyStore::places() const {
    std::map<std::string, bool> all;
    for (auto rows = database_.query("SELECT case_id, validation FROM splits"); rows.next();)
        all[rows.text(0)] = rows.integer(1) != 0;
    return all;
}

void StudyStore::place(const std::string& caseId, bool heldOut) {
    database_.run("INSERT INTO splits (case_id, validation) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET validation = ?2",
                  caseId, heldOut);
}

std::int64_t StudyStore::placesGiven() const { return database_.number("SELECT max(position) FROM splits"); }

std::map<std::string, CaseProgress> StudyStore::progress() const {
    std::map<std::string, CaseProgress> all;
    for (auto rows = database_.query(selectProgress); rows.next();) all[rows.text(0)] = progressIn(rows);
    return all;
}

CaseProgress StudyStore::progressOf(const std::string& caseId) const {
    auto rows = database_.query(std::format("{} WHERE cases.id = ?", selectProgress).c_str(), caseId);
    return rows.next() ? progressIn(rows) : CaseProgress{};
}

void StudyStore::setFlag(const std::string& caseId, bool on) {
    database_.run("UPDATE cases SET flagged = ? WHERE id = ?", on, caseId);
}

void StudyStore::setComment(const std::string& caseId, const std::string& text) {
    database_.run("UPDATE cases SET comment = ? WHERE id = ?", text, caseId);
}

CaseNotes StudyStore::notesOf(const std::string& caseId, const std::string& scan, const fs::path& study) const {
    auto rows = database_.query("SELECT notes FROM notes WHERE case_id = ? AND image = ?", caseId, scan);
    return decodeNotes(rows.next() ? rows.text(0) : "", study);
}

void StudyStore::setNotes(const std::string& caseId, const std::string& scan, const CaseNotes& notes,
                          const fs::path& study) {
    database_.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", caseId, scan, encodeNotes(notes, study));
}

void StudyStore::addEffort(const std::string& caseId, Effort more) {
    database_.run("UPDATE cases SET clicks = clicks + ?, seconds = seconds + ? WHERE id = ?", more.clicks,
                  std::optional(more.seconds), caseId);
}

std::string StudyStore::proposerOf(const std::string& caseId) const {
    auto rows = database_.query("SELECT model FROM proposals WHERE case_id = ?", caseId);
    return rows.next() ? rows.text(0) : "";
}

void StudyStore::setProposer(const std::string& caseId, const std::string& model) {
    database_.run("INSERT INTO proposals (case_id, model) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET model = ?2", caseId,
                  model);
}

void StudyStore::setUncertainty(const std::string& caseId, Uncertainty uncertainty) {
    database_.run("UPDATE cases SET doubt = ?, doubt_version = ? WHERE id = ?", std::optional(uncertainty.value),
                  uncertainty.version, caseId);
}

std::map<std::string, std::map<LabelValue, bool>> StudyStore::marks() const {
    std::map<std::string, std::map<LabelValue, bool>> all;
    for (auto rows = database_.query("SELECT case_id, label, absent FROM marks"); rows.next();)
        all[rows.text(0)][static_cast<LabelValue>(rows.integer(1))] = rows.integer(2) != 0;
    return all;
}

void StudyStore::mark(const std::string& caseId, LabelValue label, bool absent) {
    database_.run("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", caseId, label, absent);
}

std::map<LabelValue, bool> StudyStore::marksOf(const std::string& caseId, const ImageIdentity& image) const {
    const bool hold = !images_.marksAreOfAnother(caseId, image);
    std::map<LabelValue, bool> own;
    for (auto rows = database_.query("SELECT label, absent FROM marks WHERE case_id = ?", caseId); rows.next();)
        own[static_cast<LabelValue>(rows.integer(0))] = hold && rows.integer(1) != 0;
    return own;
}

std::int64_t StudyStore::draftId(const std::string& caseId) const {
    return database_.number("SELECT draft FROM cases WHERE id = ?", caseId);
}

std::optional<StoredDraft> StudyStore::currentDraft(const std::string& caseId) const {
    auto rows = database_.query(
        "SELECT id, image, label, runs, applied, submitted_at, checksum, applied_again "
        "FROM drafts LEFT JOIN bases ON draft = id WHERE id = ?",
        draftId(caseId));
    if (!rows.next()) return std::nullopt;
    StoredDraft draft{rows.integer(0), rows.text(1), rows.text(2), rows.blob(3), rows.integer(4), rows.integer(5)};
    if (checksumOfBase(draft.base, draft.id) != rows.integer(6)) draft.base.clear();
    if (draft.applied != rows.integer(7)) draft.applied = -1;
    return draft;
}

void StudyStore::selectDraft(const std::string& caseId, const std::string& imageFingerprint) {
    // Only damage marks the current one as retired.
    const std::int64_t draft =
        database_.number("SELECT max(id) FROM drafts WHERE case_id = ? AND image = ? AND (NOT retired OR id = ?)",
                         caseId, imageFingerprint, draftId(caseId));
    if (draft != draftId(caseId)) database_.run("UPDATE cases SET draft = ? WHERE id = ?", draft, caseId);
}

bool StudyStore::hasDraftsAside(const std::string& caseId) const {
    return database_.number("SELECT count(*) FROM drafts WHERE case_id = ? AND NOT retired AND id != ?", caseId,
                            draftId(caseId)) > 0;
}

void StudyStore::retireDraft(const std::string& caseId) {
    transaction([&] {
        database_.run("UPDATE drafts SET retired = 1 WHERE id = ?", draftId(caseId));
        database_.run("UPDATE cases SET draft = 0 WHERE id = ?", caseId);
    });
}

void StudyStore::addDraft(const std::string& caseId, const StoredDraft& draft) {
    transaction([&] {
        const std::int64_t id = database_.number("SELECT max(id) FROM drafts") + 1;
        database_.run("INSERT INTO drafts VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, ?5)", id, caseId, draft.image, draft.label,
                      draft.applied, draft.submittedAt);
        database_.run("INSERT INTO bases VALUES (?, ?, ?)", id, draft.base, checksumOfBase(draft.base, id));
        database_.run("UPDATE cases SET draft = ? WHERE id = ?", id, caseId);
    });
}

std::map<std::size_t, Edit> StudyStore::soundEdits(const StoredDraft& draft, const Grid& grid) const {
    std::map<std::size_t, Edit> sound;
    for (auto rows = database_.query("SELECT runs, position, checksum FROM edits WHERE draft = ?", draft.id);
         rows.next();) {
        const Blob bytes = rows.blob(0);
        if (checksumOfEdit(bytes, draft.id, rows.integer(1)) != rows.integer(2)) continue;
        if (auto edit = decodeEdit(bytes, grid)) sound[static_cast<std::size_t>(rows.integer(1))] = std::move(*edit);
    }
    return sound;
}

std::size_t StudyStore::editCount(const StoredDraft& draft) const {
    return static_cast<std::size_t>(database_.number("SELECT count(*) FROM edits WHERE draft = ?", draft.id));
}

// The last of the applied edits may have been lost.
void StudyStore::requireEdits(const std::string& caseId, std::size_t count) const {
    const std::int64_t draft = draftId(caseId);
    if (std::cmp_greater(count, database_.number("SELECT max(position) + 1 FROM edits WHERE draft = ?", draft)) &&
        std::cmp_greater(count, database_.number("SELECT applied FROM drafts WHERE id = ?", draft)))
        throw Error(database_.file(),
                    std::format("case \"{}\" has fewer than {} stored edits. Open it again.", caseId, count));
}

void StudyStore::putEdit(const std::string& caseId, std::size_t position, const Edit& edit) {
    transaction([&] {
        requireEdits(caseId, position);
        withdrawPromise(caseId);
        const std::int64_t draft = draftId(caseId);
        database_.run("DELETE FROM edits WHERE draft = ? AND position >= ?", draft, position);
        const Blob bytes = encodeEdit(edit);
        database_.run("INSERT INTO edits VALUES (?, ?, ?, ?)", draft, position, bytes,
                      checksumOfEdit(bytes, draft, static_cast<std::int64_t>(position)));
        database_.run(
            "UPDATE drafts SET applied = ?1 + 1, applied_again = ?1 + 1, "
            "submitted_at = iif(submitted_at > ?1, -1, submitted_at) WHERE id = ?2",
            position, draft);
    });
}

void StudyStore::setApplied(const std::string& caseId, std::size_t applied) {
    transaction([&] {
        requireEdits(caseId, applied);
        withdrawPromise(caseId);
        database_.run("UPDATE drafts SET applied = ?1, applied_again = ?1 WHERE id = ?2", applied, draftId(caseId));
    });
}

void StudyStore::markSubmitted(const std::string& caseId, const std::string& labelFingerprint) {
    transaction([&] {
        database_.run("UPDATE drafts SET submitted_at = applied, label = ? WHERE id = ?", labelFingerprint,
                      draftId(caseId));
        database_.run(
            "UPDATE cases SET (annotator, submit_time, model) = "
            "(SELECT annotator, submit_time, model FROM promises WHERE case_id = ?1) WHERE id = ?1",
            caseId);
        database_.run("UPDATE proposals SET corrections = promised_corrections WHERE case_id = ?", caseId);
        withdrawPromise(caseId);
    });
}

void StudyStore::markLabelChanged(const std::string& caseId) {
    database_.run("UPDATE drafts SET submitted_at = -1 WHERE id = ?", draftId(caseId));
}

void StudyStore::forgetCorrections(const std::string& caseId) {
    database_.run("UPDATE proposals SET corrections = ? WHERE case_id = ?", encodeCorrections({}), caseId);
}

void StudyStore::promise(const std::string& caseId, const std::string& imageFingerprint, const Submission& submission) {
    transaction([&] {
        database_.run("INSERT OR REPLACE INTO promises VALUES (?, ?, ?, ?, ?)", caseId, imageFingerprint, submission.by,
                      submission.unixSeconds, submission.model);
        database_.run(
            "INSERT INTO proposals (case_id, promised_corrections) VALUES (?1, ?2) "
            "ON CONFLICT DO UPDATE SET promised_corrections = ?2",
            caseId, encodeCorrections(submission.corrections));
    });
}

std::optional<Submission> StudyStore::promiseOf(const std::string& caseId) const {
    auto rows = database_.query("SELECT annotator, submit_time, model FROM promises WHERE case_id = ?", caseId);
    return rows.next() ? std::optional(Submission{rows.text(0), rows.integer(1), rows.text(2)}) : std::nullopt;
}

void StudyStore::withdrawPromise(const std::string& caseId) {
    database_.run("DELETE FROM promises WHERE case_id = ?", caseId);
}

bool StudyStore::keepPromiseFor(const std::string& caseId, const std::string& imageFingerprint) {
    database_.run("DELETE FROM promises WHERE case_id = ? AND image != ?", caseId, imageFingerprint);
    return progressOf(caseId).promised;
}

std::vector<std::string> StudyStore::promised() const {
    std::vector<std::string> caseIds;
    for (auto rows = database_.query("SELECT case_id FROM promises"); rows.next();) caseIds.push_back(rows.text(0));
    return caseIds;
}

std::vector<ModelVersion> StudyStore::versions() const {
    std::vector<ModelVersion> all;
    for (auto rows = database_.query("SELECT id, file, steps, dice, promoted, provisional, reason, training_cases, "
                                     "scores, bytes, fallen_label, recovered, rescored FROM versions ORDER BY id");
         rows.next();)
        all.push_back({static_cast<int>(rows.integer(0)), versionFolder() / rows.text(1), rows.integer(2),
                       rows.isNull(3) ? std::nullopt : std::optional(rows.real(3)), rows.integer(4) != 0,
                       rows.integer(5) != 0, rows.text(6), static_cast<int>(rows.integer(7)),
                       decodeScores(rows.text(8)), static_cast<std::uint64_t>(rows.integer(9)),
                       static_cast<LabelValue>(rows.integer(10)), rows.integer(11) != 0, decodeScores(rows.text(12))});
    return all;
}

void StudyStore::putVersions(const std::vector<ModelVersion>& versions) {
    transaction([&] {
        for (const ModelVersion& version : versions) {
            // By name alone where possible, so that the study can be moved.
            const fs::path file =
                version.file.parent_path() == versionFolder() ? version.file.filename() : version.file;
            database_.run("INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", version.id,
                          file.string(), version.steps, version.dice, version.promoted, version.provisional,
                          version.reason, version.trainingCases, encodeScores(version.scores), version.bytes,
                          version.fallenLabel, version.recovered, encodeScores(version.rescored));
        }
    });
}

void StudyStore::removeVersion(int id) {
    const std::vector<ModelVersion> all = versions();
    const auto version = std::ranges::find(all, id, &ModelVersion::id);
    if (version == all.end()) return;
    database_.run("DELETE FROM versions WHERE id = ?", id);
    std::error_code alreadyGone;
    if (version->file.parent_path() == versionFolder()) fs::remove(version->file, alreadyGone);
}

}  // namespace limn::io
