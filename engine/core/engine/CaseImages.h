#pragma once

#include <memory>
#include <optional>

#include "engine/core/engine/Services.h"
#include "engine/core/messages/Events.h"
#include "engine/core/patient/OtherImage.h"
#include "engine/core/study/LoadedCase.h"

namespace limn {

/// The open case's images as the user sees them, and as the tools and the measures read them: its own, in SUV if that
/// was entered, and the fused one.
class CaseImages {
public:
    CaseImages(const Services& services, Publish publish) : services_(services), publish_(std::move(publish)) {}

    [[nodiscard]] const std::shared_ptr<const Image>& own() const { return own_; }
    [[nodiscard]] const std::optional<FusedImage>& fused() const { return fused_; }
    /// Throws Error if there is none, or if it is not registered.
    [[nodiscard]] const FusedImage& requireFused() const;
    /// Null unless that would succeed.
    [[nodiscard]] const FusedImage* alignedFused() const {
        return fused_ && fused_->alignment != Alignment::None ? &*fused_ : nullptr;
    }
    /// The fused one, as it was read. Throws Error if there is none.
    [[nodiscard]] const OtherImage& other() const;

    /// For a case that is about to be shown, or for none.
    void adopt(const LoadedCase* shown);
    /// Once it is shown. What goes wrong is only a notice, and the case keeps its note of the file.
    void restoreFusion(const LoadedCase& shown);

    /// These throw Error, and change nothing. After the last, the case must be shown anew.
    void fuse(LoadedCase& open, const std::filesystem::path& file);
    /// Stores where the fused image lies. With nothing, its header says so again.
    void align(LoadedCase& open, const std::optional<Registration>& registration, Alignment kind);
    void enter(LoadedCase& open, const EnterSuv& command) const;

private:
    [[nodiscard]] OtherImage readOther(const CaseNotes& notes) const;
    [[nodiscard]] FusedImage place(const LoadedCase& open, const OtherImage& other, const CaseNotes& notes) const;

    const Services& services_;
    Publish publish_;
    std::shared_ptr<const Image> own_;
    std::optional<OtherImage> other_;
    std::optional<FusedImage> fused_;
};

}  // namespace limn
