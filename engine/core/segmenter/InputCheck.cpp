#include "engine/core/segmenter/InputCheck.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <tuple>

#include "engine/core/segmenter/InputProfile.h"
#include "engine/core/volume/ChannelNames.h"

namespace limn {
namespace {

using Inputs = std::vector<InputChannel>;

std::string namesOfInputs(const Inputs& inputs) {
    std::string names;
    for (const InputChannel& input : inputs) names += std::format("{}\"{}\"", names.empty() ? "" : ", ", input.name);
    return names;
}

std::string spokenModality(const std::string& modality) {
    return modality == "PT" ? "PET" : (modality == "NM" ? "SPECT" : modality);
}

// Channels of the same name first. What is left goes in order, if no name speaks against that.
std::vector<int> orderByName(const Inputs& model, const Inputs& scan) {
    std::vector<int> order(model.size(), -1), unused(scan.size());
    std::iota(unused.begin(), unused.end(), 0);
    for (std::size_t place = 0; place < model.size(); ++place) {
        const std::string name = canonicalChannelName(model[place].name);
        const auto same =
            std::ranges::find(unused, name, [&](int channel) { return canonicalChannelName(scan[channel].name); });
        if (name.empty() || same == unused.end()) continue;
        order[place] = *same;
        unused.erase(same);
    }
    auto next = unused.begin();
    for (std::size_t place = 0; place < model.size(); ++place) {
        if (order[place] >= 0) continue;
        if (model.size() != scan.size())
            throw ForeignScan(std::format("The scan has {} channel{}, and the model takes {}.", scan.size(),
                                          scan.size() == 1 ? "" : "s", model.size()));
        const std::string &wanted = model[place].name, &given = scan[*next].name;
        // A lone channel cannot be out of order, and people call it what they like.
        if (model.size() == 1 ? namesASequence(wanted) && namesASequence(given)
                              : !canonicalChannelName(wanted).empty() && !canonicalChannelName(given).empty())
            throw ForeignScan(
                std::format("The scan has {}, and the model takes {}.", namesOfInputs(scan), namesOfInputs(model)));
        order[place] = *next++;
    }
    return order;
}

// Only what no field of view, contrast phase or scanner explains.
std::string differenceInRange(const InputChannel& model, const InputChannel& scan) {
    if (!model.range || !scan.range || model.range->width <= 0) return {};
    if (model.units == Units::Hounsfield && scan.units == Units::Hounsfield) return {};
    const ValueRange &learned = *model.range, &found = *scan.range;
    const float shift = found.tissue - learned.tissue, leeway = std::min(750.F, 3 * learned.width);
    if (model.modality == "CT" && std::abs(shift) > leeway)
        return std::format("has its tissue around {:.4g}, and the model's scans have theirs around {:.4g}",
                           found.tissue, learned.tissue);
    if (60 * found.width < learned.width || found.width > 20 * learned.width)
        return std::format("has values that span {:.4g}, and those of the model's scans span about {:.4g}", found.width,
                           learned.width);
    return {};
}

std::string differenceInKind(const InputChannel& model, const InputChannel& scan) {
    if (!model.modality.empty() && !scan.modality.empty() && model.modality != scan.modality)
        return std::format("is {}, and the model is for {}", spokenModality(scan.modality),
                           spokenModality(model.modality));
    if (model.units == Units::Hounsfield && scan.units == Units::Magnitude)
        return "is not in Hounsfield units (nothing in it lies well below zero, as air and fat do), and the model is "
               "for CT that is";
    const bool namedOtherwise = !model.modality.empty() && model.modality != "CT" && scan.modality.empty();
    if (scan.units == Units::Hounsfield && model.units != Units::Hounsfield &&
        (model.units == Units::Magnitude || namedOtherwise))
        return std::format("has the values of a CT in Hounsfield units, and the model is for {}",
                           model.modality.empty() || model.modality == "CT" ? "scans with no negative values"
                                                                            : spokenModality(model.modality));
    return differenceInRange(model, scan);
}

}  // namespace

std::vector<int> matchInputs(const Inputs& model, const Inputs& scan) {
    std::vector<int> order = orderByName(model, scan);
    for (std::size_t place = 0; place < model.size(); ++place)
        if (const std::string difference = differenceInKind(model[place], scan[order[place]]); !difference.empty())
            throw ForeignScan(scan.size() == 1 ? std::format("The scan {}.", difference)
                                               : std::format("Channel {} of the scan {}.", order[place], difference));
    return order;
}

std::vector<int> channelsFor(const Capabilities& model, const Image& image) {
    if (model.channels.empty()) return {0};
    // Where only their number is known, there is nothing to compare the scan's values with.
    if (model.channels == Inputs(model.channels.size())) return matchInputs(model.channels, Inputs(image.channels));
    Inputs scan = inputsOf(image);
    // An empty range marks a model of format 1 that was planned for scans other than CT. Its planner counted among
    // those any CT outside these bounds, such as a crop with no air.
    const bool wasCt = image.min < -150 && image.min > -10000 && image.max < 70000;
    if (model.channels[0].range == ValueRange{} && model.channels[0].units == Units::Magnitude && !wasCt)
        scan[0].units = Units::Unknown;
    return matchInputs(model.channels, scan);
}

std::string objectionOf(const Capabilities& model, const Image& image) try {
    std::ignore = channelsFor(model, image);
    return {};
} catch (const ForeignScan& objection) {
    return objection.what();
}

}  // namespace limn
