#pragma once

#include <QElapsedTimer>
#include <QWidget>
#include <memory>

#include "ui/DemoOpener.h"
#include "ui/FileFlow.h"
#include "ui/state/Bookmark.h"
#include "ui/tools/Toolbox.h"

namespace limn::ui {

class RunsWindow;

/// Lays out the views and panels, and turns keys into actions.
class MainWindow : public QWidget {
public:
    explicit MainWindow(WindowOptions options);
    ~MainWindow() override;

    [[nodiscard]] Workbench& bench() { return bench_; }
    [[nodiscard]] FileFlow& files() { return files_; }

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    [[nodiscard]] QWidget* makeMiddle(const std::function<void(const std::filesystem::path&)>& open);
    void showTitle();
    void showRuns();

    WindowOptions options_;
    Workbench bench_;
    Toolbox toolbox_;
    FileFlow files_;
    DemoOpener demo_;
    Bookmark bookmark_;
    QElapsedTimer keyHeld_;
    RunsWindow* runs_ = nullptr;  ///< Made when it is first asked for.
    bool editsSettled_ = false, runsSettled_ = false;
    std::unique_ptr<QWidget> body_;  ///< Last, so that the panels go before what they refer to.
};

}  // namespace limn::ui
