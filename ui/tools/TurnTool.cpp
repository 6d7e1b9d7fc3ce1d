#include <cmath>

#include "ui/tools/Tool.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// A drag around the crosshair turns its lines, and with them the other two planes. The options make slabs.
class TurnTool : public Tool {
public:
    explicit TurnTool(Workbench& bench) : Tool(bench, "Drag around the crosshair to tilt the other two planes") {
        Setting<Reformat>& reformat = bench.display.reformat;
        follow(
            [this, &reformat] {
                const Reformat now = reformat();
                slabMm_.set(now.slabMm);
                slab_.set(static_cast<int>(now.slab));
            },
            reformat.changed);
        slabMm_.changed.connect([this, &reformat] { reformat.set({reformat().axes, slabMm_(), reformat().slab}); });
        slab_.changed.connect([this, &reformat] {
            reformat.set({reformat().axes, reformat().slabMm, static_cast<Reformat::Slab>(slab_())});
        });
    }

    [[nodiscard]] bool edits() const override { return false; }
    [[nodiscard]] QWidget* makeOptions() override {
        return makeRow({makeLabel("Slab", "muted"),
                        makeNumber("slabMm", "Thickness of the slab", slabMm_, 0, Reformat::thickestMm, "mm"),
                        makeChoice("slab", "Kind of slab", slab_, {"Maximum", "Minimum", "Mean"}),
                        makeButton(bench_, Action::Straighten)});
    }

    void press(const Pointer& pointer) override { last_ = armOf(pointer); }
    void drag(const Pointer& pointer) override {
        const std::optional<Vector3> arm = armOf(pointer), before = std::exchange(last_, arm);
        if (!arm || !before) return;
        Reformat turned = bench_.display.reformat();
        const int axis = static_cast<int>(pointer.frame.plane);
        turned.turn(axis, std::atan2(dot(cross(*before, *arm), turned.axes[axis]), dot(*before, *arm)));
        bench_.display.reformat.set(turned);
    }

private:
    /// Nothing close to the crosshair, where a pixel would be a large angle.
    [[nodiscard]] std::optional<Vector3> armOf(const Pointer& pointer) const {
        const QPointF arm = pointer.at - pointer.frame.centreOf(bench_.crosshair());
        if (arm.manhattanLength() < 12) return std::nullopt;
        return pointer.frame.geometry.directionOf({arm.x(), arm.y()});
    }

    Setting<double> slabMm_;
    Setting<int> slab_;
    std::optional<Vector3> last_;
};

}  // namespace

std::unique_ptr<Tool> makeTurnTool(Workbench& bench) { return std::make_unique<TurnTool>(bench); }

}  // namespace limn::ui
