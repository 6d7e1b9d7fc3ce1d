#pragma once

#include <QLabel>

#include "ui/runs/ComparisonView.h"
#include "ui/state/TaskQueue.h"

namespace limn::ui {

/// A validation case: the model's proposal beside the truth.
class ComparisonPage : public QWidget {
public:
    explicit ComparisonPage(WindowOptions options);
    ~ComparisonPage() override;

    void open(const RunInfo& run, const std::string& caseId);
    /// Also gives up a case that is still being worked out.
    void clear();

    Signal<> left;

private:
    [[nodiscard]] QWidget* makeSliceControls();
    void adopt(const Comparison& comparison);

    WindowOptions options_;
    ComparisonFrame frame_;
    QLabel *title_, *status_, *scores_;
    std::stop_source opening_;
    TaskQueue tasks_;
};

}  // namespace limn::ui
