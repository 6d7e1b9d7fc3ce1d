#include "engine/core/edit/ClickRules.h"
#include "engine/core/score/Scores.h"
#include "engine/core/volume/Scheme.h"
#include "engine/learn/data/Random.h"
#include "engine/learn/network/Model.h"
#include "tests/gpu/stages/Stages.h"
#include "tests/gpu/stand-in/Ballast.h"

namespace limn::learn {
namespace {

double secondsOf(const std::function<void()>& work) {
    const auto began = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

}  // namespace

ClickSession::ClickSession(const Device& device, const Json& settings)
    : cases_(settings.at("scan").get<std::string>()),
      scan_(cases_.read(cases_.cases().front().id)),
      start_(scan_.image.grid),
      model_(loadModel(settings.at("model").get<std::string>(), device, {},
                       [this](const std::string& notice) { notices.push_back(notice); })) {
    model_->warmUp();
}

Json ClickSession::propose() {
    if (model_->info().classAgnostic()) return nullptr;
    const double first = secondsOf([&] { start_ = model_->propose(scan_.image, {}); });
    const double again = secondsOf([&] { start_ = model_->propose(scan_.image, {}); });
    std::vector<ScoreSummary> labels;
    for (const LabelScore& score : scoreMask(scan_.truth, start_, cases_.labels())) labels.emplace_back().add(score);
    return {{"first_seconds", first}, {"seconds", again}, {"dice", meanDice(labels).value_or(0)}};
}

// Each click is on a random voxel of a structure. It includes one that the mask lacks, and excludes one that it has.
Json ClickSession::click(int count, const std::function<void(const Work&)>& around, const Work& between) {
    std::vector<std::size_t> labelled;
    for (std::size_t at = 0; at < scan_.truth.voxels.size(); ++at)
        if (findLabel(model_->info().classAgnostic() ? cases_.labels() : model_->info().labels,
                      scan_.truth.voxels[at]) != nullptr)
            labelled.push_back(at);
    Random random(1);
    Draft draft{LabelMap(start_)};
    std::vector<double> milliseconds;
    std::size_t changed = 0;
    for (int index = 0; index <= count; ++index) {
        const std::size_t at = random.pick(labelled);
        const LabelValue label = scan_.truth.voxels[at];
        const Prompt prompt{
            .label = label, .include = draft.mask().voxels[at] != label, .points = {scan_.image.grid.voxelOf(at)}};
        const auto answer = [&] { draft.push(planPrompt(draft, scan_.image, cases_.labels(), prompt, *model_).edit); };
        if (between) between();
        milliseconds.push_back(1e3 * secondsOf([&] { around ? around(answer) : answer(); }));
        changed += (draft.mask().voxels[at] == label) == prompt.include ? 1 : 0;
    }
    if (std::cmp_not_equal(changed, count + 1)) throw Error("A click did not change its own voxel.");
    const double first = milliseconds.front();
    milliseconds.erase(milliseconds.begin());
    std::ranges::sort(milliseconds);
    return {{"clicks", count},
            {"first_ms", first},
            {"median_ms", milliseconds[count / 2]},
            {"p95_ms", milliseconds[(95 * count + 99) / 100 - 1]}};
}

void clickStage(const Device& device, const Json& settings) {
    ClickSession session(device, settings);
    const Json proposal = settings.value("proposes", true) ? session.propose() : Json();
    Json figures = session.click(settings.at("clicks"));
    figures["proposal"] = proposal;
    print(figures);
    if (!session.notices.empty()) throw Error(session.notices.front());
}

// Its output layer is set by hand so that it labels nothing, where random weights would label the whole scan in specks.
void deepEditStage(const Device& device, const Json& settings) {
    const Label label = RawCases(settings.at("scan").get<std::string>()).labels().back();
    const int side = isRealGpu(device) ? 128 : 32;
    Model model{{.recipe = "import", .labels = {label}},
                {.architecture = stockArchitecture({.prompting = Prompting::DeepEdit}, NetworkKind::DynUnet),
                 .patch = {side, side, side},
                 .intensity = Intensity::Window,
                 .centre = -175,
                 .spread = 425,
                 .resized = true},
                {}};
    if (!isRealGpu(device)) model.plan.architecture.levels.resize(3);
    model.weights = model.plan.architecture.randomWeights(1);
    const Layer output = model.plan.architecture.layers().back();
    std::fill_n(model.weights.begin() + output.weightAt, output.weightCount(), 0);
    model.weights[output.biasAt] = 1;
    writeModel(settings.at("model").get<std::string>(), model);
}

}  // namespace limn::learn
