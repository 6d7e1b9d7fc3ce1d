#include "engine/io/segmentation/OwnNames.h"

#include <algorithm>
#include <format>
#include <map>
#include <mutex>
#include <ranges>
#include <span>
#include <tuple>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/segmentation/Masks.h"
#include "engine/io/segmentation/SlicerSegments.h"
#include "engine/io/store/StudyStore.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
/// By tag and id: "final/ct07".
using NamesByLabel = std::map<std::string, LabelScheme>;

// MONAI Label's Slicer plugin gives a segment's place among all segments as its `idx`, but numbers only those that it
// exports. With the background first, the index says 2 and 3 where the voxels are 1 and 2. So the voxels decide.
bool isNumberedByPlace(const LabelScheme& names, std::span<const fs::path> files) {
    const auto isListed = [&](LabelValue value) { return findLabel(names, value) != nullptr; };
    for (const fs::path& file : files.first(std::min<std::size_t>(files.size(), 20))) try {
            const std::vector<LabelValue> held = valuesIn(readLabelsAsStored(file));
            const bool fitsIndex = std::ranges::all_of(held, isListed);
            const bool fitsPlaces = held.empty() || held.back() <= names.size();
            if (fitsIndex != fitsPlaces) return fitsPlaces;
        } catch (const Error&) {
            continue;  // Whoever opens this case reports it.
        }
    return std::ranges::equal(names, std::views::iota(std::size_t{2}, names.size() + 2), {}, &Label::value);
}

void checkAgainstVoxels(NamesByLabel& all, const fs::path& labelsFolder) {
    std::map<std::string, std::pair<std::vector<LabelScheme*>, std::vector<fs::path>>> alike;
    for (const fs::path& tag : {labelsFolder / "final", labelsFolder / "original"})
        for (const fs::path& file : volumesIn(tag)) {
            const auto found = all.find(tag.filename().string() + "/" + caseIdOf(file));
            if (found == all.end() || !std::ranges::is_sorted(found->second, {}, &Label::value)) continue;
            LabelScheme& names = found->second;
            if (names.empty() || names.back().value == names.size() || wasSavedByLimn(file)) continue;
            std::string list;
            for (const Label& label : names) list += label.name + "=" + std::to_string(label.value) + ",";
            alike[list].first.push_back(&names);
            alike[list].second.push_back(file);
        }
    for (const auto& [list, group] : alike)
        if (isNumberedByPlace(*group.first.front(), group.second))
            for (LabelScheme* names : group.first)
                for (std::size_t place = 0; place < names->size(); ++place)
                    (*names)[place].value = static_cast<LabelValue>(place + 1);
}

NamesByLabel readIndex(const fs::path& index) {
    NamesByLabel all;
    const Json root = readJsonFile(index);
    for (const auto& object : member(root, "objects").items())
        for (const auto& tag : member(object.value(), "labels").items()) {
            LabelScheme& names = all[tag.key() + "/" + object.key()];
            for (const Json& entry : member(member(tag.value(), "info"), "label_info")) {
                const std::string name = textOf(member(entry, "name"));
                const double value = numberIn(textOf(member(entry, "idx"))).value_or(0);
                if (!name.empty() && value >= 1 && value <= UINT16_MAX && names.size() < mostLabels &&
                    findLabel(names, static_cast<LabelValue>(value)) == nullptr)
                    names.push_back({.name = name, .value = static_cast<LabelValue>(value)});
            }
        }
    checkAgainstVoxels(all, index.parent_path() / "labels");
    return all;
}

