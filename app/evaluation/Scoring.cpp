#include "app/evaluation/Scoring.h"

#include <algorithm>
#include <format>
#include <iostream>

#include "app/cli/ProgressBar.h"
#include "app/evaluation/CasePicture.h"
#include "app/wiring/Wiring.h"
#include "engine/core/score/Evaluation.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/file/Folders.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Scans.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

// A dataset with regions is scored by those, as nnU-Net does. Their parts can still be asked for by name.
std::vector<Structure> structuresToScore(const io::Dataset& dataset, const std::vector<std::string>& names) {
    const std::vector<Structure>& regions = dataset.regions;
    std::vector<Structure> chosen;
    if (names.empty()) return regions.empty() ? structuresOf(dataset.labels) : regions;
    for (const std::string& name : names) {
        const auto isNamed = [&](const Structure& structure) { return sameName(structure.name, name); };
        if (std::ranges::any_of(chosen, isNamed)) continue;
        const auto region = std::ranges::find_if(regions, isNamed);
        const Label* label = region != regions.end() ? nullptr : &requireLabel(dataset.labels, name);
        chosen.push_back(region != regions.end() ? *region
                                                 : Structure{label->name, partsOf(label->value, dataset.labels)});
    }
    return chosen;
}

LabelScheme labelsIn(const std::vector<Structure>& structures, const LabelScheme& labels) {
    LabelScheme parts;
    for (const Structure& structure : structures)
        for (const LabelValue value : structure.values)
            if (const Label* label = findLabel(labels, value); label != nullptr && findLabel(parts, value) == nullptr)
                parts.push_back(*label);
    return parts;
}

std::vector<LabelValue> unannotatedIn(const Flattened& truth, const io::DatasetCase& item, const LabelScheme& labels) {
    std::vector<LabelValue> values;
    for (const Label& label : labels)
        if (std::ranges::count(item.absentIfEmpty, label.value) == 0 && !truth.covered.contains(label.value) &&
            std::ranges::find(truth.mask.voxels, label.value) == truth.mask.voxels.end())
            values.push_back(label.value);
    return values;
}

void warnOfFlattery(const ModelInfo& model, const io::Dataset& dataset) {
    const auto seen = std::ranges::count_if(dataset.cases, [&](const io::DatasetCase& item) {
        return !model.trainedOn.empty() && io::isAmong(item.forTraining(false), model.trainedOn);
    });
    if (seen > 0)
        std::cerr << std::format("limn: The model has learned from {} of these {} cases, so its scores flatter it.\n",
                                 seen, dataset.cases.size());
}

/// A label file or a folder of masks under the case's name, or its image's, or those with an ending that tools add.
fs::path predictionOf(const io::DatasetCase& item, const std::multimap<std::string, fs::path>& byName) {
    // An image in a folder of its own may be called like every other.
    const std::string ofImage =
        io::caseIdOf(item.image).find(item.id) != std::string::npos ? io::caseIdOf(item.image) : item.id;
    for (const std::string& name : {item.id, item.id + "_seg", item.id + "_pred", ofImage}) {
        const auto [first, end] = byName.equal_range(name);
        if (first == end) continue;
        if (std::next(first) != end)
            throw Error(first->second, std::format("and {} are both predictions for \"{}\". Remove one.",
                                                   std::next(first)->second.filename().string(), item.id));
        const std::vector<fs::path> inside = io::volumesIn(first->second);
        return inside.size() == 1 && io::caseIdOf(inside.front()).starts_with(name) ? inside.front() : first->second;
    }
    return {};
}

/// A case that has been read, for as long as it is scored.
struct OpenedCase {
    const io::DatasetCase& item;
    std::shared_ptr<const Image> image;
    Flattened truth;
    std::vector<LabelValue> unannotated;
    ProgressBar& bar;
};

void scoreEach(const Scoring& scoring, const std::vector<io::DatasetCase>& cases, Results& results,
               const std::function<void(const OpenedCase&, ScoredCase&)>& score) {
    const io::Dataset& dataset = scoring.dataset;
    ProgressBar bar("Scoring");
    for (const io::DatasetCase& item : cases) {
        bar.update(static_cast<double>(results.cases.size()) / static_cast<double>(cases.size()), item.id);
        const auto image =
            std::make_shared<const Image>(io::readChannels(item.image, item.moreChannels, dataset.channelNames));
        for (const std::string& warning : image->warnings) bar.note("limn: " + item.id + ": " + warning);
        Flattened truth = io::readTruth(item.forTraining(false), *image, dataset.labels);
        for (const std::string& note : truth.notes) bar.note("limn: " + item.id + ": " + note);
        ScoredCase& scored = results.cases.emplace_back(item.id, item.patient);
        if (image->hasSpacing) scored.voxelMl = image->grid.voxelVolumeMm3() / 1000;
        std::vector<LabelValue> unannotated = unannotatedIn(truth, item, labelsIn(scoring.structures, dataset.labels));
        score({item, image, std::move(truth), std::move(unannotated), bar}, scored);
    }
    bar.update(1);
}

}  // namespace

