#pragma once

#include <memory>
#include <optional>

#include "engine/core/engine/Services.h"
#include "engine/core/messages/Events.h"
#include "engine/core/study/LoadedCase.h"

namespace limn {

/// The open case's images as the user sees them, and as the tools and the measures read them: its own, in SUV if that
/// was entered, and the fused one.
class CaseImages {
public:
    CaseImages(const Services& services, Publish publish) : services_(services), publish_(std::move(publish)) {}

    [[nodiscard]] const std::shared_ptr<const Image>& own() const { return own_; }
    [[nodiscard]] const std::optional<FusedImage>& fused() const { return fused_; }
    /// Throws Error if there is none.
    [[nodiscard]] const FusedImage& requireFused() const;

    /// For a case that is about to be shown, or for none.
    void adopt(const LoadedCase* shown);
    /// Once it is shown. What goes wrong is only a notice, and the case keeps its note of the file.
    void restoreFusion(const LoadedCase& shown);

    /// These throw Error, and change nothing. After the second, the case must be shown anew.
    void fuse(LoadedCase& open, const std::filesystem::path& file);
    void enter(LoadedCase& open, const EnterSuv& command) const;

private:
    [[nodiscard]] FusedImage readFused(const CaseNotes& notes) const;

    const Services& services_;
    Publish publish_;
    std::shared_ptr<const Image> own_;
    std::optional<FusedImage> fused_;
};

}  // namespace limn
