#include <algorithm>

#include "app/script/Verb.h"
#include "engine/core/Error.h"

namespace limn::app {
namespace {

Command toSuv(ScriptFields& in) {
    const auto scaled = [&](const char* key, double by) {
        const std::optional<double> given = in.numberIfAny(key);
        return given ? std::optional(*given * by) : std::nullopt;
    };
    const SuvEntry entry{
        {scaled("weight_kg", 1), scaled("dose_mbq", 1e6), scaled("half_life_minutes", 60), scaled("minutes", 60)},
        in.flag("already", false)};
    return EnterSuv{entry != SuvEntry{} ? std::optional(entry) : std::nullopt, in.flag("fused", false)};
}

Command toLesion(ScriptFields& in) {
    if (in.has("percent") && in.has("value")) throw Error(R"("lesion" takes "percent" or "value", and not both.)");
    return OutlineLesion{.label = in.text("label"),
                         .voxels = in.has("points") ? in.voxels("points") : std::vector{in.voxel("voxel")},
                         .level = in.numberIfAny(in.has("value") ? "value" : "percent").value_or(OutlineLesion().level),
                         .isPercent = !in.has("value"),
                         .channel = in.channel(),
                         .fused = in.flag("fused", false),
                         .erase = in.flag("erase", false)};
}

Command toUptake(ScriptFields& in) {
    return FindUptake{static_cast<float>(std::clamp(in.number("value"), -1e30, 1e30)),
                      in.numberIfAny("least_ml").value_or(0), in.channel(), in.flag("fused", false)};
}

}  // namespace

std::vector<Verb> petVerbs() { return {{"suv", toSuv}, {"lesion", toLesion}, {"uptake", toUptake}}; }

}  // namespace limn::app
