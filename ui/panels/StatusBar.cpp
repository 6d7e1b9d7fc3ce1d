#include <algorithm>

#include "ui/panels/Panels.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

QString withUnits(float value, const Image& image) { return (shortNumber(value) + " " + toQt(image.units)).trimmed(); }

// Under the pointer, or else at the crosshair.
QString readout(const Workbench& bench) {
    const auto shown = bench.session.shown();
    const VoxelIndex voxel = bench.pointer().value_or(bench.crosshair());
    if (!shown || !shown->image().grid.contains(voxel)) return {};
    const Image& image = shown->image();
    const auto along = [](double mm, const char* negative, const char* positive) {
        return QString("%1 %2").arg(mm < 0 ? negative : positive).arg(std::abs(mm), 0, 'f', 1);
    };
    const WorldPoint point = image.grid.pointAt(voxel);
    const float value =
        image.channel(std::min(bench.display.channel(), image.channels - 1))[image.grid.offsetOf(voxel)];
    QStringList parts{QString("%1, %2, %3").arg(voxel.i).arg(voxel.j).arg(voxel.k)};
    if (image.hasSpacing)
        parts << along(point.x, "R", "L") + "  " + along(point.y, "A", "P") + "  " + along(point.z, "I", "S") + " mm";
    if (contains(image.unmeasured, voxel, image.grid))
        parts << "no data";
    else
        parts << (image.looksLikeCt() ? QString("%1 HU").arg(std::lround(value)) : withUnits(value, image));
    if (const std::optional<Fusion>& fused = bench.display.fusion())
        parts << "fused " + withUnits(fused->image->channel(fused->channel)[image.grid.offsetOf(voxel)], *fused->image);
    QStringList names;
    for (const LabelValue held : shown->layers().labelsAt(voxel))
        if (const Label* label = findLabel(bench.session.labels(), held)) names << toQt(label->name);
    if (!names.isEmpty()) parts << names.join(", ");
    return parts.join("   ·   ");
}

QString answerHint(const Workbench& bench) {
    const std::optional<ShownAnswer>& answer = bench.session.draft().answer;
    if (!answer) return {};
    if (answer->count == 1U) return "The only answer";
    QString hint = QString("Answer %1").arg(answer->number);
    if (answer->count) hint += QString(" of %1").arg(*answer->count);
    const QString keys = bench.keys().describe(Action::Alternative);
    return keys.isEmpty() ? hint : hint + " · " + keys + " for another";
}

QString unsureHint(const Workbench& bench) {
    const std::vector<UnsurePlace>&places = bench.session.unsurePlaces(), &visited = bench.visitedPlaces();
    if (places.empty()) return {};
    const auto current = visited.empty() ? places.end() : std::ranges::find(places, visited.back());
    if (current == places.end()) return countOf(places.size(), "unsure place");
    return QString("Unsure place %1 of %2").arg(current - places.begin() + 1).arg(places.size());
}

QString savedState(const Session& session) {
    if (!session.shown()) return {};
    if (session.stored()) return session.study() || session.draft().canUndo ? "Saved" : "No changes";
    return session.study() && session.storageProblem().empty() ? "Saving…" : "Not saved";
}

}  // namespace

QWidget* makeStatusBar(Workbench& bench) {
    Session& session = bench.session;
    QLabel* position = makeLabel({}, "", "readout");
    QLabel* hint = makeLabel({}, "muted", "hint");
    QLabel* unsure = makeLabel({}, "muted", "unsure");
    followKeys(bench, Action::NextUnsurePlace, *unsure);
    QLabel* lastClick = makeLabel({}, "", "lastClick");
    QLabel* device = makeLabel(toQt(bench.device.name), "muted", "device");
    QLabel* saved = makeLabel({}, "muted", "saved");
    for (QLabel* label : {position, hint}) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    lastClick->setToolTip("From the mouse button to the outline on the screen");
    lastClick->setFixedWidth(120);
    device->setToolTip(plainTip(toQt(bench.device.reason)));
    saved->setFixedWidth(70);
    for (QLabel* label : {lastClick, saved}) label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

    QWidget* bar = makePanel("statusBar");
    bar->setFixedHeight(25);
    layRow(bar, {{position, 2}, {hint, 1}, unsure, lastClick, device, saved}, {12, 1, 12, 0}, 16);

    follow([=, &bench] { position->setText(readout(bench)); }, bench.pointer.changed, bench.crosshair.changed,
           bench.display.channel.changed, bench.display.fusion.changed, session.caseOpened, session.maskChanged);
    follow(
        [=, &bench, &session] {
            const QString activity = toQt(session.activity());
            hint->setText(activity.isEmpty() ? answerHint(bench) : activity);
            saved->setText(savedState(session));
        },
        session.progressed, session.storageProblem.changed, bench.preferences.keys.changed);
    follow([=, &bench] { unsure->setText(unsureHint(bench)); }, session.unsurePlaces.changed,
           bench.visitedPlaces.changed);
    session.exportProgressed.connect([=](const ExportProgressed& progress) {
        hint->setText(progress.finished
                          ? QString()
                          : QString("Measuring case %1 of %2…").arg(progress.done + 1).arg(progress.cases));
    });
    bench.lastClickMs.changed.connect([=, &bench] {
        lastClick->setText(QString("Last click %1 ms").arg(std::lround(bench.lastClickMs().value_or(0))));
    });
    return bar;
}

}  // namespace limn::ui
