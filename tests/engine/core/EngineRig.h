#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "engine/core/Error.h"
#include "engine/core/Overloaded.h"
#include "engine/core/engine/Engine.h"
#include "engine/core/study/Study.h"
#include "tests/engine/core/Scenes.h"

// An engine with a study in memory, and a client that mirrors it from its events alone.
namespace limn::test {

inline const Grid scanGrid{.size = {12, 10, 8}};
inline Image blankScan() { return {.grid = scanGrid, .voxels = std::vector<float>(scanGrid.voxelCount())}; }

/// What a study keeps from one engine to the next. A case or a file whose name begins with "bad" does not open.
struct Shelf {
    std::vector<CaseSummary> cases{{"a"}, {"bad"}, {"c"}};
    LabelScheme labels{{.name = "liver", .value = 5}};
    std::map<std::string, std::pair<std::vector<Edit>, std::size_t>> histories;
    std::vector<ModelVersion> versions;
    std::map<std::string, std::vector<LabelValue>> absent;
    std::map<std::string, std::string> proposers;
    std::atomic<bool> full = false;
    bool leastSureFirst = false;
};

class MemoryStudy : public Study {
public:
    MemoryStudy(Shelf& shelf, std::filesystem::path folder) : shelf_(shelf), folder_(std::move(folder)) {}

    [[nodiscard]] StudyInfo info() const override { return {"memory", folder_, false, shelf_.leastSureFirst}; }
    [[nodiscard]] std::vector<CaseSummary> cases() const override { return shelf_.cases; }
    [[nodiscard]] CaseSummary summary(const std::string& id) const override {
        return *std::ranges::find(shelf_.cases, id, &CaseSummary::id);
    }
    void rescan() override {}
    StudyNews review(const std::set<std::string>& /*trainedOn*/) override { return {}; }
    std::vector<std::string> addVolumes(const std::vector<std::filesystem::path>& /*files*/) override { return {}; }
    void requireWritable() const override {}
    [[nodiscard]] LabelValue highestLabelValue() const override { return 0; }
    [[nodiscard]] LabelScheme labels() const override { return shelf_.labels; }
    void setLabels(const LabelScheme& labels) override { writable().labels = labels; }

