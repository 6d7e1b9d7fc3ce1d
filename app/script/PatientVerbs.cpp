#include "app/script/Verb.h"
#include "engine/core/Error.h"

namespace limn::app {
namespace {

bool isRegistered(const EngineState& state) {
    if (!state.registered.failure.empty()) throw Error(state.registered.failure);
    return state.registered.finished;
}

ScriptRequest toRegister(ScriptFields& in) {
    const auto kind =
        static_cast<RegistrationKind>(in.has("kind") ? in.choice("kind", {"rigid", "affine", "deformable"}) : 0);
    return {RegisterFused{kind}, isRegistered};
}

Command toAlign(ScriptFields& in) {
    if (in.flag("reset", false)) return AlignFused{};
    if (in.has("path")) return AlignFused{std::filesystem::path(in.text("path"))};
    Nudge nudge;
    if (in.has("shift_mm") || !in.has("degrees")) nudge.shiftMm = in.numbers<3>("shift_mm");
    if (!in.has("degrees")) return AlignFused{nudge};
    const auto [x, y, z] = in.numbers<3>("centre");
    return AlignFused{Nudge{nudge.shiftMm, in.numbers<3>("degrees"), {x, y, z}}};
}

}  // namespace

std::vector<Verb> patientVerbs() {
    using In = ScriptFields;
    return {
        {"series", [](In&) { return ListSeries{}; }},
        {"fuse", [](In& in) { return LoadFusion{in.textIfAny("path"), in.textIfAny("case")}; }},
        {"register", toRegister},
        {"align", toAlign},
        {"carry", [](In& in) { return CarryOutlines{in.names("only")}; }},
        {"follow_up", [](In&) { return FollowLesions{}; }},
        {"export_channels", [](In& in) { return ExportChannels{in.text("path"), in.names("cases"), in.replace()}; }}};
}

}  // namespace limn::app
