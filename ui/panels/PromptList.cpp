#include <ranges>

#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

RowList::Row rowOf(const Prompt& prompt, const LabelScheme& labels) {
    constexpr std::array kinds{"click", "scribble", "box", "lasso"};
    const Label* label = findLabel(labels, prompt.label);
    return {.text = label != nullptr ? toQt(label->name) : QString(),
            .detail = QString(prompt.include ? "+ " : "− ") + kinds.at(static_cast<std::size_t>(prompt.kind)),
            .swatch = label != nullptr ? theme::colourOf(*label) : theme::muted,
            .buttons = {{"close", "Remove this prompt and what it changed"}}};
}

}  // namespace

QWidget* makePromptList(Workbench& bench) {
    Session& session = bench.session;
    const auto newestFirst = [&session] { return std::views::reverse(session.draft().prompts); };
    auto* list = new RowList("prompts", "Prompts");
    list->setPlaceholder("Your clicks on this case are listed here.");
    list->rowClicked.connect([=, &bench](int row) { bench.crosshair.set(newestFirst()[row].points.front()); });
    list->buttonClicked.connect(
        [=, &session](int row, int /*button*/) { session.send(RemovePrompt{newestFirst()[row].id}); });

    QLabel* heading = makeLabel("PROMPTS", "heading");
    heading->setIndent(6);
    QToolButton* another = makeSmallButton("alternative", bindingFor(Action::Alternative).name);
    followKeys(bench, Action::Alternative, *another);
    QObject::connect(another, &QToolButton::clicked, [&bench] { bench.trigger(Action::Alternative); });

    follow([=, &session] { another->setEnabled(session.acceptsEdits() && session.draft().answer); },
           session.progressed);
    follow(
        [=, &session] {
            std::vector<RowList::Row> rows;
            for (const Prompt& prompt : newestFirst()) rows.push_back(rowOf(prompt, session.labels()));
            list->setRows(std::move(rows));
        },
        session.promptsChanged, session.labelsChanged);
    return makeColumn({makeRow({{heading, 1}, another}), {list, 1}}, {6, 6, 6, 4}, 4);
}

}  // namespace limn::ui
