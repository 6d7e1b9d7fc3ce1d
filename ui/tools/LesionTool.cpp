#include "ui/tools/ToolParts.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

/// Outlines the uptake under a click, on the PET if there is one.
class LesionTool : public Tool {
public:
    explicit LesionTool(Workbench& bench) : Tool(bench, "Click on uptake, also in the MIP · right erases") {}

    [[nodiscard]] QWidget* makeOptions() override {
        QWidget *percent = makeNumber("lesionPercent", "Share of the maximum", percent_, 1, 99, "%"),
                *value = makeNumber("lesionValue", "Fixed value", value_, 0, 1e9);
        QLabel* units = makeLabel({}, "muted", "lesionUnits");
        QWidget* row = makeRow({makeChoice("lesionRule", "Rule", isFixed_, {"Of its maximum", "Fixed value"}), percent,
                                value, units, makeButton(bench_, Action::FindUptake)});
        follow(
            [=, this] {
                percent->setVisible(isFixed_() == 0);
                for (QWidget* part : std::initializer_list<QWidget*>{value, units}) part->setVisible(isFixed_() != 0);
                if (bench_.session.shown()) units->setText(unitsOf(bench_.petImage().image));
            },
            isFixed_.changed, bench_.session.caseOpened, bench_.display.fusion.changed);
        return row;
    }

    void press(const Pointer& pointer) override {
        if (pointer.frame.onImage(pointer.at)) send(voxelSeen(pointer, bench_.petImage()), pointer.inverse);
    }
    void pick(VoxelIndex voxel) override { send(voxel, false); }

private:
    void send(VoxelIndex voxel, bool erase) {
        const Label* label = bench_.labelToEdit();
        if (label == nullptr) return;
        const ReadImage pet = bench_.petImage();
        const bool isPercent = isFixed_() == 0;
        Session& session = bench_.session;
        session.send(
            OutlineLesion{
                label->name, {voxel}, isPercent ? percent_() : value_(), isPercent, pet.channel, pet.fused, erase},
            [&session, erase, units = unitsOf(pet.image)](bool succeeded) {
                const std::optional<LesionLevels>& found = session.lastReply().lesion;
                if (succeeded && found && !erase)
                    session.noticed(QString("Outlined at %1, with a maximum of %2 %3.")
                                        .arg(shortNumber(found->threshold), shortNumber(found->maximum), units)
                                        .toStdString());
            });
        bench_.crosshair.set(voxel);
    }

    Setting<int> isFixed_;
    Setting<double> percent_{OutlineLesion().level}, value_{2.5};
};

}  // namespace

std::unique_ptr<Tool> makeLesionTool(Workbench& bench) { return std::make_unique<LesionTool>(bench); }

}  // namespace limn::ui