    [[nodiscard]] StoredCase load(const std::string& id) override {
        if (id.starts_with("bad")) throw Error(id, "is truncated.");
        const auto& [edits, applied] = shelf_.histories[id];
        return {blankScan(), LabelMap(scanGrid), edits, applied};
    }
    void record(const std::string& id, std::size_t position, const Edit& edit) override {
        auto& [edits, applied] = writable().histories[id];
        edits.resize(position);
        edits.push_back(edit);
        applied = edits.size();
        if (entry(id).state == CaseState::New) entry(id).state = CaseState::InProgress;
    }
    void setApplied(const std::string& id, std::size_t applied) override { writable().histories[id].second = applied; }
    void promiseSubmit(const std::string& id, const Submission& made) override { entry(id).submission = made; }
    void withdrawPromise(const std::string& id) override { entry(id).submission.reset(); }
    [[nodiscard]] std::vector<std::string> promised() const override { return {}; }
    TrainingCase submit(const std::string& id, const LayeredMask& /*mask*/, const Image& /*image*/) override {
        entry(id).state = CaseState::Done;
        return {id, id, id};
    }
    void setNotes(const std::string& /*id*/, const CaseNotes& /*notes*/) override { std::ignore = writable(); }
    [[nodiscard]] CaseNotes notesOf(const std::string& /*id*/) const override { return {}; }
    // It has one reader, and each case is a patient.
    TrainingCase agree(const std::string& id, const LayeredMask& mask, const Image& image,
                       CaseEvent /*event*/) override {
        return submit(id, mask, image);
    }
    [[nodiscard]] History history(const std::string& /*id*/) override { return {}; }
    void addEvent(const std::string& /*id*/, CaseEvent /*event*/) override {}
    [[nodiscard]] Reading readingOf(const CaseEvent& event) const override { return {event, {}}; }
    [[nodiscard]] std::vector<PatientSeries> seriesOf(const std::string& id) const override { return {{id, id}}; }
    [[nodiscard]] std::vector<std::filesystem::path> outlinesOf(const std::string& /*id*/) const override { return {}; }
    [[nodiscard]] std::vector<TrainingCase> submitted() const override { return casesThatAre(true); }
    [[nodiscard]] std::optional<TrainingCase> trainingCase(const std::string& id) const override {
        if (summary(id).state != CaseState::Done) return std::nullopt;
        return TrainingCase{id, id, id, false, shelf_.absent[id]};
    }
    [[nodiscard]] SubmittedWork submittedWork() const override { return {}; }
    [[nodiscard]] std::vector<TrainingCase> unsubmitted() const override { return casesThatAre(false); }
    [[nodiscard]] std::vector<LabelValue> absentIfEmpty(const std::string& id) const override {
        return shelf_.absent[id];
    }
    void markAbsent(const std::string& id, LabelValue label, bool absent) override {
        std::erase(writable().absent[id], label);
        if (absent) shelf_.absent[id].push_back(label);
    }
    void addEffort(const std::string& id, Effort more) override {
        Effort& effort = entry(id).effort;
        effort = {effort.clicks + more.clicks, effort.seconds + more.seconds};
    }
    [[nodiscard]] std::string proposerOf(const std::string& id) const override { return shelf_.proposers[id]; }
    void setProposer(const std::string& id, const std::string& model) override { writable().proposers[id] = model; }
    void setUncertainty(const std::string& id, Uncertainty uncertainty) override {
        entry(id).uncertainty = uncertainty;
    }
    void setLeastSureFirst(bool on) override { writable().leastSureFirst = on; }
    void setFlag(const std::string& id, bool on) override { entry(id).flagged = on; }
    void setComment(const std::string& id, const std::string& text) override { entry(id).comment = text; }
    [[nodiscard]] std::string lastCase() const override { return {}; }
    void setLastCase(const std::string& /*id*/) override {}
    void setView(const std::string& /*id*/, const std::string& /*view*/) override {}
    [[nodiscard]] std::optional<Thumbnail> keptThumbnail(const std::string& /*id*/) const override {
        return Thumbnail();
    }
    [[nodiscard]] std::function<Thumbnail()> thumbnailJob(const std::string& /*id*/) const override { return {}; }
    void refuseToOverwrite(const std::filesystem::path& file) const override {
        if (std::ranges::count(shelf_.cases, file.string(), &CaseSummary::id) > 0) throw Error(file, "is a case.");
    }

    [[nodiscard]] std::filesystem::path versionFolder() const override { return "versions"; }
    [[nodiscard]] std::vector<ModelVersion> versions() const override { return shelf_.versions; }
    void putVersions(const std::vector<ModelVersion>& versions) override {
        for (const ModelVersion& version : versions) {
            removeVersion(version.id);
            writable().versions.push_back(version);
        }
    }
    void removeVersion(int id) override {
        std::erase_if(shelf_.versions, [&](const ModelVersion& version) { return version.id == id; });
    }

private:
    [[nodiscard]] std::vector<TrainingCase> casesThatAre(bool done) const {
        std::vector<TrainingCase> all;
        for (const CaseSummary& item : shelf_.cases)
            if ((item.state == CaseState::Done) == done)
                all.push_back({item.id, item.id, item.id, false, shelf_.absent[item.id]});
        return all;
    }
    Shelf& writable() {
        if (shelf_.full) throw Error("The disk is full.");
        return shelf_;
    }
    CaseSummary& entry(const std::string& id) { return *std::ranges::find(writable().cases, id, &CaseSummary::id); }

