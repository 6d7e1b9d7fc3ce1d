#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "engine/core/segmenter/Segmenter.h"

namespace limn {

/// The models at hand, and which of them serves a request. Each is loaded when it is first needed.
class Models {
public:
    using Path = std::filesystem::path;
    using Loader = std::function<std::unique_ptr<Segmenter>(const Path&)>;

    /// A study's own model answers prompts for a label once it has learned it this well.
    static constexpr double trustedDice = 0.6;

    /// `chosen` may be empty. If not, it takes the place of a study's live model.
    Models(Loader load, Path starter, Path chosen);

    [[nodiscard]] bool hasChosen() const { return !chosenFile_.empty(); }
    [[nodiscard]] const Path& chosenFile() const { return chosenFile_; }
    [[nodiscard]] std::unique_ptr<Segmenter> load(const Path& file) const { return load_(file); }
    /// An empty path means none. Throws Error, and keeps the one before, if the file does not load.
    void setLive(const Path& file);
    /// The chosen or the live model; null if there is neither. Throws Error if it does not load.
    [[nodiscard]] Segmenter* own();

    /// Why the chosen or the live model cannot be given this scan, as a notice. Empty if it can, or if there is none.
    [[nodiscard]] std::string objectionTo(const Image& image);

    /// These throw Error, with the reason, if no model can do it.
    [[nodiscard]] Segmenter& forPrompt(const Image& image, const LabelScheme& labels, LabelValue label);
    [[nodiscard]] Segmenter& forProposal(const Image& image, const LabelScheme& labels);
    [[nodiscard]] bool canPropose(const Image& image, const LabelScheme& labels);

    /// Loads ahead of the first click, which reports whatever goes wrong here.
    void warmUp() noexcept;

private:
    Segmenter& starter();

    Loader load_;
    Path starterFile_, chosenFile_;
    std::unique_ptr<Segmenter> starter_, chosen_, live_;
};

}  // namespace limn
