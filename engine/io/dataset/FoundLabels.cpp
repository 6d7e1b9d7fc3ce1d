#include "engine/io/dataset/FoundLabels.h"

#include <algorithm>
#include <format>
#include <mutex>
#include <set>

#include "engine/core/volume/Scheme.h"
#include "engine/io/Limits.h"
#include "engine/io/Parallel.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/MaskNames.h"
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
    constexpr std::size_t mostThreads = 4;  // Each holds a whole label.
    std::mutex mutex;
    std::set<LabelValue> values;
    const auto add = [&](std::size_t n) {
        const std::vector<LabelValue> own = valuesOfCase(*cases[n]);
        const std::scoped_lock lock(mutex);
        values.insert(own.begin(), own.end());
    };
    inParallel(cases.size(), add, std::min(readingThreads(), mostThreads));
    return values;
}

/// What one file calls its values.
struct FileNames {
    LabelScheme names{};
    bool submitted = false;
    /// Whether it stands for every label of its dataset's table, and not only for those that it names.
    bool complete = true;
};

FileNames namesOfFile(const fs::path& file) try {
    FileNames found{ownNamesOf(file), wasSubmitted(file)};
    if (!found.names.empty())
        found.complete = !namesInHeader(file).empty() && !wasSavedByLimn(file) && !wasExported(file);
    return found;
} catch (const Error&) {
    return {};  // Whoever opens this case reports it.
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
        std::vector<FileNames> own, listed;
        for (DatasetCase& item : dataset_.cases) {
            own.push_back(addNamesOf(item, item.label));
            listed.push_back(item.listedLabel.empty() || item.listedLabel == item.label
                                 ? own.back()
                                 : addNamesOf(item, item.listedLabel));
        }
        for (DatasetCase& item : dataset_.cases) addNamesOf(item, item.startLabel);
        if (!hasScheme_) addUnnamedValues(own);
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
        FileNames found{.complete = hasOneMaskName_};
        for (NamedMask& mask : masks) {
            if (const Label* known = lister_.knows(mask.name) ? nullptr : labelNamedBy(mask.name, dataset_.labels))
                mask.name = known->name;
            found.names.push_back({mask.name, 1});
        }
        return found;
    }

    FileNames addNamesOf(DatasetCase& item, const fs::path& file) {
        if (file.empty()) return {};
        std::vector<NamedMask>& masks = item.legend.masks;
        const bool hasMasks = !masks.empty() && masks[0].file == file;
        FileNames found = hasMasks && masks.size() > 1 ? FileNames() : namesOfFile(file);
        if (hasMasks && found.names.empty())
            found = namesOfMasks(masks);
        else if (hasMasks)
            masks.clear();

        std::vector<LabelAlias>& aliases = item.legend.aliases;
        if (found.submitted) {
            lister_.add(found.names);
        } else if (!found.names.empty()) {
            if (found.names != last_) lastAliases_ = lister_.list(last_ = found.names);
            aliases.insert(aliases.end(), lastAliases_.begin(), lastAliases_.end());
            if (masks.empty()) noteDisagreement(file, found.names);
        }
        if (!found.submitted && (found.names.empty() || !masks.empty()))
            aliases.insert(aliases.end(), lister_.aliasesOfTable().begin(), lister_.aliasesOfTable().end());
        return found;
    }

    void noteDisagreement(const fs::path& file, const LabelScheme& names) {
        for (const Label& own : names)
            if (const Label* listed = disagrees_ ? nullptr : findLabel(table_, own.value);
                listed != nullptr && findLabel(table_, own.name) == nullptr) {
                dataset_.faults.push_back(std::format(
                    R"({}: calls the value {} "{}", where {} has "{}". Limn follows it, and any file like it.)",
                    file.string(), own.value, own.name, tableFile_.filename().string(), listed->name));
                disagrees_ = true;
            }
    }

    // With no scheme for the whole dataset, files that name nothing can be matched to the others only by value.
    void addUnnamedValues(const std::vector<FileNames>& own) {
        std::vector<DatasetCase*> unnamed;
        for (std::size_t n = 0; n < own.size(); ++n)
            if (own[n].names.empty() && !dataset_.cases[n].label.empty()) unnamed.push_back(&dataset_.cases[n]);
        if (!dataset_.labels.empty() && !unnamed.empty())
            dataset_.faults.push_back(std::format(
                "{}: names no labels, though other files do. Its values are taken to mean the same as theirs, "
                "and so are those of any like it. A dataset.json would settle it.",
                unnamed.front()->label.string()));
        for (std::size_t n = 0; n < own.size(); ++n)  // Limn leaves a "label N" out of the header.
            if (!own[n].names.empty() && wasSavedByLimn(dataset_.cases[n].label)) unnamed.push_back(&dataset_.cases[n]);
        const std::set<LabelValue> values = valuesOfCases(unnamed);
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
