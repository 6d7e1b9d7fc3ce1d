#include "engine/learn/families/nnunet/exchange/InteractiveSettings.h"

#include <numeric>

#include "engine/core/Error.h"

namespace limn::learn::nnunet {
namespace {

constexpr std::array interactionNames{"points", "scribble", "lasso", "bbox2d", "bbox3d"};

}  // namespace

void readInteractiveSettings(const Json& settings, Pipeline& pipeline) {
    pipeline.channels = {{}};
    if (settings.is_string()) pipeline.decay = 0.9;  // The oldest form names only a class.
    if (settings.is_string()) return;
    if (settings.value("pad_mode_image", "constant") != "constant")
        throw Error("its pad_mode_image is not supported, only constant");
    if (settings.value("interaction_channels", 6) != 6)
        throw Error("its interaction_channels are not supported, only 6");
    pipeline.pointRadius = settings.value("point_radius", pipeline.pointRadius);
    if (settings.contains("interaction_decay"))
        pipeline.decay = settings["interaction_decay"].is_null() ? 1.0 : settings["interaction_decay"].get<double>();
    const Json width = settings.value("preferred_scribble_thickness", Json(2));
    for (int axis = 0; axis < 3; ++axis) pipeline.scribbleWidth[axis] = width.is_array() ? width.at(axis) : width;
    const Json supported = settings.value("supported_interactions", Json::object());
    for (const char* name : interactionNames)
        if (const bool usually = std::erase(pipeline.interactions, name) > 0; supported.value(name, usually))
            pipeline.interactions.emplace_back(name);
}

void useUsualChannels(const Json& settings, Model& model) {
    if (!settings.contains("channel_mapping")) return;
    const Json& mapping = settings["channel_mapping"];
    const auto channelOf = [](int index) { return 1 + (index + 7) % 7; };  // After the image. Some count from the end.
    std::array<int, 8> usual{}, theirs{0, channelOf(mapping.value("prev_seg", 0))};
    std::iota(usual.begin(), usual.end(), 0);
    for (const auto& [name, first] : {std::pair{"bbox2d", 2}, {"lasso", 2}, {"points", 4}, {"scribble", 6}})
        for (int sense = 0; sense < 2; ++sense) {
            const int channel = mapping.contains(name) ? channelOf(mapping[name].at(sense)) : first + sense;
            if (const int before = std::exchange(theirs[first + sense], channel); before != 0 && before != channel)
                throw Error("its channel_mapping keeps boxes and lassos apart, which is not supported");
        }
    if (!std::ranges::is_permutation(theirs, usual))
        throw Error("its channel_mapping does not give each channel one use");
    const Layer first = model.plan.architecture.layers().front();
    for (std::int64_t at = first.weightAt; at < first.weightAt + first.weightCount(); at += first.in) {
        std::array<float, 8> taps{};
        for (const int channel : usual) taps[channel] = model.weights[at + theirs[channel]];
        std::ranges::copy(taps, &model.weights[at]);
    }
}

Json interactiveSettingsFor(const Pipeline& pipeline) {
    Json supported = Json::object();
    for (const char* name : interactionNames) supported[name] = std::ranges::count(pipeline.interactions, name) > 0;
    return {{"point_radius", pipeline.pointRadius},
            {"interaction_decay", pipeline.decay},
            {"preferred_scribble_thickness", pipeline.scribbleWidth},
            {"pad_mode_image", "constant"},
            {"interaction_channels", 6},
            {"supported_interactions", supported}};
}

}  // namespace limn::learn::nnunet
