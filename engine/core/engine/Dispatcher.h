#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "engine/core/engine/Aligner.h"
#include "engine/core/engine/CaseMeasurer.h"
#include "engine/core/engine/PatientCases.h"
#include "engine/core/engine/StudySession.h"
#include "engine/core/worklist/MeasureExport.h"

namespace limn {

/// Owns what the engine thread works on, and gives each command to the object that has a `handle` for it.
/// It opens studies and lone volumes itself, since that replaces some of those objects.
class Dispatcher {
public:
    Dispatcher(Services services, Publish publish, Defer defer);

    /// Throws, and changes nothing, if the command fails. The caller fills in the reply's id and time.
    /// `movedOn` says that a command for another case is waiting.
    RequestDone carryOut(const Command& command, const std::stop_token& movedOn);
    /// Looks for what nobody announces, such as a changed file or room on a disk that was full.
    void watch();
    /// Publishes what has changed in the state of storage and of learning, and keeps the next case preloaded.
    /// It follows every job on the engine thread, so that no other object need think of it.
    void update();

    void handle(const OpenStudy& command);
    void handle(const OpenImage& command);
    void handle(const ExportMeasures& command);
    void handle(const SetLearning& command);
    void handle(const QueryStatus& /*command*/) { watch(); }

private:
    template <class Kind>
    RequestDone route(const Kind& command);
    /// Throws Error if there is none.
    [[nodiscard]] StudySession& study() const;
    void close();
    void publishProblems();

    Services services_;
    Publish publish_;
    Defer defer_;
    Models models_;
    LabelEditor labels_;
    CaseEditor editor_;
    CaseMeasurer measurer_{services_, editor_, labels_, publish_};
    PatientCases patient_{services_, labels_, editor_, publish_};
    Aligner aligner_{services_, editor_, publish_, defer_};
    StudyThreads threads_;
    MeasureExport export_;
    std::unique_ptr<StudySession> study_;

    std::string storageProblem_;  ///< These two as the client knows them.
    LearningChanged learning_;
};

}  // namespace limn
