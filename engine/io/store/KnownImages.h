#pragma once

#include <map>
#include <string>

#include "engine/io/image/ImageIdentity.h"
#include "engine/io/store/Database.h"

namespace limn::io {

struct KnownImage {
    /// The stamp of one that the user has been told is gone.
    static constexpr const char* gone = "gone";

    ImageIdentity identity{};                      ///< As it was last seen.
    std::map<std::string, std::string> drawnOn{};  ///< See DatasetCase.
    bool hasWork = false;                          ///< A draft, a label, a mark, a flag or a comment.
};

/// The part of a study's store that ties each case's work to its image.
class KnownImages {
public:
    explicit KnownImages(Database& database) : database_(database) {}

    /// By case id, also of the cases whose images have gone.
    [[nodiscard]] std::map<std::string, KnownImage> all() const;
    [[nodiscard]] ImageIdentity identityOf(const std::string& caseId) const;
    /// Of the image that its newest draft is on. 0 if it has no draft.
    [[nodiscard]] std::size_t voxelsOf(const std::string& caseId) const;

    /// These two write nothing that is stored already.
    void put(const std::string& caseId, const ImageIdentity& identity);
    void bindLabel(const std::string& caseId, const std::string& labelFingerprint, const std::string& image);
    /// Says which image the case's absent marks are about.
    void bindMarks(const std::string& caseId, const ImageIdentity& image);
    /// Whether they are known to be about another.
    [[nodiscard]] bool marksAreOfAnother(const std::string& caseId, const ImageIdentity& image) const;
    /// Moves all that the store has of each case to its new id, also where cases swap. What was stored under a new id
    /// and does not move is kept under an id that no file can have.
    void rename(const std::map<std::string, std::string>& newIds);

private:
    void move(const std::string& from, const std::string& to);
    [[nodiscard]] std::string spareIdFor(const std::string& caseId) const;

    Database& database_;
};

}  // namespace limn::io
