#include <QPainter>
#include <utility>

#include "ui/drawing/Annotations.h"
#include "ui/theme/Theme.h"
#include "ui/tools/Tool.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// The ruler that is being dragged is the tool's own, and its second end follows the mouse. The case keeps the others.
class RulerTool : public Tool {
public:
    explicit RulerTool(Workbench& bench)
        : Tool(bench, "Drag a line, or one of its ends · right click on an end removes it") {}

    [[nodiscard]] bool editsActiveLabel() const override { return false; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeButton("clearRulers", "Remove all",
                          [this] { change([](std::vector<Ruler>& all) { all.clear(); }); });
    }

    void press(const Pointer& pointer) override {
        const Vector3 at = pointer.frame.inPatient(pointer.at);
        held_ = {{at, at}};
        grabbed_.reset();
        for (const Ruler& ruler : bench_.session.markups().rulers) {
            const std::optional<QLineF> line = pointer.frame.lineOf(ruler);
            for (const int end : {0, 1})
                if (line && QLineF(line->pointAt(end), pointer.at).length() < 8) {
                    held_ = {{ruler.ends[1 - end], ruler.ends[end]}};
                    grabbed_ = ruler;
                }
        }
        if (!pointer.inverse) return;
        held_ = Ruler{};
        release();
    }

    void drag(const Pointer& pointer) override {
        if (held_) held_->ends[1] = pointer.frame.inPatient(pointer.at);
    }

    // In one step, so that a ruler which is being moved is never lost.
    void release() override {
        if (!held_) return;
        change([now = *std::exchange(held_, std::nullopt), before = grabbed_](std::vector<Ruler>& all) {
            std::erase(all, before);
            if (now.lengthMm() > 0) all.push_back(now);
        });
    }

    bool drop() override { return std::exchange(held_, std::nullopt).has_value(); }

    void paint(QPainter& painter, const SliceFrame& frame, std::optional<QPointF> /*hover*/) const override {
        painter.setFont(theme::font(11));
        if (held_) paintRuler(painter, frame, *held_, bench_.session.shown()->image().hasSpacing ? " mm" : " voxels");
    }

private:
    void change(const std::function<void(std::vector<Ruler>&)>& how) {
        bench_.session.send(ChangeMarkups{[how](Markups& markups, const Grid& /*grid*/) { how(markups.rulers); }});
    }

    std::optional<Ruler> held_, grabbed_;
};

}  // namespace

std::unique_ptr<Tool> makeRulerTool(Workbench& bench) { return std::make_unique<RulerTool>(bench); }

}  // namespace limn::ui
