#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/core/edit/Protection.h"
#include "engine/core/platform/BackgroundThread.h"
#include "engine/core/segmenter/Segmenter.h"

namespace limn {

/// The models at hand, their sessions on the open scan, and which of them serves a request.
/// One thread calls it. The networks run on another, always the same, because a GPU's warm-up holds for one thread.
class Models {
public:
    using Path = std::filesystem::path;
    using Loader = std::function<std::unique_ptr<Segmenter>(const Path&)>;

    /// A live model has a say in prompts for a label once it has learned it this well.
    static constexpr double trustedDice = 0.6;

    /// `chosen` may be empty. If not, it takes the place of a study's live model. Each is loaded when first needed.
    Models(Loader load, Path starter, Path chosen);
    ~Models() { stop_.request_stop(); }
    Models(const Models&) = delete;
    Models& operator=(const Models&) = delete;

    [[nodiscard]] std::unique_ptr<Segmenter> load(const Path& file) const { return load_(file); }
    [[nodiscard]] const Path& chosenFile() const { return chosenFile_; }
    [[nodiscard]] bool hasChosen() const { return !chosenFile_.empty(); }
    /// An empty path means none. Throws Error, and keeps the one before, if the file does not load.
    void setLive(const Path& file);
    /// The chosen or the live model; null if there is neither. Throws Error if it does not load.
    [[nodiscard]] const Segmenter* own();

    /// All that follows is about this scan, which may be null. It does not wait for work on the one before.
    void open(std::shared_ptr<const Image> scan);
    /// Starts to warm the models up and to prepare their sessions, and returns. A request does for itself whatever
    /// has not been done, and reports what goes wrong.
    void prepare();
    /// Takes over what a copy of that model has made of the scan, if it is the chosen or the live one.
    void adoptEvidence(const Path& model, std::shared_ptr<const Evidence> evidence);

    /// Why the chosen or the live model cannot be given the scan, as a notice. Empty if it can, or if there is none.
    [[nodiscard]] std::string objection();
    [[nodiscard]] bool canPropose(const LabelScheme& labels);

    /// These need a scan. They throw Error, with the reason, if no model can do it.
    [[nodiscard]] Plan planPrompt(const Draft& draft, const LabelScheme& labels, const Prompt& prompt,
                                  const OverwriteRule& rule = {}, int choice = 0);
    /// The same on another image of the scan's grid. Only the starter answers, as no other has learned such an image.
    [[nodiscard]] Plan planPromptOn(const Image& other, const Draft& draft, const LabelScheme& labels,
                                    const Prompt& prompt, const OverwriteRule& rule, int choice = 0);
    [[nodiscard]] int starterAnswerCount();
    /// How many choices `planPrompt` has: those of the model that answers, and then those of the other.
    [[nodiscard]] int answerCount(const LabelScheme& labels, const Prompt& prompt);
    [[nodiscard]] Plan planProposal(const Draft& draft, const LabelScheme& labels, const OverwriteRule& rule = {},
                                    const Progress& progress = {});
    /// Those of the model's labels that the case has, in the case's values. None if it gives no evidence.
    [[nodiscard]] std::vector<UnsurePlace> unsurePlaces(const LabelScheme& labels);
    /// The same without a wait. `found` is called on another thread, and only if the work that has been started on
    /// the scan leaves the evidence at hand.
    void whenUnsurePlacesAreKnown(const LabelScheme& labels, std::function<void(std::vector<UnsurePlace>)> found);

private:
    struct Loaded {
        std::unique_ptr<Segmenter> segmenter{};
        std::unique_ptr<InferenceSession> session{};  ///< Only `thread_` touches it.
        std::shared_ptr<const Evidence> evidence{};   ///< Likewise.

        void prepare(const Image& scan, const std::stop_token& stop = {});
        void gatherEvidence(const Image& scan, const std::stop_token& stop = {});
        [[nodiscard]] std::vector<UnsurePlace> unsurePlaces(const LabelScheme& labels) const;
        void leaveScan();
    };

    /// The models that can answer a prompt, the best first.
    struct Answerers {
        std::vector<Loaded*> models{};
        const Label* known = nullptr;  ///< The prompt's label as `own` has it, if that gives evidence.
    };

    /// That of `own`, which must load. It is empty if there is no such model.
    const std::string& objectionOfOwn();
    /// Only on `thread_`.
    Loaded& starter();
    /// Runs it on `thread_`, and waits.
    void withAnswerers(const LabelScheme& labels, const Prompt& prompt,
                       const std::function<void(const Answerers&)>& work);
    /// Runs it on `thread_`, and waits.
    void compute(std::function<void()> work);

    Loader load_;
    Path starterFile_, chosenFile_, liveFile_;
    std::shared_ptr<const Image> scan_;
    std::shared_ptr<Loaded> own_;
    std::optional<std::string> objection_;
    Loaded starter_;
    std::stop_source stop_;       ///< Of the sessions that `prepare` has started on.
    BackgroundThread thread_{0};  ///< At full priority, since the user waits for it.
};

struct FirstProposal {
    Plan plan;
    std::shared_ptr<const Evidence> evidence;  ///< Null if the model gives none.
};
/// The proposal for a case that is not open and has no labels yet, on the calling thread. Throws as Models does.
[[nodiscard]] FirstProposal planFirstProposal(Segmenter& model, const Image& scan, const LabelScheme& labels,
                                              const Progress& progress);

}  // namespace limn