    Shelf& shelf_;
    std::filesystem::path folder_;
};

/// The starter advises 8 voxels from the anchor on, and a model that knows the liver 27.
/// One named "weak" has not learned it well. Each proposes the first two voxels.
inline std::unique_ptr<Segmenter> loadStub(const std::filesystem::path& file) {
    if (file.string().starts_with("bad")) throw Error(file, "is no model.");
    auto model = std::make_unique<StubModel>();
    const int side = file == "starter" ? 2 : 3;
    if (file != "starter") model->about = {.labels = {{"Liver", 1}}, .dice = {{"Liver", file == "weak" ? 0.59 : 0.6}}};
    model->advise = [side](const PromptRequest& asked) {
        const VoxelIndex from = asked.anchor;
        return filled({from, {from.i + side, from.j + side, from.k + side}});
    };
    model->proposal = [](const Image& image) {
        LabelMap mask(image.grid);
        mask.voxels[0] = mask.voxels[1] = 1;
        return mask;
    };
    return model;
}

inline Services stubServices(Shelf& shelf) {
    Services services;
    services.readImage = [](const std::filesystem::path& file) {
        if (file.string().starts_with("bad")) throw Error(file, "is truncated.");
        return blankScan();
    };
    services.readLabels = [](const auto&, const LabelScheme& labels, const Image& image) {
        LabelMap mask(image.grid);
        mask.voxels.back() = 40;
        return Flattened{mask, labels, {}};
    };
    services.writeLabels = [](const auto&...) {};
    services.openStudy = [&shelf](const auto& folder, const Reader& /*reader*/) {
        return std::make_unique<MemoryStudy>(shelf, folder);
    };
    services.loadModel = loadStub;
    services.starterModel = "starter";
    services.holdsUnstoredEdits = false;
    return services;
}

class Client {
public:
    explicit Client(Services services)
        : engine(std::move(services), [this](Event event) {
              const std::scoped_lock lock(mutex_);
              events_.push_back(std::move(event));
              arrived_.notify_one();
          }) {}

    /// Takes in events until the condition holds. False if they stop coming first.
    bool until(const std::function<bool()>& condition) {
        while (!condition()) {
            std::unique_lock lock(mutex_);
            if (!arrived_.wait_for(lock, std::chrono::seconds(60), [this] { return !events_.empty(); })) return false;
            mirror(events_.front());
            events_.pop_front();
        }
        return true;
    }
    /// How many voxels changed, or -1 if it failed.
    int ask(Command command) {
        const RequestId request = engine.post(std::move(command));
        return until([&] { return replies.contains(request); }) ? replies[request] : -2;
    }
    [[nodiscard]] bool noticed(std::string_view text) const { return notices.find(text) != std::string::npos; }

    std::string caseId, notices, failure, storageProblem, readyCase;
    std::shared_ptr<const Image> fusion;
    int wholeLists = 0;
    std::shared_ptr<LabelMap> mask;
    LabelScheme labels;
    StudyChanged study;
    DraftChanged draft;
    std::vector<UnsurePlace> unsurePlaces;
    LearningChanged learning;
    std::map<RequestId, int> replies;

private:
    void mirror(const Event& event) {
        std::visit(
            Overloaded{[&](const StudyChanged& news) {
                           study = news;
                           ++wholeLists;
                       },
                       [&](const StorageChanged& news) { storageProblem = news.problem; },
                       [&](const NextCaseReady& news) { readyCase = news.caseId; },
                       [&](const UnsurePlacesChanged& news) { unsurePlaces = news.places; },
                       [&](const FusionLoaded& news) { fusion = news.fused ? news.fused->resampled : nullptr; },
                       [&](const LabelsChanged& news) { labels = news.labels; },
                       [&](const CaseOpened& news) {
                           caseId = news.caseId;
                           mask = std::make_shared<LabelMap>(news.mask->shared());
                       },
                       [&](const MaskChanged& news) {
                           for (const Run& run : *news.runs)
                               for (std::size_t at = run.offset; at < run.offset + run.length; ++at)
                                   if (news.box.contains(scanGrid.voxelOf(at))) mask->voxels[at] = run.after;
                       },
                       [&](const DraftChanged& news) { draft = news; },
                       [&](const LearningChanged& news) { learning = news; }, [](const auto&) {},
                       [&](const CaseChanged& news) { study.cases.at(news.index) = news.summary; },
                       [&](const Notice& news) { notices += news.message + '\n'; },
                       [&](const RequestDone& news) { replies[news.request] = static_cast<int>(news.changedVoxels); },
                       [&](const RequestFailed& news) {
                           replies[news.request] = -1;
                           failure = news.message;
                       }},
            event);
    }

    std::mutex mutex_;
    std::condition_variable arrived_;
    std::deque<Event> events_;

public:
    Engine engine;  // Last, so that its thread ends first.
};

}  // namespace limn::test
