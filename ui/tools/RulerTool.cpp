#include <QLineF>
#include <utility>

#include "ui/tools/Tool.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// The ruler that is being dragged is the bench's last, and its second end follows the mouse.
class RulerTool : public Tool {
public:
    explicit RulerTool(Workbench& bench)
        : Tool(bench, "Drag a line, or one of its ends · right click on an end removes it") {}

    [[nodiscard]] bool edits() const override { return false; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeButton("clearRulers", "Remove all", [this] { bench_.rulers.set({}); });
    }

    void press(const Pointer& pointer) override {
        const SliceFrame& frame = pointer.frame;
        const auto grabbed = [&](render::SlicePoint end) {
            return QLineF(frame.pixelOf(end), pointer.at).length() < 8;
        };
        std::vector<Ruler> rulers = bench_.rulers();
        Ruler held{frame.plane, frame.slice, {frame.pointAt(pointer.at), frame.pointAt(pointer.at)}};
        const auto old = std::ranges::find_if(rulers, [&](const Ruler& ruler) {
            return ruler.plane == frame.plane && ruler.slice == frame.slice && std::ranges::any_of(ruler.ends, grabbed);
        });
        if (old != rulers.end()) {
            held.ends = grabbed(old->ends[1]) ? old->ends : std::array{old->ends[1], old->ends[0]};
            rulers.erase(old);
        }
        dragging_ = !pointer.inverse;
        if (dragging_) rulers.push_back(held);
        bench_.rulers.set(std::move(rulers));
    }

    void drag(const Pointer& pointer) override {
        std::vector<Ruler> rulers = bench_.rulers();
        if (!dragging_ || rulers.empty()) return;
        rulers.back().ends[1] = pointer.frame.pointAt(pointer.at);
        bench_.rulers.set(std::move(rulers));
    }

    void release() override {
        if (!bench_.rulers().empty() && bench_.rulers().back().lengthMm() == 0) drop();
        dragging_ = false;
    }

    bool drop() override {
        const std::vector<Ruler>& rulers = bench_.rulers();
        if (!std::exchange(dragging_, false) || rulers.empty()) return false;
        bench_.rulers.set({rulers.begin(), rulers.end() - 1});
        return true;
    }

private:
    bool dragging_ = false;
};

}  // namespace

std::unique_ptr<Tool> makeRulerTool(Workbench& bench) { return std::make_unique<RulerTool>(bench); }

}  // namespace limn::ui
