#include <QMenu>
#include <algorithm>
#include <set>

#include "engine/core/tools/Deriving.h"
#include "engine/core/volume/StandardNames.h"
#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/Options.h"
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

bool isOutOfDate(const Session& session, LabelValue label) {
    return std::ranges::count(session.draft().outOfDate, label) > 0;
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
    if (label.derivation)
        row.tip = row.text + " = " + toQt(describe(*label.derivation, bench.session.labels()));
    else if (label.overlaps)
        row.tip = row.text + " may overlap other labels";
    if (isOutOfDate(bench.session, label.value))
        row.buttons.insert(row.buttons.begin(),
                           {"update", "Out of date: it no longer follows from its rule. Click to update it.", false});
    if (label.derivation || !bench.session.study() || voxelsOf(bench, label.value) > 0) return row;
    const bool absent = isMarkedAbsent(bench.session, label.value);
    row.detail = absent ? "absent" : "";
    row.buttons.insert(row.buttons.begin(), absenceButton(absent));
    return row;
}

RowList::Row rowOfGroup(const Workbench& bench, const LabelScheme& members, bool folded) {
    const bool hidden =
        std::ranges::none_of(members, [&](const Label& label) { return bench.palette().shows(label.value); });
    const bool locked = std::ranges::all_of(members, &Label::locked);
    return {.text = toQt(members.front().group),
            .detail = QString::number(members.size()),
            .icon = folded ? "folded" : "unfolded",
            .buttons = {{hidden ? "hidden" : "shown", hidden ? "Show them all" : "Hide them all", !hidden},
                        {locked ? "locked" : "unlocked", locked ? "Unlock them all" : "Lock them all", !locked}}};
}

/// The labels whose names hold what is typed below them: first those without a group, and then each group.
class LabelRows : public RowList {
public:
    explicit LabelRows(Workbench& bench) : RowList("labels", "Labels"), bench_(bench) {
        Session& session = bench.session;
        for (Signal<int>* clicked : {&rowClicked, &rowRightClicked})
            clicked->connect([this](int row) {
                if (!listed_[row].isGroup) bench_.activeLabel.set(listed_[row].labels.front().value);
            });
        rowClicked.connect([this](int row) {
            if (!listed_[row].isGroup) return;
            if (const std::string group = listed_[row].labels.front().group; folded_.erase(group) == 0)
                folded_.insert(group);
            list();
        });
        rowDoubleClicked.connect([this](int row) {
            if (!listed_[row].isGroup) bench_.trigger(Action::JumpToLabel);
        });
        buttonClicked.connect([this](int row, int button) {
            press(LabelScheme(listed_[row].labels), static_cast<int>(rows()[row].buttons.size()) - 1 - button);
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
        const Label* standard = findLabel(standardLabels(), name);
        if (!name.empty()) bench_.session.send(AddLabel{name, standard != nullptr && standard->overlaps}, choose);
    }

    Setting<QString> typed;

private:
    struct Listed {
        LabelScheme labels;
        bool isGroup = false;
    };

    void list() {
        std::vector<LabelScheme> groups(1);
        for (const Label& label : bench_.session.labels()) {
            if (!typed().isEmpty() && !toQt(label.name).contains(typed(), Qt::CaseInsensitive)) continue;
            const auto own = label.group.empty()
                                 ? groups.begin()
                                 : std::find_if(groups.begin() + 1, groups.end(), [&](const LabelScheme& one) {
                                       return one.front().group == label.group;
                                   });
            (own != groups.end() ? *own : groups.emplace_back()).push_back(label);
        }
        listed_.clear();
        std::vector<Row> shown;
        for (const LabelScheme& members : groups) {
            const bool isNamed = &members != groups.data();
            const bool folded = isNamed && typed().isEmpty() && folded_.contains(members.front().group);
            if (isNamed) {
                listed_.push_back({members, true});
                shown.push_back(rowOfGroup(bench_, members, folded));
            }
            for (const Label& label : members) {
                if (folded && label.value != bench_.activeLabel()) continue;
                listed_.push_back({{label}});
                shown.push_back(rowOf(bench_, label));
            }
        }
        setPlaceholder(typed().isEmpty() ? "No labels yet. Name the first structure below, then click on it."
                                         : "Enter adds this label.");
        setRows(std::move(shown));
    }

    void press(const LabelScheme& labels, int fromRight) {
        Session& session = bench_.session;
        const bool locked = std::ranges::all_of(labels, &Label::locked);
        const bool shown =
            std::ranges::any_of(labels, [this](const Label& label) { return bench_.palette().shows(label.value); });
        for (const Label& label : labels)
            if (fromRight == 0) {
                session.send(SetLock{label.name, !locked});
            } else if (fromRight == 1) {
                bench_.solo.set(false);
                bench_.changeLook(label.value, [shown](LabelLook& look) { look.hidden = shown; });
            } else if (label.derivation) {
                session.send(UpdateDerived{label.name});
            } else {
                session.send(MarkAbsent{label.name, !isMarkedAbsent(session, label.value)});
            }
    }

    Workbench& bench_;
    std::vector<Listed> listed_;
    std::set<std::string> folded_;
};

QWidget* makeNameField(Workbench& bench, LabelRows* list) {
    auto* field = new TextField("newLabel", "+  Add or find a label");
    QObject::connect(field, &QLineEdit::textChanged, [list](const QString& text) { list->typed.set(text.trimmed()); });
    offerStandardNames(*field);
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
                return !label.derivation && voxelsOf(bench, label.value) == 0 && !isMarkedAbsent(session, label.value);
            });
            unannotated->setText(session.study() && count > 0 ? QString("%1 not annotated").arg(count) : QString());
        },
        session.labelsChanged, session.caseOpened, session.maskChanged, session.progressed);
    return panel;
}

}  // namespace limn::ui