Scoring::Scoring(io::Dataset labelled, const std::vector<std::string>& names) : dataset(std::move(labelled)) {
    std::erase_if(dataset.cases, [](const io::DatasetCase& item) { return item.label.empty(); });
    if (dataset.cases.empty() || dataset.labels.empty())
        throw Error(dataset.folder, "has no labelled case to score against.");
    dataset.labels = io::withNestingIn(dataset);
    structures = structuresToScore(dataset, names);
}

Results Scoring::ofModel(const fs::path& model, const std::vector<int>& clicks, const learn::Device& device,
                         const learn::WindowSettings& windows) const {
    Models models([&](const fs::path& file) { return app::loadModel(file, device, windows); }, starterModelPath(),
                  model);
    Evaluation evaluation(models, labelsIn(structures, dataset.labels), clicks, structures, toleranceMm);
    const Segmenter* own = models.own();
    if (own != nullptr) {
        const std::string notice = noticeOfMatchesByValue(evaluation.labels(), own->info().labels);
        if (!notice.empty()) std::cerr << "limn: " << notice << '\n';
        warnOfFlattery(own->info(), dataset);
    }
    Results results{model, structures, {}};
    for (const Evaluation::Row& row : evaluation.rows()) results.clicks.push_back(row.clicks);
    if ((own == nullptr || !own->capabilities().proposes) && results.clicks.size() > 1 && results.clicks.front() == 0)
        results.mainRow = 1;
    scoreEach(*this, dataset.cases, results, [&](const OpenedCase& opened, ScoredCase& scored) {
        if (const std::string objection = own != nullptr ? objectionOf(own->capabilities(), *opened.image) : "";
            !objection.empty())
            throw Error(opened.item.image, objection);
        std::size_t row = 0;
        scored.scores = evaluation.addCase(
            opened.image, opened.truth, opened.unannotated, opened.item.ignored, [&](const LabelMap& mask) {
                if (row++ == results.mainRow && takesPictures)
                    scored.picture = pictureOf(*opened.image, opened.truth.mask, mask, evaluation.labels());
            });
    });
    return results;
}

Results Scoring::ofPredictions(const fs::path& folder, bool onlyPredicted) const {
    if (!fs::is_directory(folder)) throw Error(folder, "is no folder of predictions.");
    std::multimap<std::string, fs::path> byName;
    for (const fs::path& file : io::volumesIn(folder)) byName.emplace(io::caseIdOf(file), file);
    for (const fs::path& inner : io::foldersIn(folder))
        if (!byName.contains(inner.filename())) byName.emplace(inner.filename(), inner);
    std::vector<io::DatasetCase> cases = dataset.cases;
    const auto isMissing = [&](const io::DatasetCase& item) { return predictionOf(item, byName).empty(); };
    if (const std::size_t missing = std::erase_if(cases, isMissing); cases.empty() || (missing > 0 && !onlyPredicted))
        throw Error(folder, std::format("has no prediction for {} of the {} labelled cases, such as \"{}\".{}", missing,
                                        dataset.cases.size(), std::ranges::find_if(dataset.cases, isMissing)->id,
                                        cases.empty() ? "" : " To score the others alone, add --only-predicted."));

    Results results{folder, structures};
    scoreEach(*this, cases, results, [&](const OpenedCase& opened, ScoredCase& scored) {
        const fs::path& file = scored.prediction = predictionOf(opened.item, byName);
        Flattened found = fs::is_directory(file)
                              ? io::importSegmentation(file, *opened.image, dataset.labels, {.overlap = Overlap::Keep})
                              : io::readCaseLabels(file, *opened.image, dataset.labels);
        makeLearnable(found);
        for (const std::string& note : found.notes) opened.bar.note("limn: " + file.string() + ": " + note);
        scored.scores = {Reference(*opened.image, opened.truth, opened.unannotated, opened.item.ignored)
                             .score(found.mask, structures, toleranceMm, found.covered)};
        if (takesPictures)
            scored.picture =
                pictureOf(*opened.image, opened.truth.mask, found.mask, labelsIn(structures, dataset.labels));
    });
    return results;
}

}  // namespace limn::app
