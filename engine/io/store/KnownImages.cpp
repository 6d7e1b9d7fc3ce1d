#include "engine/io/store/KnownImages.h"

#include <format>

#include "engine/io/store/Encoding.h"

namespace limn::io {

std::map<std::string, KnownImage> KnownImages::all() const {
    std::map<std::string, KnownImage> known;
    for (auto rows = database_.query("SELECT stamp, mark, exact, scan, case_id FROM images"); rows.next();)
        known[rows.text(4)].identity = {rows.text(0), rows.text(1), rows.text(2), rows.text(3)};
    for (auto rows = database_.query("SELECT case_id, label, image FROM drawn_on"); rows.next();)
        known[rows.text(0)].drawnOn[rows.text(1)] = rows.text(2);
    for (auto rows = database_.query("SELECT case_id FROM drafts UNION SELECT case_id FROM splits "
                                     "UNION SELECT case_id FROM promises UNION SELECT case_id FROM notes "
                                     "UNION SELECT case_id FROM marks WHERE case_id != '' "
                                     "UNION SELECT id FROM cases WHERE flagged OR comment != ''");
         rows.next();)
        known[rows.text(0)].hasWork = true;
    return known;
}

ImageIdentity KnownImages::identityOf(const std::string& caseId) const {
    auto rows = database_.query("SELECT stamp, mark, exact, scan FROM images WHERE case_id = ?", caseId);
    return rows.next() ? ImageIdentity{rows.text(0), rows.text(1), rows.text(2), rows.text(3)} : ImageIdentity();
}

std::size_t KnownImages::voxelsOf(const std::string& caseId) const {
    auto rows =
        database_.query("SELECT runs FROM drafts JOIN bases ON draft = id WHERE case_id = ? ORDER BY id DESC", caseId);
    return rows.next() ? voxelsInMask(rows.blob(0)) : 0;
}

void KnownImages::put(const std::string& caseId, const ImageIdentity& identity) {
    if (identity == identityOf(caseId)) return;
    database_.transaction([&] {
        database_.run("INSERT OR REPLACE INTO images VALUES (?, ?, ?, ?, ?)", caseId, identity.stamp, identity.mark,
                      identity.exact, identity.scan);
        if (identity.scan.empty()) return;
        for (const char* table : {"drawn_on", "marked_on"})  // To the fingerprint that a conversion keeps.
            database_.run(std::format("UPDATE {} SET image = ? WHERE case_id = ? AND image = ?", table).c_str(),
                          identity.scan, caseId, identity.exact);
    });
}

void KnownImages::bindLabel(const std::string& caseId, const std::string& labelFingerprint, const std::string& image) {
    database_.run("INSERT INTO drawn_on VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET image = ?3 WHERE image != ?3",
                  caseId, labelFingerprint, image);
}

void KnownImages::bindMarks(const std::string& caseId, const ImageIdentity& image) {
    if (image.wasRead())
        database_.run("INSERT OR REPLACE INTO marked_on VALUES (?, ?)", caseId,
                      image.scan.empty() ? image.exact : image.scan);
}

bool KnownImages::marksAreOfAnother(const std::string& caseId, const ImageIdentity& image) const {
    auto rows = database_.query("SELECT image FROM marked_on WHERE case_id = ?", caseId);
    return image.wasRead() && rows.next() && !image.has(rows.text(0));
}

void KnownImages::rename(const std::map<std::string, std::string>& newIds) {
    if (newIds.empty()) return;
    database_.transaction([&] {
        std::map<std::string, std::string> spareIds;
        for (const auto& [from, to] : newIds) move(from, spareIds[from] = spareIdFor(from));
        for (const auto& [from, to] : newIds) {
            move(to, spareIdFor(to));
            move(spareIds[from], to);
        }
    });
}

void KnownImages::move(const std::string& from, const std::string& to) {
    database_.run("UPDATE cases SET id = ?, image = '' WHERE id = ?", to, from);
    for (const char* table : {"promises", "proposals", "marks", "marked_on", "splits", "drafts", "images", "notes"})
        database_.run(std::format("UPDATE OR REPLACE {} SET case_id = ? WHERE case_id = ?", table).c_str(), to, from);
    for (const char* column : {"last_case", "view_case"})
        database_.run(std::format("UPDATE study SET {0} = ? WHERE {0} = ?", column).c_str(), to, from);
    // A copy, since a dataset's own label file keeps the former name, and must not pass to that name's next image.
    database_.run("INSERT OR REPLACE INTO drawn_on SELECT ?, label, image FROM drawn_on WHERE case_id = ?", to, from);
    database_.run("DELETE FROM drawn_on WHERE case_id = ? AND case_id LIKE '%/%'", from);
}

std::string KnownImages::spareIdFor(const std::string& caseId) const {
    for (int number = 1;; ++number)
        if (std::string id = std::format("{}/{}", caseId, number);
            database_.number("SELECT count(*) FROM cases WHERE id = ?", id) == 0)
            return id;
}

}  // namespace limn::io
