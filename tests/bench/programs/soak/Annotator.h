#pragma once

#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/bench/programs/Window.h"
#include "tests/bench/programs/soak/Ledger.h"
#include "ui/views/SliceView.h"

namespace limn::ui {

/// Does random things in the window with the mouse and the keys, and never waits for the engine.
class Annotator {
public:
    struct Act {
        const char* name;
        double weight;
        bool edits;  ///< As one undo step.
        std::function<void()> perform;
        std::function<void()> prepare{};  ///< For one that would seldom find anything to do.
    };
    /// A voxel that was pointed at, and must take that label unless a lock keeps it.
    struct Mark {
        VoxelIndex voxel;
        LabelValue label;
    };

    Annotator(MainWindow& window, Ledger& ledger, unsigned seed);

    [[nodiscard]] const std::vector<Act>& acts() const { return acts_; }
    [[nodiscard]] const Act& chooseAct();
    [[nodiscard]] int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
    [[nodiscard]] bool chance(double share) { return std::bernoulli_distribution(share)(random_); }

    /// Presses the action's key.
    void press(Action action, int times = 1);
    void submit();

    std::optional<Mark> mark;  ///< Of the last act.

private:
    using Path = std::vector<QPointF>;
    struct Aim {
        SliceView& view;
        QPointF at;
        std::optional<VoxelIndex> voxel;
    };

    void addTools();
    void addOtherActs();

    /// In one of the slice views that are shown; more often than not, at a label.
    [[nodiscard]] Aim aim();
    [[nodiscard]] Path strokeFrom(const Aim& start);
    [[nodiscard]] Path ringAround(QPointF centre, double radius);
    [[nodiscard]] Path ringAround(const Aim& centre);
    [[nodiscard]] Qt::MouseButton anyButton() { return chance(0.75) ? Qt::LeftButton : Qt::RightButton; }
    void drag(QWidget& view, const Path& path, Qt::MouseButton button);

    /// Also changes some of its options.
    void take(Action tool);
    void pointWith(Action tool);
    void strokeWith(Action tool);
    void encircleWith(Action tool);
    void apply(Action tool);
    void drawPolygon();
    void drawHole();
    void eraseSlice();
    void grow();
    void derive();
    void toggleSideWindow();
    void workIn3d();
    void clickInList(const char* name, int row, std::optional<int> buttonFromRight = {});
    void openCase();
    void toggleLock();
    void addLabel();

    MainWindow& window_;
    Workbench& bench_;
    Ledger& ledger_;
    std::mt19937 random_;
    std::vector<Act> acts_;
};

}  // namespace limn::ui
