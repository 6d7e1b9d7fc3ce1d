#include "app/training/Teacher.h"

#include <format>

#include "app/wiring/Wiring.h"
#include "engine/core/Digest.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/volume/Scheme.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/image/Scans.h"
#include "engine/io/volume/VolumeFiles.h"
#include "engine/learn/Families.h"

namespace limn::app {

Teacher::Teacher(const std::filesystem::path& model, const std::vector<TrainingCase>& unlabelled,
                 const learn::TrainingJob& job)
    : file_(model),
      info_(learn::readModelInfo(model)),
      description_(dumpJson(learn::describeModel(model, learn::allParts()))),
      labels_(job.labels),
      channelNames_(job.source.channelNames),
      device_(job.device),
      warn_(job.warn) {
    for (const Label& label : namedAsIn(labels_, info_.labels))
        if (findLabel(info_.labels, label.name) != nullptr) known_.push_back(label.value);
    if (known_.empty()) throw Error(model, "proposes none of these labels by name, so it cannot teach them.");
    for (Label& label : labels_) label.locked = label.overlaps = false;
    std::ranges::remove_copy_if(unlabelled, std::back_inserter(waiting_), &TrainingCase::validation);
    std::ranges::stable_partition(
        waiting_, [this](const TrainingCase& item) { return std::filesystem::exists(labelFileOf(item)); });
}

bool Teacher::knowsNext() const { return !waiting_.empty() && std::filesystem::exists(labelFileOf(waiting_.front())); }

std::optional<TrainingCase> Teacher::teachNext(const Progress& progress) {
    const TrainingCase item = std::move(waiting_.front());
    waiting_.pop_front();
    TrainingCase taught{item.id, item.image, labelFileOf(item), false, known_, item.moreChannels};
    if (std::filesystem::exists(taught.label)) return taught;
    if (!model_) model_ = app::loadModel(file_, device_, {});
    try {
        const Image image = io::readChannels(item.image, item.moreChannels, channelNames_);
        Draft draft{LabelMap(image.grid)};
        draft.push(planFirstProposal(*model_, image, labels_, progress).plan.edit);
        io::writeLabels(taught.label, draft.mask(), image, {}, "A model's proposal");
        return taught;
    } catch (const Error& fault) {
        warn_(std::format("The teacher leaves {} out. {}", item.id, fault.what()));
        return std::nullopt;
    }
}

void Teacher::forget(const std::string& caseId) {
    std::erase_if(waiting_, [&](const TrainingCase& item) { return item.id == caseId; });
}

std::filesystem::path Teacher::labelFileOf(const TrainingCase& item) const {
    std::string key = std::format("{} {} {}", description_, item.image.string(), io::stampOfCase(item));
    for (const Label& label : labels_) key += std::format("\n{} {}", label.value, label.name);
    return caseCacheFolder().parent_path() / "taught" / (digestOf(key) + ".nii.gz");
}

}  // namespace limn::app
