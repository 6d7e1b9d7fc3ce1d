#include "engine/io/inspect/Survey.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

void surveyLabel(CaseSurvey& found, const LabelScheme& scheme) {
    const auto& file = found.item.label;
    const Image geometry = found.image ? *found.image : readGeometry(file);
    Flattened labels;
    try {
        labels = readTruth(found.item.forTraining(false), geometry, scheme);
        for (const std::string& note : labels.notes)
            if (found.image) found.image->warnings.push_back(file.filename().string() + ": " + note);
    } catch (const UnnamedValue& fault) {
        labels = readCaseLabels(found.item.forTraining(false), geometry, scheme);
        found.faults.emplace_back(fault.what());
    }
    found.voxels = voxelsByValue(labels.mask);
}

CaseSurvey surveyCase(const DatasetCase& item, const Dataset& dataset) {
    CaseSurvey found{.item = item};
    const auto notingFaults = [&](const auto& check) {
        try {
            check();
        } catch (const Error& fault) {
            found.faults.emplace_back(fault.what());
        }
    };
    notingFaults([&] {
        Image image = readChannels(item.image, item.moreChannels, dataset.channelNames);
        image.voxels = std::vector<float>();
        if (image.min == image.max) image.warnings.push_back(std::format("Every voxel is {}.", image.min));
        found.image = std::move(image);
    });
    if (!item.label.empty()) notingFaults([&] { surveyLabel(found, dataset.labels); });
    if (!item.startLabel.empty() && found.image)
        notingFaults([&] { std::ignore = readCaseLabels(item.forStarting(), *found.image, dataset.labels); });
    return found;
}

void noteOddChannelCounts(std::vector<CaseSurvey>& cases, int named) {
    std::map<int, int> casesByChannels;
    for (const CaseSurvey& found : cases)
        if (found.image) ++casesByChannels[found.image->channels];
    if (casesByChannels.empty()) return;
    const int usual = named > 0 ? named : std::ranges::max_element(casesByChannels, {}, [](const auto& entry) {
                                              return entry.second;
                                          })->first;
    for (CaseSurvey& found : cases)
        if (found.image && found.image->channels != usual)
            found.faults.push_back(std::format("{}: has {} channel(s), where {} {}.", found.item.image.string(),
                                               found.image->channels,
                                               named > 0 ? "the dataset names" : "other cases have", usual));
}

}  // namespace

Survey surveyDataset(const Dataset& dataset, const std::function<void(double)>& progress) {
    Survey survey;
    for (const Error& fault : dataset.faults) survey.faults.emplace_back(fault.what());
    for (const DatasetCase& item : dataset.cases) {
        progress(static_cast<double>(survey.cases.size()) / static_cast<double>(dataset.cases.size()));
        survey.cases.push_back(surveyCase(item, dataset));
    }
    progress(1);
    noteOddChannelCounts(survey.cases, static_cast<int>(dataset.channelNames.size()));
    for (const CaseSurvey& found : survey.cases)
        survey.faults.insert(survey.faults.end(), found.faults.begin(), found.faults.end());
    return survey;
}

}  // namespace limn::io
