#pragma once

#include <functional>
#include <string>

#include "engine/core/engine/CaseEditor.h"

namespace limn {

/// The open case's history and its other readers' labels, and the decision between them.
class Reviewer {
public:
    /// `decided` is called when the case has been agreed or sent back. It has a label if that is to be learned.
    Reviewer(Study& study, const Services& services, LabelEditor& labels, CaseEditor& editor, Publish publish,
             std::function<void(const TrainingCase&)> decided);

    void handle(const ListHistory& /*command*/) { publish_(HistoryListed{history()}); }
    void handle(const ExportHistory& command);
    RequestDone handle(const RestoreLabel& command);
    void handle(const Review& command);
    RequestDone handle(const TakeReading& command);
    RequestDone handle(const Agree& command);
    void handle(const SendBack& command);
    void handle(const MeasureAgreement& command);

private:
    [[nodiscard]] History history() const { return study_.history(editor_.open().id()); }
    /// On the open case's grid. Throws Error if there are none.
    [[nodiscard]] std::vector<Reading> readings() const;
    [[nodiscard]] Reading placed(const CaseEvent& event) const;
    /// Throws Error if that reader has submitted nothing.
    [[nodiscard]] CaseEvent submitOf(const std::string& reader) const;
    RequestDone replaceDraft(const Reading& reading, Overlap overlap);
    /// Throws Error if a reading has come since the case was last shown for review.
    void requireSeen() const;

    Study& study_;
    const Services& services_;
    LabelEditor& labels_;
    CaseEditor& editor_;
    Publish publish_;
    std::function<void(const TrainingCase&)> decided_;
    std::weak_ptr<LoadedCase> reviewed_;
    std::vector<std::string> seen_;  ///< The ids of the readings that were shown of it.
};

}  // namespace limn
