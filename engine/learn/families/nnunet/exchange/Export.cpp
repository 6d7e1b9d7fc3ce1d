#include "engine/learn/families/nnunet/exchange/Exchange.h"

#include <format>

#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/platform/Permissions.h"
#include "engine/learn/families/nnunet/exchange/Checkpoint.h"
#include "engine/learn/families/nnunet/exchange/DatasetFile.h"
#include "engine/learn/families/nnunet/exchange/InteractiveSettings.h"
#include "engine/learn/families/nnunet/exchange/Plans.h"

namespace limn::learn::nnunet {
namespace {

void writeFolder(const std::filesystem::path& folder, const Model& model, std::span<const Model> folds) {
    const Plan& plan = folds.front().plan;
    const Pipeline pipeline = pipelineOf(plan);
    const bool interactive = model.info.classAgnostic();
    Training training{
        pipeline.flat ? "2d" : "3d_fullres", interactive ? "nnInteractiveTrainer_stub" : "nnUNetTrainer", {}};
    for (const int axis : plan.mirroring.axes) training.mirroredAxes.push_back((pipeline.flat ? 1 : 2) - axis);
    std::ranges::sort(training.mirroredAxes);

    writeAtomically(folder / "plans.json", dumpJson(plansFor(plan, pipeline, training.configuration), 2));
    writeAtomically(folder / "dataset.json", dumpJson(datasetFor(folds.front(), pipeline.fileEnding), 2));
    if (interactive) writeAtomically(folder / "inference_info.json", dumpJson(interactiveSettingsFor(pipeline), 2));
    if (!model.info.licence.empty()) writeAtomically(folder / "LICENSE", model.info.licence + '\n');
    for (std::size_t fold = 0; fold < folds.size(); ++fold)
        writeCheckpoint(folder / std::format("fold_{}", fold) / "checkpoint_final.pth", folds[fold], pipeline.flat,
                        training);
}

std::string usageOf(const Model& model, const Pipeline& pipeline) {
    std::string usage = std::format("It is a trained-model folder for {}.",
                                    model.info.classAgnostic() ? "nnInteractive" : "nnU-Net v2");
    if (!pipeline.storedAs.empty() && !pipeline.reader.ends_with("WithReorient"))
        usage += std::format(" Give it files that are stored as {}.", pipeline.storedAs);
    if (!model.info.keepsLargest.empty()) usage += " It does not hold the post-processing.";
    for (std::size_t index = 0; index < model.info.labels.size(); ++index)
        if (const Label& label = model.info.labels[index]; label.value != index + 1)
            usage += std::format("\n\"{}\" has the value {} there.", label.name, index + 1);
    return usage;
}

}  // namespace

Export exportFolder(const Model& model, const std::filesystem::path& out) {
    const std::span<const Model> folds = model.members.empty() ? std::span(&model, 1) : std::span(model.members);
    if (folds.front().plan.pipeline.empty())
        throw Error(out,
                    "cannot be written: this model has Limn's preprocessing, which nnU-Net cannot repeat. End its name "
                    "in .onnx.");
    if (!model.plan.pipeline.empty() && !pipelineOf(model.plan).task.empty())
        throw Error(
            out,
            "cannot be written: this model is TotalSegmentator's own. What is fine-tuned from it can be exported.");
    if (std::ranges::count(std::array{".pt", ".pth", ".ts", ".safetensors", ".zip"}, lowerCase(out.extension())) > 0)
        throw Error(out,
                    "would not be what its ending says: this network is exported as a folder or as ONNX. Name a "
                    "folder, or end the name in .onnx.");
    const auto write = [&model, folds, out] {
        const std::filesystem::path place =
            std::filesystem::weakly_canonical(std::filesystem::absolute(out) / "plans.json").parent_path();
        makeFolders(place.parent_path());
        const TemporaryFolder scratch(place.parent_path() / ".limn-export-");
        writeFolder(scratch.path() / "model", model, folds);
        std::filesystem::rename(scratch.path() / "model", place);
    };
    return {usageOf(model, pipelineOf(folds.front().plan)), write, true};
}

}  // namespace limn::learn::nnunet
