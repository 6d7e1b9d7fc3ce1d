#include <algorithm>

#include "app/script/Verb.h"
#include "engine/core/tools/Deriving.h"

namespace limn::app {
namespace {

Command toDerive(ScriptFields& in) {
    Derive derive{in.text("label"),   in.names("from"),   {}, in.numberIfAny("ring_from_mm"),
                  in.names("inside"), in.names("outside")};
    const double all = in.numberIfAny("mm").value_or(0);
    constexpr std::array sides{"right_mm", "left_mm", "anterior_mm", "posterior_mm", "inferior_mm", "superior_mm"};
    for (std::size_t side = 0; side < sides.size(); ++side)
        derive.marginsMm[side] = in.numberIfAny(sides[side]).value_or(all);
    return derive;
}

Command toDescribe(ScriptFields& in) {
    const auto given = [&](const char* key) { return in.has(key) ? std::optional(in.text(key, true)) : std::nullopt; };
    if (!in.flag("overlaps", true)) ScriptFields::mustBe("overlaps", "true, since a label that may overlap stays so");
    return DescribeLabel{in.text("label"),           given("group"),
                         given("roi_type"),          given("code"),
                         in.flag("overlaps", false), in.flag("forget_rule", false)};
}

Json describeLabels(const EngineState& state) {
    Json all = Json::array();
    for (const Label& label : state.labels)
        all.push_back({{"name", label.name},
                       {"value", label.value},
                       {"colour", label.colour},
                       {"locked", label.locked},
                       {"overlaps", label.overlaps},
                       {"group", label.group},
                       {"roi_type", label.roiType},
                       {"terminology", label.terminology},
                       {"rule", label.derivation ? Json(describe(*label.derivation, state.labels)) : Json()},
                       {"out_of_date", std::ranges::count(state.outOfDate, label.value) > 0}});
    return {{"structures", all}};
}

}  // namespace

std::vector<Verb> structureVerbs() {
    return {{"combine",
             [](ScriptFields& in) {
                 return Combine{in.text("label"), in.text("with"),
                                static_cast<Combine::How>(in.choice("how", {"copy", "add", "subtract", "intersect"}))};
             }},
            {"derive", toDerive},
            {"update", [](ScriptFields& in) { return UpdateDerived{in.textIfAny("label")}; }},
            {"describe_label", toDescribe},
            {"template", [](ScriptFields& in) { return ApplyTemplate{in.text("name")}; }},
            {"structures",
             [](ScriptFields&) { return ScriptRequest{.command = QueryStatus{}, .describe = describeLabels}; }}};
}

}  // namespace limn::app
