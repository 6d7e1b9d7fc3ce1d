#include "app/script/ScriptRequest.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "app/script/ScriptFields.h"
#include "engine/core/Error.h"

namespace limn::app {
namespace {

using In = ScriptFields;
using Voxels = std::vector<VoxelIndex>;

Command toOpen(In& in) {
    if (in.has("image") == in.has("study")) throw Error(R"("open" needs either "image" or "study".)");
    if (in.has("image")) return OpenImage{in.text("image"), in.textIfAny("mask"), in.labels("labels")};
    return OpenStudy{in.text("study"), in.textIfAny("case"), in.labels("labels"), in.flag("resume", false)};
}

Command toPrompt(In& in, PromptKind kind, Voxels points) {
    return AddPrompt{in.text("label"), kind, std::move(points), in.flag("include", true)};
}

IntensityRange rangeIn(In& in) {
    constexpr double largest = std::numeric_limits<float>::max();
    const auto [low, high] = in.numbers<2>("range");
    return {static_cast<float>(std::clamp(low, -largest, largest)),
            static_cast<float>(std::clamp(high, -largest, largest)), in.wholeIfAny("channel").value_or(0)};
}

std::optional<IntensityRange> rangeIfAny(In& in) { return in.has("range") ? std::optional(rangeIn(in)) : std::nullopt; }

Command toPaint(In& in) {
    return Paint{.label = in.text("label"),
                 .path = in.has("points") ? in.voxels("points") : Voxels{in.voxel("voxel")},
                 .radiusMm = in.number("radius_mm"),
                 .erase = in.flag("erase", false),
                 .discAxis = in.wholeIfAny("disc_axis"),
                 .range = rangeIfAny(in)};
}

Command toThreshold(In& in) {
    Threshold threshold{.label = in.text("label"), .range = rangeIn(in), .erase = in.flag("erase", false)};
    if (in.has("voxel")) threshold.joined = in.voxel("voxel");
    if (!in.has("box")) return threshold;
    Voxels corners = in.voxels("box");
    if (corners.size() != 2) In::mustBe("box", "two opposite corners");
    constexpr int beyondAnyVolume = 1 << 20;
    for (VoxelIndex& corner : corners)
        for (int axis = 0; axis < 3; ++axis) corner[axis] = std::clamp(corner[axis], -1, beyondAnyVolume);
    threshold.within = Box::around(corners[0]).united(Box::around(corners[1]));
    return threshold;
}

Command toIsland(In& in) {
    const auto action = static_cast<IslandAction>(in.choice("action", {"keep", "remove", "relabel"}));
    return EditIsland{in.voxel("voxel"), action,
                      action == IslandAction::Relabel ? in.text("label") : in.textIfAny("label")};
}

Command toOverwrite(In& in) {
    OverwriteRule rule{static_cast<Overwrite>(in.choice("mode", {"all", "visible", "label", "none"}))};
    if (rule.mode == Overwrite::OneLabel) rule.label = in.text("label");
    if (in.has("hidden")) rule.hidden = in.texts("hidden");
    return SetOverwrite{rule};
}

Command toRecolour(In& in) {
    RecolourLabel recolour{in.text("label")};
    std::ranges::transform(in.numbers<3>("colour"), recolour.colour.begin(), [](double part) {
        if (part < 0 || part > 255) In::mustBe("colour", "red, green and blue, each from 0 to 255");
        return static_cast<std::uint8_t>(part);
    });
    return recolour;
}

Command toAddVolumes(In& in) {
    const std::vector<std::string> paths = in.texts("paths");
    return AddVolumes{{paths.begin(), paths.end()}};
}

Command toImport(In& in) {
    ImportSegmentation command{in.text("path"), Overlap::Refuse};
    if (in.flag("force", false)) command.others = OtherLabels::Replace;
    if (in.has("others")) command.others = static_cast<OtherLabels>(in.choice("others", {"refuse", "replace", "keep"}));
    if (in.has("overlap"))
        command.overlap = static_cast<Overlap>(in.choice("overlap", {"smaller", "first", "last", "refuse"}));
    return command;
}

Replace replaceIn(In& in) { return replacing(in.flag("force", false)); }

struct Verb {
    std::string_view name;
    Command (*read)(In&);
};
constexpr auto verbs = std::to_array<Verb>({
    {"open", toOpen},
    {"next", [](In&) -> Command { return OpenNextCase{}; }},
    {"cases", [](In&) -> Command { return QueryStatus{}; }},
    {"rescan", [](In&) -> Command { return RescanStudy{}; }},
    {"add_volumes", toAddVolumes},
    {"flag", [](In& in) -> Command { return SetFlag{in.textIfAny("case"), in.flag("on", true)}; }},
    {"comment", [](In& in) -> Command { return SetComment{in.textIfAny("case"), in.text("text", true)}; }},
    {"thumbnails", [](In& in) -> Command { return RequestThumbnails{in.texts("cases")}; }},

    {"add_label", [](In& in) -> Command { return AddLabel{in.text("label")}; }},
    {"rename_label", [](In& in) -> Command { return RenameLabel{in.text("label"), in.text("name")}; }},
    {"recolour_label", toRecolour},
    {"remove_label", [](In& in) -> Command { return RemoveLabel{in.text("label")}; }},
    {"import_labels", [](In& in) -> Command { return ImportLabels{in.text("path")}; }},
    {"export_labels", [](In& in) -> Command { return ExportLabels{in.text("path"), replaceIn(in)}; }},
    {"lock", [](In& in) -> Command { return SetLock{in.text("label"), in.flag("on", true)}; }},
    {"absent", [](In& in) -> Command { return MarkAbsent{in.text("label"), in.flag("on", true)}; }},
    {"overwrite", toOverwrite},

    {"propose", [](In&) -> Command { return Propose{}; }},
    {"click", [](In& in) { return toPrompt(in, PromptKind::Click, {in.voxel("voxel")}); }},
    {"scribble", [](In& in) { return toPrompt(in, PromptKind::Scribble, in.voxels("points")); }},
    {"box", [](In& in) { return toPrompt(in, PromptKind::Box, in.voxels("points")); }},
    {"lasso", [](In& in) { return toPrompt(in, PromptKind::Lasso, in.voxels("points")); }},
    {"remove_prompt", [](In& in) -> Command { return RemovePrompt{static_cast<PromptId>(in.whole("prompt"))}; }},
    {"grow", [](In& in) -> Command { return Grow{in.text("label"), in.paths("inside"), in.paths("outside")}; }},

    {"paint", toPaint},
    {"fill_outline",
     [](In& in) -> Command {
         return FillOutline{in.text("label"), in.whole("axis"), in.points<3>("points"), in.flag("erase", false),
                            rangeIfAny(in)};
     }},
    {"fill_between", [](In& in) -> Command { return FillBetweenSlices{in.text("label"), in.wholeIfAny("axis")}; }},
    {"threshold", toThreshold},
    {"island", toIsland},
    {"fill_holes", [](In& in) -> Command { return FillHoles{in.text("label"), in.wholeIfAny("axis")}; }},
    {"smooth", [](In& in) -> Command { return Smooth{in.text("label"), in.number("sigma_mm")}; }},
    {"margin", [](In& in) -> Command { return Margin{in.text("label"), in.number("mm")}; }},
    {"scissors",
     [](In& in) -> Command {
         return Scissors{in.textIfAny("label"), in.numbers<16>("projection"), in.points<2>("points"),
                         in.flag("inside", true)};
     }},
    {"clear", [](In& in) -> Command { return ClearLabel{in.text("label")}; }},
    {"undo", [](In&) -> Command { return Undo{}; }},
    {"redo", [](In&) -> Command { return Redo{}; }},

    {"measure", [](In& in) -> Command { return Measure{in.wholeIfAny("channel").value_or(0)}; }},
    {"export_measures",
     [](In& in) -> Command {
         return ExportMeasures{in.text("path"), in.wholeIfAny("channel").value_or(0), replaceIn(in)};
     }},
    {"save", [](In& in) -> Command { return Save{in.text("path"), replaceIn(in)}; }},
    {"submit", [](In& in) -> Command { return Submit{in.flag("next", false)}; }},
    {"learn", [](In& in) -> Command { return SetLearning{in.flag("on", true)}; }},
    {"import", toImport},
    {"export", [](In& in) -> Command { return ExportSegmentation{in.text("path"), replaceIn(in)}; }},
    {"import_model",
     [](In& in) -> Command { return ImportModel{in.text("path"), in.has("labels") ? in.text("labels") : ""}; }},
    {"use_version", [](In& in) -> Command { return UseVersion{in.whole("version")}; }},
    {"order", [](In& in) -> Command { return SetCaseOrder{in.flag("least_sure_first", true)}; }},
    {"status", [](In&) -> Command { return QueryStatus{}; }},
});

}  // namespace

ScriptRequest parseScriptRequest(std::string_view line) {
    In in(line);
    std::vector<std::string_view> names(verbs.size());
    std::ranges::transform(verbs, names.begin(), &Verb::name);
    const Verb& verb = verbs[in.choice("do", names)];
    Command command = verb.read(in);
    return {std::move(command), in.unused(), verb.name == "cases"};
}

}  // namespace limn::app
