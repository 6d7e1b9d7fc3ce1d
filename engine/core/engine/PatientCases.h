#pragma once

#include "engine/core/engine/CaseEditor.h"

namespace limn {

/// Brings the other cases of the open case's patient to it: their images, their outlines and their measures.
class PatientCases {
public:
    PatientCases(const Services& services, const LabelEditor& labels, CaseEditor& editor, Publish publish)
        : services_(services), labels_(labels), editor_(editor), publish_(std::move(publish)) {}

    void handle(const ListSeries& /*command*/) { publish_(SeriesListed{series()}); }
    void handle(const LoadFusion& command);
    RequestDone handle(const CarryOutlines& command);
    void handle(const FollowLesions& command);
    void handle(const ExportChannels& command);

private:
    /// None outside a study.
    [[nodiscard]] std::vector<PatientSeries> series() const;
    /// Throws Error if it is no other case of this patient.
    [[nodiscard]] PatientSeries find(const std::string& caseId) const;
    /// With this reader's own draft.
    [[nodiscard]] LoadedCase load(const std::string& caseId) const;

    const Services& services_;
    const LabelEditor& labels_;
    CaseEditor& editor_;
    Publish publish_;
};

}  // namespace limn
