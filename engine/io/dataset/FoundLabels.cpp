#include "engine/io/dataset/ListedLabels.h"

#include <algorithm>
#include <format>
#include <map>
#include <mutex>
#include <set>

#include "engine/core/volume/Scheme.h"
#include "engine/io/file/Limits.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/segmentation/ImpliedNames.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/OwnNames.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// None if the file cannot be read, or is an image: whoever opens its case reports that.
std::vector<LabelValue> valuesOfCase(const DatasetCase& item) try {
    std::vector<LabelValue> values = valuesIn(readLabelsAsStored(item.label));
    std::erase(values, item.ignored);
    return values.size() > mostLabels ? std::vector<LabelValue>() : values;
} catch (const Error&) {
    return {};
}

std::set<LabelValue> valuesOfCases(const std::vector<DatasetCase*>& cases) {
    std::mutex mutex;
    std::set<LabelValue> values;
    const auto add = [&](std::size_t n) {
        const std::vector<LabelValue> own = valuesOfCase(*cases[n]);
        const std::scoped_lock lock(mutex);
        values.insert(own.begin(), own.end());
    };
    inParallel(cases.size(), add, imageReadingThreads());
    return values;
}

/// What one file calls its values.
struct FileNames {
    fs::path file{};
    LabelScheme names{};
    bool submitted = false, ofMasks = false;
    /// Whether it stands for every label of its dataset's table, and not only for those that it names.
    bool complete = true;
};

FileNames namesOfFile(const fs::path& file) try {
    FileNames found{file, ownNamesOf(file), wasSubmitted(file)};
    if (!found.names.empty())
        found.complete = !namesInHeader(file).empty() && !wasSavedByLimn(file) && !wasExported(file);
    return found;
} catch (const Error&) {
    return {file};  // Whoever opens this case reports it.
}

bool wasCut(const NamedMask& mask, const LabelScheme& own) try {
    return labelCutInto(mask.file, mask.name, own) != nullptr;
} catch (const Error&) {
    return false;  // Whoever opens this case reports it.
}

/// Whether the files that name their values all give a name the same one.
bool numberAlike(const std::vector<FileNames>& files) {
    std::map<LabelValue, std::string> names;
    std::map<std::string, LabelValue> values;
    for (const FileNames& one : files)
        for (const Label& label : one.names)
            if ((one.ofMasks && !one.complete) || names.emplace(label.value, label.name).first->second != label.name ||
                values.emplace(label.name, label.value).first->second != label.value)
                return false;
    return true;
}

class LabelFinder {
public:
    LabelFinder(Dataset& dataset, StudyLabels study, fs::path tableFile)
        : dataset_(dataset),
          table_(dataset.labels),
          tableFile_(std::move(tableFile)),
          lister_(dataset, std::move(study), tableFile_),
          hasScheme_(!dataset.labels.empty()) {}

    void run() {
        settleLoneMasks();
        std::vector<FileNames> own(dataset_.cases.size());
        const auto name = [&](std::size_t n) { own[n] = namesOf(dataset_.cases[n], dataset_.cases[n].label); };
        inParallel(own.size(), name, imageReadingThreads());
        namePlaceholders(own);
        const bool alike = !hasScheme_ && numberAlike(own);
        if (!hasScheme_ && !alike) addUnnamedValues(own, "Its values are kept apart from theirs");
        for (std::size_t n = 0; n < own.size(); ++n) add(dataset_.cases[n], own[n]);
        std::vector<FileNames> listed = own;
        for (std::size_t n = 0; n < own.size(); ++n) {
            DatasetCase& item = dataset_.cases[n];
            if (!item.listedLabel.empty() && item.listedLabel != item.label)
                add(item, listed[n] = namesOf(item, item.listedLabel));
            add(item, namesOf(item, item.startLabel));
        }
        if (alike) addUnnamedValues(own, "Its values are taken to mean the same as theirs");
        for (std::size_t n = 0; n < own.size(); ++n) markAbsences(dataset_.cases[n], listed[n]);
    }

private:
    // Where every case has one file about the same thing, as in ct07_liver_seg, that may be the project's name.
    void settleLoneMasks() {
        std::set<std::string> names;
        std::vector<DatasetCase*> cases;
        for (DatasetCase& item : dataset_.cases) {
            for (const NamedMask& mask : item.legend.masks) names.insert(nameKey(mask.name));
            if (!item.legend.masks.empty()) cases.push_back(&item);
        }
        hasOneMaskName_ = names.size() == 1;
        if (!hasOneMaskName_) return;
        const std::string name = cases[0]->legend.masks[0].name;
        if (hasScheme_ && (lister_.knows(name) || labelNamedBy(name, dataset_.labels) != nullptr)) return;
        if (const auto values = hasScheme_ ? std::set<LabelValue>() : valuesOfCases(cases); values.size() == 1)
            std::ignore = lister_.list({{name, *values.begin()}});
        else
            for (DatasetCase* item : cases) item->legend.masks.clear();
    }