// The last index is kept, or each of a datastore's labels would read all of it again.
LabelScheme namesInDatastore(const fs::path& label) {
    const fs::path tag = label.parent_path(), index = tag.parent_path().parent_path() / "datastore_v2.json";
    std::error_code absent;
    if (tag.parent_path().filename() != "labels" || !fs::is_regular_file(index, absent)) return {};
    const std::tuple version{index, fs::last_write_time(index, absent), fs::file_size(index, absent)};

    static std::mutex mutex;
    static std::pair<std::remove_const_t<decltype(version)>, NamesByLabel> last;
    const std::scoped_lock lock(mutex);
    if (last.first != version) {
        try {
            last = {version, readIndex(index)};
        } catch (const Error&) {
            last = {version, {}};  // It is among the dataset's faults.
        }
    }
    const auto found = last.second.find(tag.filename().string() + "/" + caseIdOf(label));
    return found == last.second.end() ? LabelScheme() : found->second;
}

fs::path datasetAround(const fs::path& label) {
    const fs::path folder = fs::absolute(label).lexically_normal().parent_path();
    const std::string name = lowerCase(folder.filename());
    if (folder.parent_path().filename() == "labels") return folder.parent_path().parent_path();
    if (saysLabel(name) || name == "labelstr" || name == "labelsts") return folder.parent_path();
    std::error_code absent;
    return fs::exists(folder / "predict_from_raw_data_args.json", absent) ? folder : fs::path();  // nnU-Net's output.
}

Json descriptionIn(const fs::path& dataset) {
    std::error_code absent;
    const fs::path file = dataset / "dataset.json";
    return !dataset.empty() && fs::is_regular_file(file, absent) ? readJsonFile(textOfDataset(dataset, file)) : Json();
}

void followExportsTable(LabelScheme& names, const fs::path& file) {
    const std::string stamp = headerFieldsOf(file)[exportStampKey];
    if (stamp.empty() || textOf(member(descriptionIn(datasetAround(file)), exportStampKey)) != stamp) return;
    const LabelScheme table = labelsOfDatasetAround(file);
    std::erase_if(names, [&](const Label& label) { return findLabel(table, label.value) == nullptr; });
    for (Label& label : names) label.name = findLabel(table, label.value)->name;
}

LabelScheme tableAround(const fs::path& file) try {
    LabelScheme table = labelsOfDatasetAround(file);
    std::erase_if(table, isUnnamed);
    return table;
} catch (const Error&) {
    return {};  // Whoever lists the dataset reports that.
}

// A header may be left over from the file that this one was renumbered from. That is only in question where the
// dataset's table names every value that the file holds. Empty if the table holds.
LabelScheme checkedAgainstTable(LabelScheme names, const fs::path& file) {
    const LabelScheme table = tableAround(file);
    const auto isListed = [&](LabelValue value) { return findLabel(table, value) != nullptr; };
    const auto agrees = [&](const Label& own) {
        return isListed(own.value) && labelNamedBy(own.name, table) == findLabel(table, own.value);
    };
    if (table.empty() || keepTheirValues(names, table)) return names;
    const LabelMap mask = readLabelsAsStored(file);
    const std::vector<LabelValue> held = valuesIn(mask);
    const HeaderOrigin origin = originOfHeader(file, mask);
    if (origin == HeaderOrigin::Limn || !std::ranges::all_of(held, isListed)) return names;

    const bool namesAll =
        std::ranges::all_of(held, [&](LabelValue value) { return findLabel(names, value) != nullptr; });
    const auto disputed = std::ranges::find_if(
        names, [&](const Label& own) { return std::ranges::binary_search(held, own.value) && !agrees(own); });
    if (disputed == names.end()) return namesAll && origin != HeaderOrigin::OtherProgram ? names : LabelScheme();
    const auto isForeign = [&](const Label& own) {
        return isListed(own.value) && findLabel(table, own.name) == nullptr;
    };
    if (origin == HeaderOrigin::OtherProgram && namesAll && std::ranges::none_of(names, isForeign)) return names;
    throw UnnamedValue(
        file, std::format(R"(its header calls the value {} "{}", and its dataset "{}". If a script renumbered it and )"
                          "kept the header, save it without the header's extensions (limn convert --names does that, "
                          "given the dataset's table). Otherwise correct that table.",
                          disputed->value, disputed->name, findLabel(table, disputed->value)->name));
}

