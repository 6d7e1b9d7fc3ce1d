#include "engine/core/learning/Learning.h"

#include <algorithm>
#include <format>
#include <utility>

#include "engine/core/OutOfMemory.h"
#include "engine/core/learning/Promotion.h"
#include "engine/core/volume/Nesting.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

LabelScheme withLabelsOf(const ModelInfo& model, const ImportModel& command, LabelScheme labels) {
    LabelScheme gained = command.only.empty() ? model.labels : LabelScheme();
    for (const std::string& name : command.only) {
        const Label* known = findLabel(model.labels, name);
        if (known == nullptr) throw Error(command.source, std::format("has no label \"{}\".", name));
        gained.push_back(*known);
    }
    for (const Label& label : nestedOverlapping(gained))
        if (findLabel(command.only.empty() ? namedAsIn(labels, model.labels) : labels, label.name) == nullptr)
            labels =
                findLabel(labels, label.value) == nullptr ? withLabels(labels, {label}) : withNames(labels, {label});
    return labels;
}

}  // namespace

Learning::Learning(Study& study, Models& models, TrainerSettings settings, Publish publish, Defer defer,
                   std::function<void()> ranked)
    : study_(study),
      models_(models),
      links_{std::move(settings), std::move(publish), std::move(defer)},
      ranking_(study, links_, std::move(ranked)),
      supervisor_(links_, status_, [this] { return makeOrder(); }, [this](const TrainerNews& news) { hear(news); }) {
    setVersions(study.versions());
    std::error_code none;
    status_.hasTeacher = std::filesystem::exists(teacherIn(study.versionFolder()), none);
    if (!status_.versions->empty()) nextVersion_ = status_.versions->back().id + 1;
}

void Learning::offer(const TrainingCase& submitted) {
    supervisor_.offer(submitted);
    rank();
}

void Learning::rank() {
    const ModelVersion* newest = status_.newestPromoted();
    if (newest != nullptr && study_.info().leastSureFirst)
        ranking_.refresh(*newest);
    else
        ranking_.stop();
}

void Learning::setSuspended(bool suspended) {
    supervisor_.setSuspended(suspended);
    ranking_.setSuspended(suspended);
}

void Learning::caseOpened() {
    keepsLive_ = false;
    goLive();
}

void Learning::useVersion(int id) {
    std::vector<ModelVersion> versions = *status_.versions;
    const auto chosen = std::ranges::find(versions, id, &ModelVersion::id);
    if (chosen == versions.end()) throw Error(std::format("The study keeps no version {} of its model.", id));
    std::ignore = models_.load(chosen->file);
    promoteByHand(versions, chosen - versions.begin(), study_.labels());
    study_.putVersions(versions);
    setVersions(std::move(versions));
    supervisor_.whileStopped([&] {
        std::error_code none;
        std::filesystem::remove(checkpointIn(study_.versionFolder()), none);
    });
    goLive();
    rank();
}

void Learning::importModel(const ImportModel& command, const std::function<void(const Path& out)>& convert,
                           const std::function<void(LabelScheme)>& setLabels) {
    const Path file = study_.versionFolder() / "imported.safetensors", teacher = teacherIn(study_.versionFolder());
    if (command.teaches && command.source.empty())
        return supervisor_.whileStopped([&] {
            std::filesystem::remove(teacher);
            status_.hasTeacher = false;
        });
    if (models_.hasChosen() && !command.teaches)
        throw Error("The model that --model names is in use. Start Limn without it to import another.");
    std::filesystem::create_directories(study_.versionFolder());
    convert(file);
    const ModelInfo info = models_.load(file)->info();
    if (info.classAgnostic() && command.teaches) throw Error(command.source, "proposes nothing, so it cannot teach.");
    if (info.classAgnostic() && info.recipe == "starter")
        throw Error(command.source, "is a starter model, which a study cannot learn on from.");
    setLabels(withLabelsOf(info, command, study_.labels()));
    if (command.teaches)
        return supervisor_.whileStopped([&] {
            std::filesystem::rename(file, teacher);
            status_.hasTeacher = true;
        });

    // The trainer would give its next version the same number.
    supervisor_.whileStopped([&] {
        const ModelVersion version{.id = nextVersion_,
                                   .file = versionFileIn(study_.versionFolder(), nextVersion_),
                                   .promoted = true,
                                   .reason = "It was imported.",
                                   .bytes = std::filesystem::file_size(file)};
        std::filesystem::rename(file, version.file);
        keep(version);
        useVersion(version.id);
    });
    caseOpened();  // Whoever imports a model means to use it now.
}

