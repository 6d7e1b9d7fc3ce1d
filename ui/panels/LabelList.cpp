#include <QMenu>
#include <algorithm>

#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/RowList.h"
#include "ui/widgets/TextField.h"

namespace limn::ui {
namespace {

std::int64_t voxelsOf(const Workbench& bench, LabelValue label) {
    const auto shown = bench.session.shown();
    return shown ? shown->extents().voxelCount(label) : 0;
}

QString volumeOf(const Workbench& bench, LabelValue label) {
    const auto voxels = static_cast<double>(voxelsOf(bench, label));
    if (voxels == 0) return "–";
    const Image& image = bench.session.shown()->image();
    if (!image.hasSpacing) return shortNumber(voxels) + " voxels";
    return shortNumber(voxels * image.grid.voxelVolumeMm3() / 1000) + " mL";
}

bool isMarkedAbsent(const Session& session, LabelValue label) {
    return std::ranges::count(session.draft().absentIfEmpty, label) > 0;
}

RowList::Button absenceButton(bool absent) {
    if (!absent) {
        return {"unannotated",
                "Not annotated: learning ignores this label in this case. If the structure is truly not in the scan, "
                "click to mark it absent."};
    }
    return {"absent",
            "Absent: the model learns that this structure is nowhere in this scan. If it is there but not outlined, "
            "click to mark it not annotated.",
            false};
}

RowList::Row rowOf(const Workbench& bench, const Label& label) {
    const bool hidden = !bench.palette().shows(label.value);
    RowList::Row row{
        .text = toQt(label.name),
        .detail = volumeOf(bench, label.value),
        .swatch = theme::colourOf(label),
        .buttons = {{hidden ? "hidden" : "shown", hidden ? "Show" : "Hide", !hidden},
                    {label.locked ? "locked" : "unlocked", label.locked ? "Unlock" : "Lock", !label.locked}},
        .current = label.value == bench.activeLabel()};
    if (!bench.session.study() || voxelsOf(bench, label.value) > 0) return row;
    const bool absent = isMarkedAbsent(bench.session, label.value);
    row.detail = absent ? "absent" : "";
    row.buttons.insert(row.buttons.begin(), absenceButton(absent));
    return row;
}

/// The labels whose names hold what is typed below them.
class LabelRows : public RowList {
public:
    explicit LabelRows(Workbench& bench) : RowList("labels"), bench_(bench) {
        Session& session = bench.session;
        for (Signal<int>* clicked : {&rowClicked, &rowRightClicked})
            clicked->connect([this](int row) { bench_.activeLabel.set(listed_[row].value); });
        rowDoubleClicked.connect([this](int /*row*/) { bench_.trigger(Action::JumpToLabel); });
        buttonClicked.connect([this](int row, int button) {
            press(Label(listed_[row]), static_cast<int>(rows()[row].buttons.size()) - 1 - button);
        });
        follow([this] { list(); }, session.labelsChanged, session.caseOpened, session.maskChanged, session.progressed,
               bench.activeLabel.changed, bench.palette.changed, typed.changed);
    }

    /// Makes the label of the typed name active, and adds it first if there is none.
    void enter() {
        const std::string name = typed().toStdString();
        const auto choose = [this, name](bool /*succeeded*/) {
            if (const Label* label = findLabel(bench_.session.labels(), name)) bench_.activeLabel.set(label->value);
        };
        if (findLabel(bench_.session.labels(), name) != nullptr) return choose(true);
        if (!name.empty()) bench_.session.send(AddLabel{name}, choose);
    }

    Setting<QString> typed;

private:
    void list() {
        listed_.clear();
        std::vector<Row> shown;
        for (const Label& label : bench_.session.labels()) {
            if (!typed().isEmpty() && !toQt(label.name).contains(typed(), Qt::CaseInsensitive)) continue;
            listed_.push_back(label);
            shown.push_back(rowOf(bench_, label));
        }
        setPlaceholder(typed().isEmpty() ? "No labels yet. Name the first structure below, then click on it."
                                         : "Enter adds this label.");
        setRows(std::move(shown));
    }

    void press(const Label& label, int fromRight) {
        if (fromRight == 0) {
            bench_.session.send(SetLock{label.name, !label.locked});
        } else if (fromRight == 1) {
            const bool shown = bench_.palette().shows(label.value);
            bench_.solo.set(false);
            bench_.changeLook(label.value, [shown](LabelLook& look) { look.hidden = shown; });
        } else {
            bench_.session.send(MarkAbsent{label.name, !isMarkedAbsent(bench_.session, label.value)});
        }
    }

    Workbench& bench_;
    LabelScheme listed_;
};

QWidget* makeNameField(Workbench& bench, LabelRows* list) {
    auto* field = new TextField("newLabel", "+  Add or find a label");
    QObject::connect(field, &QLineEdit::textChanged, [list](const QString& text) { list->typed.set(text.trimmed()); });
    field->entered.connect([list] { list->enter(); });
    for (Signal<>* done : {&field->entered, &field->escaped}) done->connect([field] { field->clear(); });
    bench.on(Action::AddLabel, [field] { field->setFocus(); });
    return field;
}

}  // namespace

QWidget* makeLabelList(Workbench& bench) {
    Session& session = bench.session;
    auto* list = new LabelRows(bench);
    QWidget* inspector = makeLabelInspector(bench);
    list->rowRightClicked.connect([inspector](int /*row*/) { inspector->findChild<QMenu*>()->popup(QCursor::pos()); });

    QLabel* unannotated = makeLabel({}, "muted", "unannotated");
    QBoxLayout* heading = layRow(nullptr, {{makeLabel("LABELS", "heading"), 1}, unannotated}, {6, 0, 6, 0});
    QWidget* panel = makeColumn({heading, {list, 1}, makeNameField(bench, list), inspector}, {6, 8, 6, 4}, 4);

    follow(
        [=, &bench, &session] {
            const auto count = std::ranges::count_if(session.labels(), [&](const Label& label) {
                return voxelsOf(bench, label.value) == 0 && !isMarkedAbsent(session, label.value);
            });
            unannotated->setText(session.study() && count > 0 ? QString("%1 not annotated").arg(count) : QString());
        },
        session.labelsChanged, session.caseOpened, session.maskChanged, session.progressed);
    return panel;
}

}  // namespace limn::ui
