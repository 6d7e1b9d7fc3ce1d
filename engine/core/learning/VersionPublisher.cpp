#include "engine/core/learning/VersionPublisher.h"

#include <limits>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/learning/Promotion.h"

namespace limn {

VersionPublisher::VersionPublisher(const StartTraining& order, Training training)
    : order_(order), training_(std::move(training)), nextId_(order.firstVersion), promoted_(order.promoted) {
    if (!promoted_.empty()) live_ = promoted_.back().latestScores();
}

ModelVersion VersionPublisher::publish(ModelVersion version, std::set<LabelValue> taught) {
    version.id = nextId_++;
    version.file = versionFileIn(order_.versionFolder, version.id);
    training_.saveModel(version.file);
    version.bytes = std::filesystem::file_size(version.file);
    version.scores = training_.score(version.file, {});
    version.dice = proposalDiceOf(version.scores);
    rescoreLive();
    judge(version, {promoted_, live_, order_.labels, std::move(taught), training_.startsFromEnsemble});
    if (version.promoted) {
        training_.startsFromEnsemble = false;
        promoted_.push_back(version);
        live_ = version.scores;
        for (const int id : surplusVersions(promoted_, std::nullopt, std::numeric_limits<std::uint64_t>::max()))
            std::erase_if(promoted_, [id](const ModelVersion& old) { return old.id == id; });
    }
    return version;
}

void VersionPublisher::rescoreLive() {
    while (!promoted_.empty()) try {
            const Scorecard before = std::exchange(live_, training_.score(promoted_.back().file, live_));
            if (!live_.empty() && !haveSameCases(live_, before))
                training_.tell(VersionRescored{promoted_.back().id, live_});
            return;
        } catch (const Error& fault) {
            if (fault.file() != promoted_.back().file) throw;
            training_.tell(
                TrainerWarning{std::string(fault.what()) + " New versions are measured against the one before it."});
            promoted_.pop_back();
            live_.clear();
        }
}

}  // namespace limn
