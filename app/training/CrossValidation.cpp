#include "app/training/CrossValidation.h"

#include <format>
#include <iostream>
#include <numeric>

#include "app/cli/ForceOption.h"
#include "app/evaluation/Scoring.h"
#include "app/evaluation/Tables.h"
#include "app/training/Job.h"
#include "app/training/Launcher.h"
#include "app/wiring/Wiring.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/platform/StopSignals.h"
#include "engine/core/score/Evaluation.h"
#include "engine/core/volume/Pieces.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Folds.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Scans.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/learn/Families.h"
#include "engine/learn/training/ResumePoint.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

fs::path folderOfFolds(const TrainArguments& arguments) { return fs::path(arguments.out).replace_extension(".folds"); }

void setOption(std::vector<std::string>& command, const std::string& name, const std::string& value) {
    std::erase_if(command, [&](const std::string& word) { return word.starts_with(name + "="); });
    if (const auto given = std::ranges::find(command, name); given != command.end()) command.erase(given, given + 2);
    command.insert(command.end(), {name, value});
}

TrainArguments forFold(TrainArguments arguments, int fold) {
    const std::string name = std::format("fold-{}", fold);
    arguments.fold = fold;
    arguments.began = std::chrono::steady_clock::now();
    arguments.out = folderOfFolds(arguments) / (name + ".safetensors");
    setOption(arguments.command, "--fold", std::to_string(fold));
    setOption(arguments.command, "--out", arguments.out);
    for (const auto& [option, file] :
         {std::pair{"--log", &arguments.log}, {"--trace", &arguments.trace}, {"--sheet", &arguments.sheet}})
        if (file->has_extension())
            setOption(arguments.command, option,
                      file->replace_filename(
                          std::format("{}-{}{}", file->stem().string(), name, file->extension().string())));
    return arguments;
}

// With --seconds, --resume would give it a whole new schedule.
bool hasHadItsSeconds(const TrainArguments& fold) {
    return fold.resume && fold.seconds && fs::exists(fold.out) && fs::exists(fold.checkpoint()) &&
           learn::ResumePoint::read(learn::readModel(fold.checkpoint()), fold.checkpoint()).position.progress >= 1;
}

// The folds are dealt anew at each start, so a dataset that has changed since can move a case.
void requireUnseen(const io::Fold& cases, const TrainArguments& fold) {
    std::set<std::string> learned = learn::readModelInfo(fold.out).trainedOn;
    for (const fs::path& other : {fold.init, fold.teacher})
        for (const std::string& scan : other.empty() ? std::set<std::string>() : learn::readModelInfo(other).trainedOn)
            learned.erase(scan);
    for (const TrainingCase& item : cases)
        if (item.validation && io::isAmong(item, learned))
            throw Error(
                fold.out,
                std::format("has learned from \"{}\", which its fold now holds out. Start again without --resume.",
                            item.id));
}

/// Writes each held-out case's prediction, and adds up what each label's Dice would gain by keeping its largest piece.
class HeldOutPredictions {
public:
    HeldOutPredictions(const TrainArguments& arguments, const io::Dataset& dataset, const std::vector<io::Fold>& folds)
        : folder(folderOfFolds(arguments) / "predictions"), dataset_(dataset), gains_(dataset.labels.size()) {
        OutputGate gate("train", replacing(arguments.force));
        for (const io::Fold& fold : folds)
            for (const TrainingCase& item : fold) {
                if (!item.validation) continue;
                if (outputs_.contains(item.id))
                    throw Error(std::format(
                        "The case \"{}\" is held out in two folds. Train each by itself, with --fold.", item.id));
                outputs_.emplace(item.id,
                                 gate.admit(folder / (item.id + ".nii.gz"), item.image, OutputKind::Prediction));
            }
    }

