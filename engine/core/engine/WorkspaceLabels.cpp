#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/engine/Workspace.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

LabelScheme without(LabelScheme labels, LabelValue value) {
    std::erase_if(labels, [value](const Label& label) { return label.value == value; });
    return labels;
}

}  // namespace

void Workspace::handle(const AddLabel& command) {
    requireOpenCase();
    // Taking the value of a label that was removed would give the new one whatever voxels that has left anywhere.
    const LabelValue highest = std::max(highestRemoved_, study_ ? study_->highestLabelValue() : LabelValue{0});
    LabelScheme labels = labels_, taken = labels_;
    taken.push_back({.name = "", .value = highest, .colour = {1, 1, 1}});
    labels.push_back(withNewLabel(taken, command.name).back());
    changeLabels(std::move(labels));
    publishLabels();
}

void Workspace::handle(const RenameLabel& command) {
    const std::string name = withNewLabel(without(labels_, valueOf(command.label)), command.name).back().name;
    const Label before = requireLabel(labels_, command.label);
    const Segmenter* model = models_.hasChosen() ? nullptr : models_.own();
    editLabel(command.label, [&](Label& label) { label.name = name; });

    const auto follow = [&](std::string& named) {
        if (findLabel({before}, named) != nullptr) named = name;
    };
    follow(rule_.label);
    std::ranges::for_each(rule_.hidden, follow);
    if (model != nullptr && findLabel(model->info().labels, before.name) != nullptr &&
        findLabel(model->info().labels, findLabel(namedAsIn(labels_, model->info().labels), before.value)->name) ==
            nullptr)
        publish_(Notice{"The model knows this label as \"" + before.name + "\", and has to learn it again as \"" +
                        name + "\"."});
}

void Workspace::handle(const RecolourLabel& command) {
    constexpr std::array<std::uint8_t, 3> notChosen{}, almostBlack{1, 1, 1};
    editLabel(command.label,
              [&](Label& label) { label.colour = command.colour == notChosen ? almostBlack : command.colour; });
}

void Workspace::handle(const RemoveLabel& command) {
    const LabelValue value = valueOf(command.label);
    if (editor_->draft().extents().voxelCount(value) > 0)
        throw Error("\"" + command.label + "\" is drawn in this case. Clear it before you remove it.");
    changeLabels(without(labels_, value));
    highestRemoved_ = std::max(highestRemoved_, value);
    editor_->publishDraft();
    publishLabels();
}

void Workspace::handle(const ImportLabels& command) {
    requireOpenCase();
    const LabelScheme table = services_.readLabelTable(command.file);
    LabelScheme labels;
    try {
        labels = withLabels(labels_, table);
    } catch (const Error& error) {
        throw Error(command.file, error.what());
    }
    changeLabels(std::move(labels));
    publishLabels();
}

void Workspace::handle(const ExportLabels& command) {
    requireOpenCase();
    OutputGate("export_labels", command.replace)
        .admit(command.file, study_ ? worklist_->folder() : editor_->imageFile())
        .write([&] { services_.writeLabelTable(command.file, labels_); });
}

void Workspace::handle(const SetLock& command) {
    editLabel(command.label, [&](Label& label) { label.locked = command.on; });
}

void Workspace::handle(const SetOverwrite& command) {
    if (command.rule.mode == Overwrite::OneLabel && editor_) std::ignore = valueOf(command.rule.label);
    rule_ = command.rule;
}

LabelValue Workspace::valueOf(const std::string& label) {
    requireOpenCase();
    return requireLabel(labels_, label).value;
}

void Workspace::editLabel(const std::string& label, const std::function<void(Label&)>& edit) {
    const LabelValue value = valueOf(label);
    LabelScheme labels = labels_;
    edit(*std::ranges::find(labels, value, &Label::value));
    changeLabels(std::move(labels));
    publishLabels();
}

void Workspace::changeLabels(LabelScheme labels) {
    if (study_) labels = withArrivedLabels(std::move(labels));
    if (study_ && labels != labels_) study_->setLabels(labels);
    const bool affectsTraining = !sameForTraining(labels, labels_);
    labels_ = std::move(labels);
    if (affectsTraining) preloader_.drop();  // Its values were given under the old names.
    if (learning_ && affectsTraining) learning_->restart();
}

// The study takes in the names that label files bring, also on other threads.
LabelScheme Workspace::withArrivedLabels(LabelScheme labels) const {
    LabelScheme arrived = study_->labels();
    std::erase_if(arrived, [&](const Label& label) { return findLabel(labels_, label.value) != nullptr; });
    return withLabels(std::move(labels), arrived);
}

void Workspace::publishLabels() {
    publish_(LabelsChanged{labels_});
    publishLearning();
}

}  // namespace limn
