#include "app/script/ScriptRequest.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "app/script/Verb.h"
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
    return AddPrompt{in.text("label"), kind, std::move(points), in.flag("include", true), in.flag("fused", false)};
}

IntensityRange rangeIn(In& in) {
    constexpr double largest = std::numeric_limits<float>::max();
    const auto [low, high] = in.numbers<2>("range");
    return {static_cast<float>(std::clamp(low, -largest, largest)),
            static_cast<float>(std::clamp(high, -largest, largest)), in.channel(), in.flag("fused", false)};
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

Overlap overlapIn(In& in, Overlap otherwise) {
    return in.has("overlap") ? static_cast<Overlap>(in.choice("overlap", {"smaller", "first", "last", "refuse"}))
                             : otherwise;
}

ScriptRequest toImport(In& in) {
    ImportSegmentation command{in.text("path"), overlapIn(in, Overlap::Keep)};
    if (in.flag("force", false)) command.others = OtherLabels::Replace;
    if (in.has("others"))
        command.others = static_cast<OtherLabels>(in.choice("others", {"refuse", "replace", "keep", "overlap"}));
    return {.command = command, .howToInsist = R"(Add "others":"overlap", "replace" or "keep".)"};
}

ScriptRequest withStatus(Command command) { return {.command = std::move(command), .describe = reportStatus}; }

ScriptRequest toThumbnails(In& in) {
    const std::vector<std::string> caseIds = in.texts("cases");
    const auto allCame = [caseIds](const EngineState& state) {
        for (const std::string& caseId : caseIds)
            if (std::ranges::count(state.cases, caseId, &CaseSummary::id) == 0)
                throw Error("There is no case \"" + caseId + "\".");
        return std::ranges::all_of(caseIds,
                                   [&](const std::string& caseId) { return state.thumbnails.contains(caseId); });
    };
    return {.command = RequestThumbnails{caseIds},
            .until = allCame,
            .describe = std::bind_front(describeThumbnails, caseIds)};
}

int newestVersion(const LearningChanged& status) { return status.versions->empty() ? 0 : status.versions->back().id; }

bool isExported(const EngineState& state) {
    if (!state.exported.failure.empty()) throw Error(state.exported.failure);
    return state.exported.finished;
}

/// What `wait` can wait for.
struct Awaited {
    std::string_view name;
    bool (*hasHappened)(const EngineState&);
    bool needsLearning = false;
};
constexpr auto awaitable = std::to_array<Awaited>({
    {"version", [](const EngineState& now) { return newestVersion(now.learning) > newestVersion(now.reported); }, true},
    {"epoch", [](const EngineState& now) { return now.learning.steps > now.reported.steps; }, true},
    {"restart", [](const EngineState& now) { return now.learning.restarts > now.reported.restarts; }, true},
    {"rest", [](const EngineState& now) { return now.learning.state == LearningState::Resting; }, true},
    {"ranking", [](const EngineState& now) { return std::ranges::none_of(now.cases, &CaseSummary::awaitsRanking); }},
    {"next_ready", [](const EngineState& now) { return now.nextReady.has_value(); }},
    {"storage_problem", [](const EngineState& now) { return !now.storageProblem.empty(); }},
    {"stored", [](const EngineState& now) { return now.storageProblem.empty(); }},
});

ScriptRequest toWait(In& in) {
    ScriptRequest request = withStatus(QueryStatus{});
    request.until = [awaited = in.row("for", awaitable)](const EngineState& now) {
        if (awaited.hasHappened(now)) return true;
        if (!awaited.needsLearning || now.learning.isOn()) return false;
        throw Error(now.learning.state == LearningState::Off ? R"(Learning is off. Start it with "learn".)"
                                                             : "Learning has failed. " + now.learning.failure);
    };
    request.seconds = in.has("seconds") ? in.number("seconds") : 60;
    if (request.seconds < 0 || request.seconds > 1e6) In::mustBe("seconds", "from 0 to 1,000,000");
    return request;
}

const std::vector<Verb> general{
    {"open", toOpen},
    {"next", [](In&) { return OpenNextCase{}; }},
    {"cases", [](In&) { return ScriptRequest{.command = QueryStatus{}, .describe = describeCases}; }},
    {"rescan", [](In&) { return RescanStudy{}; }},
    {"add_volumes", toAddVolumes},
    {"flag", [](In& in) { return SetFlag{in.textIfAny("case"), in.flag("on", true)}; }},
    {"comment", [](In& in) { return SetComment{in.textIfAny("case"), in.text("text", true)}; }},
    {"thumbnails", toThumbnails},

    {"add_label", [](In& in) { return AddLabel{in.text("label"), in.flag("overlaps", false)}; }},
    {"rename_label", [](In& in) { return RenameLabel{in.text("label"), in.text("name")}; }},
    {"recolour_label", toRecolour},
    {"remove_label", [](In& in) { return RemoveLabel{in.text("label")}; }},
    {"import_labels", [](In& in) { return ImportLabels{in.text("path")}; }},
    {"export_labels", [](In& in) { return ExportLabels{in.text("path"), in.replace()}; }},
    {"lock", [](In& in) { return SetLock{in.text("label"), in.flag("on", true)}; }},
    {"absent", [](In& in) { return MarkAbsent{in.text("label"), in.flag("on", true)}; }},
    {"overwrite", toOverwrite},

    {"propose", [](In&) { return Propose{}; }},
    {"unsure", [](In&) { return ScriptRequest{.command = FindUnsurePlaces{}, .describe = describeUnsurePlaces}; }},
    {"click", [](In& in) { return toPrompt(in, PromptKind::Click, {in.voxel("voxel")}); }},
    {"scribble", [](In& in) { return toPrompt(in, PromptKind::Scribble, in.voxels("points")); }},
    {"box", [](In& in) { return toPrompt(in, PromptKind::Box, in.voxels("points")); }},
    {"lasso", [](In& in) { return toPrompt(in, PromptKind::Lasso, in.voxels("points")); }},
    {"alternative", [](In&) { return Alternative{}; }},
    {"remove_prompt", [](In& in) { return RemovePrompt{static_cast<PromptId>(in.whole("prompt"))}; }},
    {"grow",
     [](In& in) { return Grow{in.text("label"), in.paths("inside"), in.paths("outside"), in.flag("fused", false)}; }},

    {"paint", toPaint},
    {"fill_outline",
     [](In& in) {
         return FillOutline{in.text("label"), in.whole("axis"), in.points<3>("points"), in.flag("erase", false),
                            rangeIfAny(in)};
     }},
    {"fill_between", [](In& in) { return FillBetweenSlices{in.text("label"), in.wholeIfAny("axis")}; }},
    {"threshold", toThreshold},
    {"island", toIsland},
    {"fill_holes", [](In& in) { return FillHoles{in.text("label"), in.wholeIfAny("axis")}; }},
    {"smooth", [](In& in) { return Smooth{in.text("label"), in.number("sigma_mm")}; }},
    {"margin",
     [](In& in) {
         return Margin{in.text("label"), in.number("mm"),
                       in.has("others") && in.choice("others", {"overlap", "replace"}) == 1};
     }},
    {"scissors",
     [](In& in) {
         return Scissors{in.textIfAny("label"), in.numbers<16>("projection"), in.points<2>("points"),
                         in.flag("inside", true)};
     }},
    {"clear", [](In& in) { return ClearLabel{in.text("label")}; }},
    {"undo", [](In&) { return Undo{}; }},
    {"redo", [](In&) { return Redo{}; }},

    {"measure", [](In& in) { return Measure{in.channel(), in.flag("fused", false)}; }},
    {"export_measures",
     [](In& in) {
         return ScriptRequest{ExportMeasures{in.text("path"), in.channel(), in.replace(), in.flag("fused", false)},
                              isExported};
     }},
    {"save", [](In& in) { return Save{in.text("path"), in.replace()}; }},
    {"submit", [](In& in) { return Submit{in.flag("next", false)}; }},
    {"learn", [](In& in) { return withStatus(SetLearning{in.flag("on", true)}); }},
    {"import", toImport},
    {"export",
     [](In& in) { return ExportSegmentation{in.text("path"), in.replace(), overlapIn(in, Overlap::Refuse)}; }},
    {"import_model", [](In& in) { return ImportModel{in.text("path"), in.textIfAny("labels"), in.names("only")}; }},
    {"teacher",
     [](In& in) { return ImportModel{in.textIfAny("path"), in.textIfAny("labels"), in.names("only"), true}; }},
    {"use_version", [](In& in) { return withStatus(UseVersion{in.whole("version")}); }},
    {"order", [](In& in) { return SetCaseOrder{in.flag("least_sure_first", true)}; }},
    {"status", [](In&) { return withStatus(QueryStatus{}); }},
    {"wait", toWait},
};

}  // namespace

ScriptRequest parseScriptRequest(std::string_view line) {
    static const std::vector<Verb> verbs = [] {
        std::vector<Verb> all = general;
        for (const std::vector<Verb>& more :
             {structureVerbs(), petVerbs(), reportVerbs(), readerVerbs(), patientVerbs()})
            all.insert(all.end(), more.begin(), more.end());
        return all;
    }();
    In in(line);
    ScriptRequest request = in.row("do", verbs).read(in);
    request.unusedKeys = in.unused();
    return request;
}

}  // namespace limn::app
