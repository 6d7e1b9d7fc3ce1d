#pragma once

#include "engine/io/readers/HistoryFolder.h"
#include "engine/io/readers/ReaderFolders.h"
#include "engine/io/study/StudyListing.h"

namespace limn::io {

/// A label that a reader or a reviewer hands in.
struct HandedIn {
    DatasetCase item;  ///< As it was listed, with the identity of `image`.
    const LayeredMask& mask;
    const Image& image;
    LabelScheme names;
    std::string seen;  ///< The fingerprint of the label file that the work began from.
    CaseEvent event;
};

/// Decides where a label goes, and writes it there and into the history. The first reader's is final, until somebody
/// else labels the case too; from then on only a review makes one final. Any thread may call it.
class Submissions {
public:
    struct Written {
        std::string label{};  ///< The fingerprint of the reader's label file. Empty if the history alone has the label.
        bool holdsIgnored = false;
    };

    Submissions(std::filesystem::path source, ReaderFolder reader, const std::filesystem::path& study);

    [[nodiscard]] const ReaderFolder& reader() const { return reader_; }
    [[nodiscard]] HistoryFolder& history() { return history_; }
    [[nodiscard]] const HistoryFolder& history() const { return history_; }
    [[nodiscard]] Standing standingOf(const DatasetCase& item) const;
    /// With this reader's name, and the time.
    [[nodiscard]] CaseEvent stamped(CaseEvent event) const;

    /// `ownLabels` is the folder of this reader's label files.
    Written write(const HandedIn& handed, const std::filesystem::path& ownLabels);
    /// Puts a label that the history lacks into it, as the first reader's: that of an earlier release, or a dataset's.
    void recordFoundLabel(const DatasetCase& item, const Image& image, const LabelScheme& scheme,
                          const std::optional<Submission>& made);
    /// Makes the case's final label the agreed one or, while it awaits a review, none. A file that the history does not
    /// know is left alone, unless it is `overruled`.
    void settle(const DatasetCase& item, bool overruled = false);

private:
    Written agree(const HandedIn& handed);
    void recordFirstReadersLabel(const DatasetCase& blind, const Image& image);
    std::string record(const HandedIn& handed, const std::string& label);
    [[nodiscard]] bool hasRecorded(const DatasetCase& item, const std::string& label) const;

    std::filesystem::path source_, finalLabels_;
    ReaderFolder reader_;
    HistoryFolder history_;
};

}  // namespace limn::io