/// Null if the file is in no study's folder of submitted labels.
std::unique_ptr<const StudyStore> storeAround(const fs::path& label) {
    std::error_code missing;
    const fs::path folder = fs::absolute(label).lexically_normal().parent_path();
    const fs::path above = folder.parent_path().parent_path();
    if (folder != finalLabelsIn(above)) return nullptr;
    // A read-only study's labels lie beside its store.
    if (fs::exists(above / storeFileName, missing)) return StudyStore::openFolderToRead(above);
    return StudyStore::openToRead(fs::weakly_canonical(above, missing));
}

/// The names in a submitted label file, as the study around it has them today: a label that was renamed since has its
/// new name, and one that was removed is "label N". Any other name, and the names of any other file, stay.
LabelScheme namesInStudy(const fs::path& label, LabelScheme names) {
    const auto store = names.empty() ? nullptr : storeAround(label);
    if (!store) return names;
    const LabelScheme former = store->formerNames(), present = store->labels();
    for (Label& own : names) {
        const auto isOwn = [&](const Label& old) { return old.value == own.value && sameName(old.name, own.name); };
        if (std::ranges::any_of(former, isOwn)) {
            const Label* now = findLabel(present, own.value);
            own.name = now != nullptr ? now->name : std::format("label {}", own.value);
        } else if (const Label* old = findLabel(former, own.name); old != nullptr && !findLabel(present, own.name)) {
            // A file from another copy of the study may have had another value for it.
            if (const Label* now = findLabel(present, old->value)) own.name = now->name;
        }
    }
    return names;
}

}  // namespace

LabelScheme ownNamesOf(const fs::path& label) {
    LabelScheme names;
    for (const Segment& segment : slicerSegmentsIn(label))
        names.push_back({segment.name, segment.value, segment.colour, false, segment.terminology, segment.roiType});
    const fs::path file = fs::absolute(label).lexically_normal();
    if (!names.empty()) return wasSubmitted(file) ? namesInStudy(file, names) : names;
    names = namesInHeader(label);
    if (wasSubmitted(file)) return namesInStudy(file, names);
    if (const auto beside = labelTableIn(file.parent_path(), caseIdOf(file))) {
        LabelScheme table = readLabelTable(*beside);
        for (const Label& own : names)
            if (findLabel(table, own.value) == nullptr && findLabel(table, own.name) == nullptr) table.push_back(own);
        return table;
    }
    if (names.empty()) return namesInDatastore(file);
    followExportsTable(names, file);
    return checkedAgainstTable(std::move(names), file);
}

TextFile textOfDataset(const fs::path& folder, const fs::path& file, std::vector<Error>* faults) try {
    std::ignore = readTextFile(file);
    return file;
} catch (const WrongEncoding& failure) {
    const auto store = StudyStore::openToRead(fs::weakly_canonical(folder));
    if (!store || store->firstFormat() != 1) throw;
    if (faults != nullptr)
        faults->emplace_back(file, failure.cause() + " Until then it is read as Latin-1, as when the study was made.");
    return {file, true};
}

LabelScheme labelsOfDatasetAround(const fs::path& label) {
    const fs::path dataset = datasetAround(label);
    if (dataset.empty()) return {};
    const LabelScheme listed =
        labelsInJson(member(descriptionIn(dataset), "labels"), dataset / "dataset.json").withIgnored();
    const auto table = labelTableIn(dataset, "labels");
    return listed.empty() && table ? readLabelTable(textOfDataset(dataset, *table)) : listed;
}

bool wasSubmitted(const fs::path& label) {
    return fs::absolute(label).lexically_normal().parent_path().filename() == "final" && wasSavedByLimn(label);
}

bool wasExported(const fs::path& label) {
    return isSurelyVolume(label) && headerFieldsOf(label).contains(exportStampKey);
}

LabelScheme labelsOfStudyAround(const fs::path& label) {
    const auto store = storeAround(label);
    return store ? store->labels() : LabelScheme();
}

}  // namespace limn::io
