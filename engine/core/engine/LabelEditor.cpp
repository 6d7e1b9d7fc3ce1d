#include "engine/core/engine/LabelEditor.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

LabelScheme without(LabelScheme scheme, LabelValue value) {
    std::erase_if(scheme, [value](const Label& label) { return label.value == value; });
    return scheme;
}

}  // namespace

LabelEditor::LabelEditor(const Services& services, Models& models, Publish publish, std::function<void()> redefined)
    : services_(services), models_(models), publish_(std::move(publish)), redefined_(std::move(redefined)) {}

void LabelEditor::open(std::shared_ptr<Study> study, std::filesystem::path source, LabelScheme scheme) {
    study_ = std::move(study);
    source_ = std::move(source);
    scheme_ = std::move(scheme);
    highestRemoved_ = 0;
}

void LabelEditor::requireOpen() const {
    if (source_.empty()) throw NothingOpen();
}

LabelValue LabelEditor::valueOf(const std::string& label) const {
    requireOpen();
    return requireLabel(scheme_, label).value;
}

void LabelEditor::set(LabelScheme scheme) {
    if (study_) {
        // The study takes in the names that label files bring, also on other threads.
        LabelScheme arrived = study_->labels();
        std::erase_if(arrived, [&](const Label& label) { return findLabel(scheme_, label.value) != nullptr; });
        scheme = withLabels(std::move(scheme), arrived);
        if (scheme != scheme_) study_->setLabels(scheme);
    }
    const LabelScheme before = std::exchange(scheme_, std::move(scheme));
    publish_(LabelsChanged{scheme_});
    if (!sameForTraining(scheme_, before)) redefined_();
}

void LabelEditor::remove(LabelValue value) {
    set(without(scheme_, value));
    highestRemoved_ = std::max(highestRemoved_, value);
}

void LabelEditor::nameValues(const std::vector<LabelValue>& values) {
    const LabelScheme named = withValues(scheme_, values);
    try {
        if (named != scheme_) set(named);
    } catch (const Error&) {
        scheme_ = named;  // The voxels are there. Their name comes back whenever the case opens.
        publish_(LabelsChanged{scheme_});
    }
}

void LabelEditor::edit(const std::string& label, const std::function<void(Label&)>& change) {
    LabelScheme scheme = scheme_;
    change(*std::ranges::find(scheme, valueOf(label), &Label::value));
    set(std::move(scheme));
}

void LabelEditor::handle(const AddLabel& command) {
    requireOpen();
    // Taking the value of a label that was removed would give the new one whatever voxels that has left anywhere.
    const LabelValue highest = std::max(highestRemoved_, study_ ? study_->highestLabelValue() : LabelValue{0});
    LabelScheme scheme = scheme_, taken = scheme_;
    taken.push_back({.name = "", .value = highest, .colour = {1, 1, 1}});
    scheme.push_back(withNewLabel(taken, command.name).back());
    set(std::move(scheme));
}

void LabelEditor::handle(const RenameLabel& command) {
    const std::string name = withNewLabel(without(scheme_, valueOf(command.label)), command.name).back().name;
    const Label before = requireLabel(scheme_, command.label);
    const Segmenter* model = models_.hasChosen() ? nullptr : models_.own();
    const LabelScheme known = model != nullptr ? model->info().labels : LabelScheme();
    edit(command.label, [&](Label& label) { label.name = name; });

    const auto follow = [&](std::string& named) {
        if (findLabel({before}, named) != nullptr) named = name;
    };
    follow(rule_.label);
    std::ranges::for_each(rule_.hidden, follow);
    if (findLabel(known, before.name) != nullptr &&
        findLabel(known, findLabel(namedAsIn(scheme_, known), before.value)->name) == nullptr)
        publish_(Notice{"The model knows this label as \"" + before.name + "\", and has to learn it again as \"" +
                        name + "\"."});
}

void LabelEditor::handle(const RecolourLabel& command) {
    constexpr std::array<std::uint8_t, 3> notChosen{}, almostBlack{1, 1, 1};
    edit(command.label,
         [&](Label& label) { label.colour = command.colour == notChosen ? almostBlack : command.colour; });
}

void LabelEditor::handle(const ImportLabels& command) {
    requireOpen();
    const LabelScheme table = services_.readLabelTable(command.file);
    LabelScheme scheme;
    try {
        scheme = withLabels(scheme_, table);
    } catch (const Error& error) {
        throw Error(command.file, error.what());
    }
    set(std::move(scheme));
}

void LabelEditor::handle(const ExportLabels& command) {
    requireOpen();
    OutputGate("export_labels", command.replace).admit(command.file, source_).write([&] {
        services_.writeLabelTable(command.file, scheme_);
    });
}

void LabelEditor::handle(const SetLock& command) {
    edit(command.label, [&](Label& label) { label.locked = command.on; });
}

void LabelEditor::handle(const SetOverwrite& command) {
    if (command.rule.mode == Overwrite::OneLabel && !source_.empty()) std::ignore = valueOf(command.rule.label);
    rule_ = command.rule;
}

}  // namespace limn
