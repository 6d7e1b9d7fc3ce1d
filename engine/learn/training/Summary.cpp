#include "engine/learn/training/Summary.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace limn::learn {
namespace {

std::string describeTiers(const CacheUse& use, const Device& device) {
    const auto part = [](const CacheUse::Share& share, std::string_view where) {
        const double megabytes = static_cast<double>(share.bytes) / 1e6;
        return std::format("{} {}{}", share.cases, where,
                           share.cases > 0 ? std::format(" ({:.0f} MB)", std::ceil(megabytes)) : "");
    };
    const bool pins = device.isCuda() || use.pinned.cases > 0;
    return part(use.device, device.isCuda() ? "on the GPU" : "in memory") +
           (pins ? ", " + part(use.pinned, "in pinned memory") : "") + " and " + part(use.disk, "on disk");
}

}  // namespace

std::string describeTraining(const Model& model, const Device& device, std::size_t trainingCases,
                             std::size_t validationCases, const CacheUse& cache) {
    const Plan& plan = model.plan;
    const std::string kind =
        plan.architecture.network->sizedToDevice() ? "" : std::format("{} of ", plan.architecture.network->name);
    const std::string network =
        std::format("{}{:.2f} M parameters, patches of {} x {} x {}", kind,
                    static_cast<double>(model.weights.size()) / 1e6, plan.patch.x, plan.patch.y, plan.patch.z);
    if (model.info.classAgnostic()) return network + ", from generated scenes";
    const std::string scale = plan.resized ? "for the whole scan"
                                           : std::format("at {:.3g} x {:.3g} x {:.3g} mm", plan.spacingMm[0],
                                                         plan.spacingMm[1], plan.spacingMm[2]);
    return std::format("{} {}; {} cases to learn from and {} to validate on; {}", network, scale, trainingCases,
                       validationCases, describeTiers(cache, device));
}

void addScores(EpochReport& report, const Scorecard& scores) {
    report.validated = true;
    if (const auto mean = meanOf(scores)) report.dice = mean->alone;
    for (const CaseScore& item : scores)
        if (const auto mean = meanOf({item})) report.worst.push_back({item.id, mean->alone});
    std::ranges::stable_sort(report.worst, {}, &CaseDice::dice);
    report.worst.resize(std::min<std::size_t>(report.worst.size(), 8));
}

}  // namespace limn::learn
