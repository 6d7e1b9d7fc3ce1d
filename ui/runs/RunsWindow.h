#pragma once

#include <QWidget>

#include "ui/runs/RunBoard.h"
#include "ui/state/WindowOptions.h"

namespace limn::ui {

class ComparisonPage;

/// Launches trainings, and follows all of the user's. Closing it only hides it.
class RunsWindow : public QWidget {
public:
    RunsWindow(const WindowOptions& options, QWidget* parent);

    /// Brings it to the front. A new run is offered `dataset`.
    void present(const std::filesystem::path& dataset);
    /// Whether runs that it launched would stop if it went.
    [[nodiscard]] bool holdsRuns() { return board_.tiedRuns() > 0; }
    /// Asks whether they should stop or go on. `proceed` is called unless the user cancels.
    void settleRuns(const std::function<void()>& proceed);

protected:
    void showEvent(QShowEvent* /*event*/) override { board_.setWatching(true); }
    void hideEvent(QHideEvent* /*event*/) override { board_.setWatching(false); }

private:
    [[nodiscard]] QWidget* makeSide(ComparisonPage& comparison);
    [[nodiscard]] QWidget* makeRunList();
    [[nodiscard]] QWidget* makeWorstCases(ComparisonPage& comparison);
    [[nodiscard]] QWidget* makeNotice();

    RunBoard board_;
    Setting<QString> dataset_;
    Setting<std::string> comparedCase_;
    std::unique_ptr<QWidget> body_;  ///< Last, so that the pages go before what they refer to.
};

}  // namespace limn::ui
