#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/readers/HistoryFolder.h"
#include "engine/io/store/StudyStore.h"
#include "engine/io/study/StudySplit.h"

namespace limn::io {

/// An open study's cases and labels as they were last listed, kept in step with its store. One thread at a time may
/// call it. Study.h describes the functions that have the same names there.
class StudyListing {
public:
    /// `dataset` is the listing of `source`.
    StudyListing(std::filesystem::path source, Dataset dataset, StudyStore& store, HistoryFolder& history);

    [[nodiscard]] const Dataset& dataset() const { return dataset_; }
    /// Throws Error if there is no such case.
    [[nodiscard]] const DatasetCase& find(const std::string& caseId) const { return dataset_.cases[indexOf(caseId)]; }
    /// Where labels are submitted. Any thread may call these two.
    [[nodiscard]] const std::filesystem::path& finalLabels() const { return finalLabels_; }
    /// The file that exists, or else that of a label map.
    [[nodiscard]] std::filesystem::path finalLabelOf(const DatasetCase& item) const;

    /// The `loaded` cases stay, even if their images have gone.
    void rescan(const std::vector<std::string>& loaded);
    std::vector<std::string> addVolumes(const std::vector<std::filesystem::path>& files,
                                        const std::vector<std::string>& loaded);
    StudyNews review(const std::set<std::string>& trainedOn);
    void refuseToOverwrite(const std::filesystem::path& file) const;

    void setLabels(const LabelScheme& labels);
    /// For names that a label file has brought.
    void addLabels(const LabelScheme& found);
    void markAbsent(const std::string& caseId, LabelValue label, bool absent);

    /// `shownLabel` is the fingerprint of the label that was seen on this image, if any.
    void noteLoaded(const DatasetCase& loaded, const std::string& shownLabel);
    /// `written` is the fingerprint of its final label.
    void noteSubmitted(const std::string& caseId, const ImageIdentity& image, const std::string& written,
                       bool holdsIgnored);
    /// For a label that only the history has. `standing` is the fingerprint of the case's label file, if it has one.
    void noteRead(const std::string& caseId, const ImageIdentity& image, const std::string& standing);
    /// Stores something of the user's about a case, and what tells its image again under another name.
    void storeWork(const std::string& caseId, const std::function<void()>& write);

private:
    [[nodiscard]] Dataset list() const;
    void adopt(Dataset dataset, const std::vector<std::string>& loaded);
    void tellFaults(const Dataset& listed);
    [[nodiscard]] std::size_t indexOf(const std::string& caseId) const;

    std::filesystem::path source_;
    StudyStore& store_;
    HistoryFolder& history_;
    std::filesystem::path finalLabels_;
    Dataset dataset_;
    StudyNews news_;
    std::set<std::string> toldFaults_;
    StudySplit split_{dataset_, store_, news_};
};

}  // namespace limn::io
