#include "ui/tools/ToolParts.h"

#include <utility>

#include "render/slice/Reslice.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"

namespace limn::ui {
namespace {

constexpr std::array planes{std::pair(render::Plane::Axial, "axial"), std::pair(render::Plane::Coronal, "coronal"),
                            std::pair(render::Plane::Sagittal, "sagittal")};

QWidget* makeRangeEnd(Workbench& bench, const char* name, const char* caption, Setting<double>& end) {
    QDoubleSpinBox* number = makeNumber(name, QString("Range ") + caption, end, -1e12, 1e12);
    number->setFixedWidth(62);
    const auto whole = [&bench] {
        const Image* image = bench.session.shown() ? &bench.toolImage().image : nullptr;
        return image != nullptr && image->max > image->min ? render::Contrast::between(image->min, image->max)
                                                           : render::Contrast{};
    };
    auto* slider = new ShareSlider("", "From the scan's least intensity to its greatest",
                                   [=](double share) { number->setValue(whole().black() + share * whole().width); });
    slider->setFixedWidth(72);
    follow(
        [=, &end] {
            const QSignalBlocker quiet(number);
            fitToIntensities(*number, whole().black(), whole().white());
            number->setValue(end());
        },
        bench.session.caseOpened, bench.toolsReadFused.changed, bench.display.fusion.changed);
    follow([=, &end] { slider->showShare((end() - whole().black()) / whole().width); }, end.changed,
           bench.session.caseOpened);
    return makeRow({makeLabel(caption, "muted"), number, slider});
}

}  // namespace

bool sendEdit(Workbench& bench, Command edit, const char* ifNothing) {
    Session& session = bench.session;
    return session.send(std::move(edit), [&session, ifNothing](bool succeeded) {
        const RequestDone& reply = session.lastReply();
        if (succeeded && reply.changedVoxels == 0 && reply.blocked.voxels == 0) session.noticed(ifNothing);
    });
}

VoxelIndex voxelSeen(const Pointer& pointer, const ReadImage& read) {
    const SliceFrame& frame = pointer.frame;
    return render::voxelSeenAt(read.image, read.channel, frame.geometry, frame.pointAt(pointer.at), frame.slice);
}

QWidget* makeFusedSwitch(Workbench& bench) {
    QToolButton* button = makeSwitch("toolsReadFused", bench.toolsReadFused, "On fused", "fuse",
                                     "Thresholds and prompts read the fused image, in place of the scan");
    QWidget* row = makeRow({button});
    follow([button, &bench] { button->setVisible(bench.display.fusion().has_value()); }, bench.display.fusion.changed);
    return row;
}

QWidget* makeRangeOptions(Workbench& bench) {
    return makeRow({makeFusedSwitch(bench), makeRangeEnd(bench, "rangeLow", "From", bench.rangeLow),
                    makeRangeEnd(bench, "rangeHigh", "to", bench.rangeHigh)});
}

QWidget* makeOptionalRange(Workbench& bench) {
    QWidget* range = makeRangeOptions(bench);
    QWidget* row = makeRow(
        {makeSwitch("onlyInRange", bench.onlyInRange, "Range", "threshold", "Change only a range of intensities"),
         range});
    follow([range, &bench] { range->setVisible(bench.onlyInRange()); }, bench.onlyInRange.changed);
    return row;
}

std::optional<IntensityRange> optionalRange(const Workbench& bench) {
    return bench.onlyInRange() ? std::optional(bench.range()) : std::nullopt;
}

QWidget* PlaneChoice::makeControl(const QString& none, const QString& each) {
    QStringList choices{none};
    for (const auto& [plane, name] : planes) choices << each.arg(name);
    return makeChoice("plane", "Plane", choice_, choices);
}

std::optional<int> PlaneChoice::fileAxis(const Workbench& bench) const {
    if (choice_() == 0) return {};
    return bench.geometryOf(planes.at(choice_() - 1).first).fileAxis();
}

}  // namespace limn::ui