Learning::NamedModel Learning::nextModel() const {
    const ModelVersion* newest = status_.newestPromoted();
    if (newest == nullptr || models_.hasChosen()) return {models_.chosenFile(), nameOf(std::nullopt)};
    return {newest->file, nameOf(newest->id)};
}

// A model that was only named for a look at the cases must not cost the study its held-out ones.
std::set<std::string> Learning::trainedOn(bool aboutToLearn) {
    const Segmenter* model = models_.hasChosen() && !aboutToLearn && !status_.isOn() ? nullptr : models_.own();
    return model != nullptr ? model->info().trainedOn : std::set<std::string>();
}

StartTraining Learning::makeOrder() const {
    const ModelVersion* newest = status_.newestPromoted();
    StartTraining order{.labels = study_.labels(),
                        .cases = study_.submitted(),
                        .versionFolder = study_.versionFolder(),
                        .firstVersion = nextVersion_,
                        .startFrom = newest != nullptr ? newest->file : models_.chosenFile()};
    std::ranges::copy_if(*status_.versions, std::back_inserter(order.promoted), &ModelVersion::promoted);
    if (status_.hasTeacher) order.unlabelled = study_.unsubmitted();
    return order;
}

std::string Learning::nameOf(std::optional<int> version) const {
    if (models_.hasChosen()) return models_.chosenFile().filename();
    return version ? nameOfVersion(*version) : "starter";
}

void Learning::hear(const TrainerNews& news) {
    if (const auto* version = std::get_if<ModelVersion>(&news)) keep(*version);
    if (const auto* rescored = std::get_if<VersionRescored>(&news)) keep(*rescored);
    goLive();
    // Not at every version: ranking takes the trainer's cores.
    const bool hasModel = status_.newestPromoted() != nullptr;
    if (std::exchange(hadModel_, hasModel) != hasModel || status_.state == LearningState::Resting) rank();
}

void Learning::keep(const ModelVersion& version) {
    nextVersion_ = version.id + 1;
    std::vector<ModelVersion> versions = *status_.versions;
    try {
        study_.putVersions({version});
        versions.push_back(version);
        for (const int id : surplusVersions(versions, status_.liveVersion, links_.settings.versionBudgetBytes)) {
            if (id == version.id) continue;  // The newest keeps the numbers rising.
            study_.removeVersion(id);
            std::erase_if(versions, [id](const ModelVersion& kept) { return kept.id == id; });
        }
    } catch (const Error& error) {
        supervisor_.fail(error.what());
    }
    setVersions(std::move(versions));
}

void Learning::keep(const VersionRescored& rescored) {
    std::vector<ModelVersion> versions = *status_.versions;
    const auto version = std::ranges::find(versions, rescored.id, &ModelVersion::id);
    if (version == versions.end()) return;
    version->rescored = rescored.scores;
    version->dice = proposalDiceOf(rescored.scores);
    try {
        study_.putVersions({*version});
    } catch (const Error& error) {
        supervisor_.fail(error.what());
    }
    setVersions(std::move(versions));
}

void Learning::goLive() {
    if (keepsLive_ || models_.hasChosen()) return;
    while (const ModelVersion* newest = status_.newestPromoted()) try {
            if (newest->id != status_.liveVersion) models_.setLive(newest->file);
            status_.liveVersion = newest->id;
            return;
        } catch (const OutOfMemory&) {
            // The version is sound, so it is tried again at the next chance.
            return links_.publish(Notice{std::format(
                "There is not enough free memory to load version {} of the model, so the one before it stays in use.",
                newest->id)});
        } catch (const std::exception& error) {
            // The promoted version before it takes its place, until the study is opened again.
            links_.publish(Notice{std::format("Version {} of the model cannot be used. {}", newest->id, error.what())});
            std::vector<ModelVersion> versions = *status_.versions;
            ModelVersion& unreadable = versions[newest - status_.versions->data()];
            unreadable.promoted = unreadable.provisional = false;
            unreadable.reason = "Its file could not be read.";
            setVersions(std::move(versions));
            restart();
        }
}

void Learning::setVersions(std::vector<ModelVersion> versions) {
    status_.versions = std::make_shared<const std::vector<ModelVersion>>(std::move(versions));
}

}  // namespace limn
