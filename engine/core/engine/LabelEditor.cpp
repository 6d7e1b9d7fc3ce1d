#include "engine/core/engine/LabelEditor.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/StandardNames.h"

namespace limn {
namespace {

LabelScheme without(LabelScheme scheme, LabelValue value) {
    std::erase_if(scheme, [value](const Label& label) { return label.value == value; });
    return scheme;
}

}  // namespace

LabelScheme withValuesOf(const LabelScheme& scheme, const LayeredMask& mask) {
    LabelScheme named = withValues(scheme, mask.extents().values());
    for (Label& label : named) label.overlaps |= mask.layerOf(label.value) != sharedLayer;
    return named;
}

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
        for (Label& label : scheme)
            if (const Label* stored = findLabel(arrived, label.value)) label.overlaps |= stored->overlaps;
        std::erase_if(arrived, [&](const Label& label) { return findLabel(scheme_, label.value) != nullptr; });
        scheme = withLabels(std::move(scheme), arrived);
        if (scheme != scheme_) study_->setLabels(scheme);
    }
    const LabelScheme before = std::exchange(scheme_, std::move(scheme));
    publish_(LabelsChanged{scheme_});
    if (!sameForTraining(scheme_, before)) redefined_();
}

void LabelEditor::remove(LabelValue value) {
    LabelScheme scheme = without(scheme_, value);
    for (Label& label : scheme) {
        std::erase(label.within, value);
        if (label.derivation && std::ranges::count(label.derivation->inputs(), value) > 0)
            throw Error(quotedNames({label.value}, scheme_) + " is derived from " + quotedNames({value}, scheme_) +
                        ". Change or forget that rule first.");
    }
    set(std::move(scheme));
    highestRemoved_ = std::max(highestRemoved_, value);
}

void LabelEditor::nameValuesOf(const LayeredMask& mask) {
    const LabelScheme named = withValuesOf(scheme_, mask);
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

LabelScheme LabelEditor::withAdded(LabelScheme scheme, const Label& label) const {
    requireOpen();
    // Taking the value of a label that was removed would give the new one whatever voxels that has left anywhere.
    const LabelValue highest = std::max(highestRemoved_, study_ ? study_->highestLabelValue() : LabelValue{0});
    LabelScheme taken = scheme;
    taken.push_back({.name = "", .value = highest, .colour = {1, 1, 1}});
    Label added = withNewLabel(taken, label.name).back();
    takeWhatIsMissing(added, label);
    added.group = label.group;
    if (const Label* standard = findLabel(standardLabels(), added.name)) {
        takeWhatIsMissing(added, {.name = {}, .terminology = standard->terminology, .roiType = standard->roiType});
        if (standard->colour != Label().colour && std::ranges::count(scheme, standard->colour, &Label::colour) == 0)
            added.colour = standard->colour;
    }
    scheme.push_back(std::move(added));
    return scheme;
}

void LabelEditor::handle(const AddLabel& command) {
    set(withAdded(scheme_, {.name = command.name, .overlaps = command.overlaps}));
}

void LabelEditor::handle(const ApplyTemplate& command) {
    LabelScheme scheme = scheme_;
    for (const Label& label : labelsOfTemplate(command.name))
        if (const Label* known = findLabel(scheme, label.name)) {
            Label& own = scheme[known - scheme.data()];
            takeWhatIsMissing(own, label);
            if (own.group.empty()) own.group = label.group;
        } else {
            scheme = withAdded(std::move(scheme), label);
        }
    set(std::move(scheme));
}

void LabelEditor::handle(const DescribeLabel& command) {
    const std::string type = command.roiType.value_or(""), code = command.codedAs.value_or("");
    if (type.size() > 16 || type.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos)
        throw Error("An ROI type is up to 16 capitals, digits and underscores, such as GTV or ORGAN.");
    const Label* standard = findLabel(standardLabels(), code);
    if (!code.empty() && standard == nullptr)
        throw Error("\"" + code + "\" is none of the standard names that Limn knows.");
    edit(command.label, [&](Label& label) {
        if (command.group) label.group = trimmed(*command.group);
        if (command.codedAs) label.terminology = standard != nullptr ? standard->terminology : "";
        if (command.roiType) label.roiType = type;
        if (command.forgetsRule) label.derivation.reset();
        label.overlaps |= command.overlaps;
    });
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
