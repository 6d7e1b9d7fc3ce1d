#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/core/engine/LabelEditor.h"
#include "engine/core/segmenter/Models.h"

namespace limn {

/// Keeps the client's list of the places where the model is unsure of the open case. One that the user has edited or
/// clicked in drops out, and returns if that is undone.
class UnsurePlaces {
public:
    UnsurePlaces(Models& models, const LabelEditor& labels, Publish publish, Defer defer);

    /// Starts afresh, for another case or another model. The draft may be null, and else lives until the next call.
    void reset(const Draft* draft);
    /// Returns at once. The places follow if the models' work so far yields them.
    void seek();
    /// Waits for them.
    void find();
    /// Must follow each edit, undo and redo.
    void update();

private:
    struct Place {
        UnsurePlace place;
        std::optional<std::size_t> workedAt{};  ///< The position of the first edit in it.
    };

    void take(const std::vector<UnsurePlace>& found);

    Models& models_;
    const LabelEditor& labels_;
    Publish publish_;
    Defer defer_;

    const Draft* draft_ = nullptr;
    int resets_ = 0;  ///< So that a late answer is not taken for another case's.
    bool known_ = false;
    std::vector<Place> places_;
    std::size_t editsSeen_ = 0;
    std::vector<UnsurePlace> published_;
};

}  // namespace limn
