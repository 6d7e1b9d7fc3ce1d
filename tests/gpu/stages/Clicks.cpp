#include <format>

#include "engine/core/score/Scores.h"
#include "engine/core/segmenter/ClickRules.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/Families.h"
#include "engine/learn/Learn.h"
#include "engine/learn/families/monai/deepedit/DeepEdit.h"
#include "engine/learn/families/monai/networks/Networks.h"
#include "engine/learn/runtime/data/Random.h"
#include "engine/learn/runtime/model/Model.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/Ballast.h"

namespace limn::learn {
ClickSession::ClickSession(const Device& device, const Json& settings)
    : cases_(settings.at("scan").get<std::string>()),
      scan_(cases_.read(cases_.cases().front().id)),
      start_(scan_.image.grid),
      model_(loadModel(settings.at("model").get<std::string>(), device, {},
                       [this](const std::string& notice) { notices.push_back(notice); })) {
    model_->warmUp();
    session_ = model_->prepare(scan_.image, {});
    if (!model_->capabilities().givesEvidence) return;
    starter_ = loadModel(settings.at("starter").get<std::string>(), device, {},
                         [this](const std::string& notice) { notices.push_back(notice); });
    starter_->warmUp();
    session_ = starter_->prepare(scan_.image, {});
}

Json ClickSession::propose() {
    if (model_->info().classAgnostic()) return nullptr;
    const auto afresh = [&] {
        const std::unique_ptr<InferenceSession> session = model_->prepare(scan_.image, {});
        start_ = session->propose({});
        evidence_ = session->evidence({});
    };
    const double first = secondsOf(afresh), again = secondsOf(afresh);
    std::vector<ScoreSummary> labels;
    for (const LabelScore& score : scoreMask(scan_.truth, start_, cases_.labels())) labels.emplace_back().add(score);
    return {{"first_seconds", first}, {"seconds", again}, {"dice", meanDice(labels).value_or(0)}};
}

// Each click is on a random voxel of a structure. It includes one that the mask lacks, and excludes one that it has.
Json ClickSession::click(int count, const std::function<void(const Work&)>& around, const Work& between) {
    const LabelScheme& known = model_->info().classAgnostic() ? cases_.labels() : model_->info().labels;
    std::vector<std::size_t> labelled;
    for (std::size_t at = 0; at < scan_.truth.voxels.size(); ++at)
        if (const LabelValue value = scan_.truth.voxels[at]; value != 0 && findLabel(known, value) != nullptr)
            labelled.push_back(at);
    if (starter_ && !evidence_) evidence_ = model_->prepare(scan_.image, {})->evidence({});
    Random random(1);
    Draft draft{LabelMap(start_)};
    std::vector<double> milliseconds;
    std::size_t obeyed = 0, changed = 0;
    for (int index = 0; index <= count; ++index) {
        const std::size_t at = random.pick(labelled);
        const LabelValue label = scan_.truth.voxels[at];
        const Prompt prompt{
            .label = label, .include = draft.mask().voxels[at] != label, .points = {scan_.image.grid.voxelOf(at)}};
        LogOdds logOdds;
        if (starter_) logOdds = std::bind_front(&Evidence::logOdds, evidence_, label);
        const auto answer = [&] {
            Edit edit = planPrompt(draft, cases_.labels(), prompt, *session_, {}, 0, logOdds).edit;
            for (const Run& run : edit.runs) changed += run.length;
            draft.push(std::move(edit));
        };
        if (between) between();
        milliseconds.push_back(1e3 * secondsOf([&] { around ? around(answer) : answer(); }));
        obeyed += (draft.mask().voxels[at] == label) == prompt.include ? 1 : 0;
    }
    if (std::cmp_not_equal(obeyed, count + 1)) throw Error("A click did not change its own voxel.");
    const double first = milliseconds.front();
    milliseconds.erase(milliseconds.begin());
    std::ranges::sort(milliseconds);
    return {{"clicks", count},
            {"mean_changed_voxels", changed / obeyed},
            {"first_ms", first},
            {"median_ms", milliseconds[count / 2]},
            {"p95_ms", milliseconds[(95 * count + 99) / 100 - 1]}};
}

void clickStage(const Device& device, const Json& settings) {
    ClickSession session(device, settings);
    const Json proposal = session.propose();
    Json figures = session.click(settings.at("clicks"));
    figures["proposal"] = proposal;
    print(figures);
    if (!session.notices.empty()) throw Error(session.notices.front());
}

// The first feature of the top level is set by hand to carry the guidance to the output, so that each click labels a
// ball. Random weights alone would label the whole scan in specks.
void deepEditStage(const Device& device, const Json& settings) {
    const Label label = RawCases(settings.at("scan").get<std::string>()).labels().back();
    const int side = isRealGpu(device) ? 128 : 32;
    Model model{{.recipe = "import", .labels = {label}},
                {.architecture = stockArchitecture({.prompts = &deepEditPrompts}, dynUnet),
                 .patch = {side, side, side},
                 .intensity = Intensity::Window,
                 .centre = -175,
                 .spread = 425,
                 .resized = true},
                {}};
    model.weights = model.plan.architecture.randomWeights(1);
    const std::vector<Layer> layers = model.plan.architecture.layers();
    const auto connect = [&](const std::string& name, int out, std::optional<int> in) {
        const Layer& layer = *std::ranges::find(layers, name, &Layer::name);
        const auto row = model.weights.begin() + layer.weightAt + out * layer.fanIn();
        std::fill_n(row, layer.fanIn(), 0);
        if (in) row[layer.taps() / 2 * layer.in + *in] = 1;
    };
    const std::string top = std::format("upsamples.{}.conv_block", model.plan.architecture.levels.size() - 2);
    connect("input_block.conv2.conv", 0, {});
    connect("input_block.conv3.conv", 0, 1 + model.plan.architecture.guidanceChannel(1));
    connect(top + ".conv1.conv", 0, model.plan.architecture.levels[0].width);
    connect(top + ".conv2.conv", 0, 0);
    connect(layers.back().name, 0, {});
    connect(layers.back().name, 1, 0);
    model.weights[layers.back().biasAt] = 4;
    writeModel(settings.at("model").get<std::string>(), model);
}

}  // namespace limn::learn
