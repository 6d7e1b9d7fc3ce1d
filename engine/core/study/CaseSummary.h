#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/edit/Corrections.h"

// What the worklist shows of a study.
namespace limn {

enum class CaseState : std::uint8_t { New, InProgress, Done };

/// What a case has cost its annotator.
struct Effort {
    int clicks = 0;      ///< Prompts of any kind.
    double seconds = 0;  ///< With the case open, less long breaks.
    bool operator==(const Effort&) const = default;
};

/// How unsure a version of the model is of its proposal, from 0 to 1.
struct Uncertainty {
    double value = 0;
    int version = 0;
    bool operator==(const Uncertainty&) const = default;
};

/// The last time that a case was submitted in Limn.
struct Submission {
    std::string by{};
    std::int64_t unixSeconds = 0;
    std::string model{};  ///< The one that proposed, or else was at hand, such as "version 3" or "starter".
    Corrections corrections{};
    bool operator==(const Submission&) const = default;
};

/// Where a case stands among its readers, as one of them sees it.
struct Standing {
    int readings = 0;
    bool hasOwnReading = false;
    bool isShared =
        false;  ///< Someone besides the study's first reader has labelled it, so only a review makes a label final.
    bool isAgreed = false, awaitsReview = false;
    std::string sentBack{};  ///< By whom and why, until this reader submits it again.
    bool operator==(const Standing&) const = default;
};

struct CaseSummary {
    std::string id;
    CaseState state = CaseState::New;
    bool validation = false;  ///< Held out from training. A case that is trained on never is again.
    bool editedSinceSubmit = false;
    int submitOrder = 0;  ///< From 1, in the order in which cases were first submitted; 0 if it never was.
    Effort effort{};
    std::optional<Uncertainty> uncertainty{};
    bool flagged = false;  ///< Shown in place of its state, which it keeps. Submit & next passes it by.
    std::string comment{};
    std::string failure{};  ///< Why it did not open when that was last tried. Submit & next tries it last.
    std::optional<Submission> submission{};
    Standing standing{};

    [[nodiscard]] bool awaitsRanking() const { return state != CaseState::Done && !uncertainty; }
    /// How much of its proposal had been changed when it was submitted, from 0 to 1.
    [[nodiscard]] std::optional<double> changedShare() const {
        return submission ? changedShareOf(submission->corrections) : std::nullopt;
    }
    bool operator==(const CaseSummary&) const = default;
};

/// Of the cases that have one, in the order of submitting. With a `model`, only of those that it proposed.
[[nodiscard]] std::vector<double> changedSharesOf(std::span<const CaseSummary> cases, std::string_view model = {});
/// Nothing if there are none.
[[nodiscard]] std::optional<double> meanShareOf(std::span<const double> shares);

/// Who opens a study.
struct Reader {
    std::string name{};  ///< If empty, the study's first reader.
    std::string account{};
};

struct StudyInfo {
    std::string name;
    std::filesystem::path folder;
    bool synthetic = false;  ///< Generated images, not patients.
    bool leastSureFirst = false;
    std::string view{};      ///< What StoreView was last given.
    std::string viewCase{};  ///< The case that was open then.
    std::string reader{};
    bool isFirstReader = true;  ///< The study's split, its learning and its models are with that one.
};

/// A case's middle axial slice in radiological orientation, windowed, with square pixels.
struct Thumbnail {
    static constexpr int longerSide = 96;

    int width = 0, height = 0;
    std::vector<std::uint8_t> grey{};  ///< Row by row from the top, without padding.
    bool operator==(const Thumbnail&) const = default;
};

}  // namespace limn