    FileNames namesOfMasks(std::vector<NamedMask>& masks) const {
        FileNames found{.file = masks[0].file, .ofMasks = true, .complete = hasOneMaskName_};
        for (NamedMask& mask : masks) {
            if (const Label* known = lister_.knows(mask.name) ? nullptr : labelNamedBy(mask.name, dataset_.labels))
                mask.name = known->name;
            found.names.push_back({mask.name, 1});
        }
        return found;
    }

    FileNames namesOf(DatasetCase& item, const fs::path& file) const {
        if (file.empty()) return {};
        std::vector<NamedMask>& masks = item.legend.masks;
        if (masks.empty() || masks[0].file != file) return namesOfFile(file);
        FileNames found = masks.size() > 1 ? FileNames() : namesOfFile(file);
        if (found.names.empty() || wasCut(masks[0], found.names)) return namesOfMasks(masks);
        masks.clear();
        return found;
    }

    // A study may have been opened before its files had names, or before Limn read those.
    void namePlaceholders(const std::vector<FileNames>& own) {
        const auto hasBareValues = [](const FileNames& one) {
            return one.ofMasks || (!one.file.empty() && one.names.empty() && !one.submitted);
        };
        if (std::ranges::none_of(dataset_.labels, isUnnamed) || std::ranges::any_of(own, hasBareValues)) return;
        for (const FileNames& one : own)
            for (const Label& named : one.submitted ? LabelScheme() : one.names)
                if (const auto holder = std::ranges::find(dataset_.labels, named.value, &Label::value);
                    holder != dataset_.labels.end() && isUnnamed(*holder) && !lister_.knows(named.name))
                    holder->name = named.name;
    }

    void add(DatasetCase& item, const FileNames& found) {
        if (found.submitted) return lister_.add(found.names);
        std::vector<LabelAlias>& aliases = item.legend.aliases;
        if (!found.names.empty()) {
            if (found.names != last_) lastAliases_ = lister_.list(last_ = found.names);
            aliases.insert(aliases.end(), lastAliases_.begin(), lastAliases_.end());
            if (!found.ofMasks) noteDisagreement(found.file, found.names);
        }
        if (!found.file.empty() && (found.names.empty() || found.ofMasks))
            aliases.insert(aliases.end(), lister_.aliasesOfTable().begin(), lister_.aliasesOfTable().end());
    }

    void noteDisagreement(const fs::path& file, const LabelScheme& names) {
        for (const Label& own : names)
            if (const Label* listed = disagrees_ ? nullptr : findLabel(table_, own.value);
                listed != nullptr && findLabel(table_, own.name) == nullptr) {
                dataset_.faults.emplace_back(
                    file,
                    std::format(R"(calls the value {} "{}", where {} has "{}". Limn follows it, and any file like it.)",
                                own.value, own.name, tableFile_.filename().string(), listed->name));
                disagrees_ = true;
            }
    }

    void addUnnamedValues(const std::vector<FileNames>& own, std::string_view outcome) {
        std::vector<DatasetCase*> unnamed;
        for (std::size_t n = 0; n < own.size(); ++n)
            if (own[n].names.empty() && !own[n].file.empty()) unnamed.push_back(&dataset_.cases[n]);
        const auto isNamed = [](const FileNames& one) { return !one.names.empty(); };
        if (!unnamed.empty() && std::ranges::any_of(own, isNamed))
            dataset_.faults.emplace_back(
                unnamed.front()->label,
                std::format("names no labels, though other files do. {}, and so are those of any like it. A "
                            "dataset.json would settle it.",
                            outcome));
        std::set<LabelValue> values = valuesOfCases(unnamed);
        for (std::size_t n = 0; n < own.size(); ++n)  // Limn leaves a "label N" out of the header.
            if (isNamed(own[n]) && !own[n].ofMasks && wasSavedByLimn(own[n].file))
                for (const LabelValue value : valuesOfCase(dataset_.cases[n]))
                    if (findLabel(own[n].names, value) == nullptr) values.insert(value);
        checkLabelCount(dataset_.folder, values.size());
        for (const LabelValue value : values)
            if (findLabel(dataset_.labels, value) == nullptr)
                dataset_.labels.push_back({placeholderName(value), value});
    }

    // A dataset's own label files are complete for its own labels, or for those that they name themselves. In any
    // other, an empty label may just not be drawn yet.
    void markAbsences(DatasetCase& item, const FileNames& own) const {
        if (item.listedLabel.empty() && (own.names.empty() || own.submitted || !wasExported(item.label))) return;
        if (own.complete)
            for (const Label& label : table_.empty() && own.names.empty() ? dataset_.labels : lister_.table())
                item.markAbsent(label.value, true);
        for (const LabelAlias& alias : item.legend.aliases)
            if (!alias.name.empty() && findLabel(own.names, alias.name) != nullptr) item.markAbsent(alias.value, true);
    }

    Dataset& dataset_;
    LabelScheme table_;
    fs::path tableFile_;
    LabelLister lister_;
    bool hasScheme_, hasOneMaskName_ = false, disagrees_ = false;
    LabelScheme last_;  ///< Most files have the same names as the one before.
    std::vector<LabelAlias> lastAliases_;
};

}  // namespace

void addFoundLabels(Dataset& dataset, StudyLabels study, const fs::path& tableFile) {
    LabelFinder(dataset, std::move(study), tableFile).run();
}

}  // namespace limn::io
