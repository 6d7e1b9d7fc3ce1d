#include "engine/core/engine/CaseImages.h"

#include <utility>

#include "engine/core/Error.h"

namespace limn {

const FusedImage& CaseImages::requireFused() const {
    other().requireAligned();
    return *alignedFused();
}

const OtherImage& CaseImages::other() const {
    if (!other_) throw Error("This case has no fused image.");
    return *other_;
}

void CaseImages::adopt(const LoadedCase* shown) {
    fused_.reset();
    other_.reset();
    own_ = shown != nullptr ? shown->image() : nullptr;
    try {
        if (shown != nullptr && shown->notes().suv)
            own_ = std::make_shared<const Image>(inSuv(*own_, *shown->notes().suv));
    } catch (const Error& error) {
        publish_(
            Notice{std::string("The weight and dose that were entered for this case are not used. ") + error.what()});
    }
}

void CaseImages::restoreFusion(const LoadedCase& shown) {
    if (shown.notes().fusedFile.empty()) return;
    try {
        OtherImage other = readOther(shown.notes());
        fused_ = place(other, shown.notes());
        other_ = std::move(other);
        publish_(FusionLoaded{shown.id(), fused_});
    } catch (const Error& error) {
        publish_(Notice{std::string("The fused image is not shown. ") + error.what()});
    }
}

void CaseImages::fuse(LoadedCase& open, const std::filesystem::path& file) {
    CaseNotes notes = open.notes();
    const std::filesystem::path whole = file.empty() ? file : std::filesystem::absolute(file).lexically_normal();
    if (std::exchange(notes.fusedFile, whole) != whole) notes.fusedSuv.reset();
    std::optional<OtherImage> other = file.empty() ? std::nullopt : std::optional(readOther(notes));
    std::optional<FusedImage> fused = other ? std::optional(place(*other, notes)) : std::nullopt;
    open.setNotes(std::move(notes));
    other_ = std::move(other);
    fused_ = std::move(fused);
    if (fused_ && fused_->alignment == Alignment::None)
        publish_(
            Notice{"The fused image is in another frame of reference, and is only centred. Register it before you rely "
                   "on it."});
    for (const std::string& warning : fused_ ? fused_->own->warnings : std::vector<std::string>())
        publish_(Notice{file.string() + ": " + warning});
    publish_(FusionLoaded{open.id(), fused_});
}

void CaseImages::align(LoadedCase& open, const std::optional<Registration>& registration, Alignment kind) {
    CaseNotes notes = open.notes();
    OtherImage moved = other();
    if (registration) {
        moved.registration = *registration;
        moved.alignment = kind;
        moved.storeIn(notes);
    } else {
        moved.forgetIn(notes);
    }
    moved = OtherImage(moved.image, *own_, notes);  // As it will be when the case is next opened.
    FusedImage fused = place(moved, notes);
    open.setNotes(std::move(notes));
    other_ = std::move(moved);
    fused_ = std::move(fused);
    publish_(FusionLoaded{open.id(), fused_});
}

void CaseImages::enter(LoadedCase& open, const EnterSuv& command) const {
    CaseNotes notes = open.notes();
    (command.fused ? notes.fusedSuv : notes.suv) = command.entry;
    if (command.fused) std::ignore = place(other(), notes);
    if (!command.fused && command.entry) std::ignore = inSuv(*open.image(), *command.entry);
    open.setNotes(std::move(notes));
}

OtherImage CaseImages::readOther(const CaseNotes& notes) const {
    return {std::make_shared<const Image>(services_.readImage(notes.fusedFile)), *own_, notes};
}

FusedImage CaseImages::place(const OtherImage& other, const CaseNotes& notes) const try {
    return other.fusedOn(own_->grid, notes.fusedFile, notes.fusedSuv);
} catch (const Error& error) {
    throw Error(notes.fusedFile, error.what());
}

}  // namespace limn
