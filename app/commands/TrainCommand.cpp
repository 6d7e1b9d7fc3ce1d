#include "app/commands/TrainCommand.h"

#include <iostream>
#include <memory>

#include "app/cli/ForceOption.h"
#include "app/training/CrossValidation.h"
#include "app/training/Foreground.h"
#include "engine/core/Error.h"
#include "engine/learn/Families.h"

namespace limn::app {
namespace {

bool trainOnce(TrainArguments arguments) {
    if (!arguments.sheet.empty() && arguments.sheet.extension() != ".png")
        throw UsageError("--sheet writes a PNG picture, so its name must end in .png.");
    if (arguments.resume && !std::filesystem::exists(arguments.checkpoint())) {
        std::cerr << arguments.checkpoint().string() + " does not exist, so the training starts afresh.\n";
        arguments.resume = false;
    }
    if (arguments.resume) arguments = withOptionsOfCheckpoint(arguments);
    const learn::Recipe recipe = recipeOf(arguments);
    if (!recipe.generator && arguments.dataset.empty()) throw UsageError("DATASET is required.");
    if (recipe.generator && !arguments.dataset.empty() &&
        (!arguments.labels.empty() || !arguments.emptyLabels.empty() || arguments.validation.value_or(0) > 0))
        throw UsageError(
            "The starter recipe learns from all labels and cases, so it takes no --labels, --empty-labels or "
            "--validation.");
    if (recipe.generator && (arguments.fold || !arguments.teacher.empty()))
        throw UsageError("The starter recipe has no folds and no teacher.");
    return trainInForeground(arguments, recipe);
}

int trainAsAsked(const TrainArguments& arguments) {
    const bool hasFolds = arguments.folds || !arguments.splits.empty();
    if ((hasFolds || arguments.fold) && arguments.validation)
        throw UsageError("The folds decide what is held out. Leave --validation out.");
    if (hasFolds && arguments.dataset.empty()) throw UsageError("DATASET is required.");
    if (hasFolds && !arguments.fold)
        crossValidate(arguments, trainOnce);
    else
        trainOnce(arguments);
    return 0;
}

}  // namespace

CommandSpec trainCommand(learn::Watchers watchers) {
    const auto arguments = std::make_shared<TrainArguments>();
    arguments->watchers = std::move(watchers);
    return {
        .name = "train",
        .summary = "Train or fine-tune a model on the labelled cases of a dataset",
        .example = "limn train Task04_Hippocampus --out hippocampus.safetensors --seconds 120",
        .options = arguments->windows.after(
            {{"DATASET", &arguments->dataset, "A study, a dataset in any layout, or the starter recipe's collections"},
             {"--out", &arguments->out, "The model to write. MODEL.checkpoint and any earlier model are kept beside it",
              "MODEL", true},
             {"--init", &arguments->init, "A model to fine-tune; labels are matched by name", "MODEL"},
             {.name = "--fresh",
              .target = &arguments->fresh,
              .help = "Start from random weights, and not from the starter model's",
              .excludes = "--init"},
             {.name = "--epochs",
              .target = &arguments->epochs,
              .help = "How many epochs (default: the recipe's, which for a study is 50)",
              .valueName = "N",
              .range = TrainArguments::counts},
             {.name = "--seconds",
              .target = &arguments->seconds,
              .help = "Wall time for the whole command, with the schedule fitted to it",
              .valueName = "S",
              .range = Range{0.1, 1e8},
              .excludes = "--epochs"},
             {"--seed", &arguments->seed, "With --epochs, the same seed gives the same weights on the same CPU", "N"},
             {"--recipe", &arguments->recipe,
              "One that `limn recipe` lists, or a file (default: study, or what suits --init)", "NAME"},
             {.name = "--network",
              .target = &arguments->network,
              .help = "In place of the recipe's",
              .valueName = "NAME",
              .choices = learn::namesOf(learn::allParts().networks)},
             {.name = "--spacing",
              .target = &arguments->spacingMm,
              .help = "The one spacing to work at, in millimetres along L, P and S, in place of the planned ones",
              .valueName = "X,Y,Z",
              .range = Range{1e-3, 1e3}},
             {.name = "--patch",
              .target = &arguments->patch,
              .help = "The patch in voxels, in place of the planned one",
              .valueName = "X,Y,Z",
              .range = Range{8, 1024}},
             {.name = "--lr",
              .target = &arguments->rate,
              .help = "The peak learning rate",
              .valueName = "RATE",
              .range = TrainArguments::rates},
             {.name = "--batch-size",
              .target = &arguments->batch,
              .help = "Patches in a step, for each rank",
              .valueName = "N",
              .range = TrainArguments::batches},
             {"--labels", &arguments->labels, "Names for the values to learn, in place of the dataset's own",
              "NAME=N,..."},
             {.name = "--ranks",
              .target = &arguments->ranks,
              .help = "Train in this many processes, each with a device of its own",
              .valueName = "N",
              .range = Range{1, 256}},
             {.name = "--rank-timeout",
              .target = &arguments->rankTimeout,
              .help = "How long a rank may be silent before the run ends",
              .valueName = "S",
              .range = Range{1, 1e6}},
             {.name = "--val-interval",
              .target = &arguments->validationInterval,
              .help = "Validate every N epochs, and after the last",
              .valueName = "N",
              .range = TrainArguments::counts},
             {.name = "--validation",
              .target = &arguments->validation,
              .help = "The share of patients to hold out and score (default: a study's own split, or 0.1)",
              .valueName = "SHARE",
              .range = TrainArguments::heldOutShares},
             {.name = "--folds",
              .target = &arguments->folds,
              .help = "Cross-validate in this many folds, by patient, and write their ensemble",
              .valueName = "N",
              .range = TrainArguments::foldCounts},
             {"--splits", &arguments->splits, "Or in the folds of a splits_final.json", "FILE"},
             {.name = "--fold",
              .target = &arguments->fold,
              .help = "Train only this one of those folds, from 0",
              .valueName = "K",
              .range = TrainArguments::foldNumbers},
             {"--teacher", &arguments->teacher, "Also learn from this model's proposals for the unlabelled cases",
              "MODEL"},
             {.name = "--patience",
              .target = &arguments->patience,
              .help = "Stop early once at least this many validations in a row bring no gain",
              .valueName = "N",
              .range = TrainArguments::counts},
             {.name = "--empty-labels",
              .target = &arguments->emptyLabels,
              .help = "Whether a label with no voxels in a case is absent, or unannotated and left out of the loss",
              .valueName = "HOW",
              .choices = {"auto", "absent", "unannotated"}},
             {"--resume", &arguments->resume,
              "Carry on from MODEL.checkpoint, if there is one. It remembers the options that decide what is learned"},
             {"--trace", &arguments->trace, "Write every stage of every step as a trace for Perfetto", "FILE"},
             {"--log", &arguments->log, "Write each epoch's loss and stage times as a line of JSON", "FILE"},
             {"--sheet", &arguments->sheet,
              "First write a picture of augmented samples with their truth, masks and clicks", "FILE.png"},
             {"--deterministic", &arguments->deterministic, "Make a GPU repeat its results too, at some cost in speed"},
             {.name = "--cache-rate",
              .target = &arguments->cacheRate,
              .help = "The share of cases to hold on the device (default: as many as fit)",
              .valueName = "R",
              .range = Range{0, 1}},
             {.name = "--cache-memory",
              .target = &arguments->cacheGb,
              .help = "The device's memory that cases may take (default: measured)",
              .valueName = "GB",
              .range = Range{0, 1e6},
              .excludes = "--cache-rate"},
             {.name = "--cache-pinned",
              .target = &arguments->pinnedGb,
              .help = "Main memory for the cases that a GPU has no room for (default: a third of what is free)",
              .valueName = "GB",
              .range = Range{0, 1e6}},
             {.name = "--cache-disk",
              .target = &arguments->diskGb,
              .help = "The most that stays in the cache folder between runs (default 50)",
              .valueName = "GB",
              .range = Range{0, 1e6}},
             {"--cache-dir", &arguments->cacheFolder, "The cache folder (default ~/.cache/limn/cases)", "DIR"},
             forceOption(arguments->force)}),
        .compute = &arguments->compute,
        .run = [arguments] { return trainAsAsked(*arguments); }};
}

}  // namespace limn::app