    void add(const io::Fold& fold, Segmenter& model) {
        for (const TrainingCase& item : fold) {
            if (!item.validation || stopSignalCaught()) continue;
            const Image image = io::readChannels(item.image, item.moreChannels, dataset_.channelNames);
            LabelMap mask = model.prepare(image, {})->propose({});
            Output& output = outputs_.at(item.id);
            output.write([&] { io::exportSegmentation(output.file(), mask, model.info().labels, image); });
            // One label a voxel, as in the network's own classes, since this chooses how those are cleaned up.
            const Flattened truth{io::readTruth(item, image, dataset_.labels).mask, {}};
            const Reference reference(image, truth, {}, item.ignored);
            std::vector<Structure> structures;
            for (const Label& label : dataset_.labels) structures.push_back({label.name, {label.value}});
            const auto score = [&] { return reference.score(mask, structures, usualToleranceMm); };
            const std::vector<LabelScore> before = score();
            for (const Label& label : dataset_.labels) keepLargestPiece(mask, {label.value});
            const std::vector<LabelScore> after = score();
            for (std::size_t index = 0; index < gains_.size(); ++index)
                if (before[index].dice()) gains_[index].push_back(*after[index].dice() - *before[index].dice());
        }
    }

    /// Returns sentences on its choice.
    [[nodiscard]] std::string choosePostprocessing(ModelInfo& model) const {
        std::string said;
        for (std::size_t index = 0; index < gains_.size(); ++index) {
            const double gain = std::reduce(gains_[index].begin(), gains_[index].end()) /
                                std::max(1.0, static_cast<double>(gains_[index].size()));
            if (gain <= 0) continue;
            model.keepsLargest.push_back({dataset_.labels[index].value});
            said +=
                std::format("It keeps only the largest piece of \"{}\", which would add {:.4f} to the Dice above.\n",
                            dataset_.labels[index].name, gain);
        }
        return said.empty() ? "No label gains by keeping only its largest piece.\n" : said;
    }

    const fs::path folder;

private:
    const io::Dataset& dataset_;
    std::map<std::string, Output> outputs_;
    std::vector<std::vector<double>> gains_;
};

}  // namespace

void crossValidate(const TrainArguments& arguments, const std::function<bool(TrainArguments)>& train) {
    if (placeGivenByLauncher()) throw UsageError("Under a launcher, train one fold at a time, with --fold.");
    if (!arguments.init.empty() && learn::readModelWithoutWeights(arguments.init).learnsAnyLabel())
        throw Error(arguments.init, "makes no proposals to cross-validate. Train one fold at a time, with --fold.");
    requireModelName(arguments.out);
    Output out =
        OutputGate("train", replacing(arguments.force)).admit(arguments.out, arguments.dataset, OutputKind::Model);
    io::Dataset dataset = datasetOf(arguments);
    const std::vector<io::Fold> folds = io::foldsOf(dataset, arguments.folds, arguments.splits);
    HeldOutPredictions predictions(arguments, dataset, folds);

    std::vector<learn::Model> models;
    for (int number = 0; number < std::ssize(folds); ++number) {
        const TrainArguments fold = forFold(arguments, number);
        std::cerr << std::format("Fold {}, of 0 to {}.\n", number, folds.size() - 1);
        if (!hasHadItsSeconds(fold) && !train(fold)) return;
        requireUnseen(folds[number], fold);
        predictions.add(folds[number],
                        *app::loadModel(fold.out, chooseDevice(arguments.compute), arguments.windows.settings()));
        if (stopSignalCaught()) return;
        models.push_back(learn::readModel(fold.out));
    }
    learn::Model ensemble = learn::modelOfMembers(std::move(models));
    const std::string choice = predictions.choosePostprocessing(ensemble.info);
    std::erase_if(dataset.cases, [&](const io::DatasetCase& item) {
        return std::ranges::none_of(folds, [&](const io::Fold& fold) {
            return std::ranges::any_of(fold,
                                       [&](const TrainingCase& one) { return one.validation && one.id == item.id; });
        });
    });
    const Results results = Scoring(dataset, {}).ofPredictions(predictions.folder, false);
    for (std::size_t index = 0; index < results.structures.size(); ++index)
        if (const std::optional<double> dice = results.summary(0, index).dice())
            ensemble.info.dice[results.structures[index].name] = *dice;
    out.write([&] { learn::writeModel(arguments.out, ensemble); });
    if (!out.notice().empty()) std::cerr << out.notice() << '\n';
    std::cout << std::format(
        "\nEach case, as predicted by the fold that held it out, in {}:\n{}\nSaved {}, the ensemble of {} folds. {}",
        predictions.folder.string(), asText(summaryOf(results, false)), arguments.out.string(), folds.size(), choice);
}

}  // namespace limn::app
