#include "engine/core/engine/CaseImages.h"

#include <algorithm>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

/// Empty unless the file is another of the patient's cases. Its weight and dose are then kept with that case alone.
std::string caseOf(const std::filesystem::path& file, const LoadedCase& open) {
    const auto series = open.study() != nullptr ? open.study()->seriesOf(open.id()) : std::vector<PatientSeries>();
    const auto found = std::ranges::find(series, file, &PatientSeries::image);
    return found != series.end() && found->caseId != open.id() ? found->caseId : "";
}

}  // namespace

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
        fused_ = place(shown, other, shown.notes());
        if (shown.notes().fusedSuv && !other.suvIn(shown.notes()))
            publish_(
                Notice{"The fused file has changed, so the weight and dose that were entered for it are not used."});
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
    std::optional<FusedImage> fused = other ? std::optional(place(open, *other, notes)) : std::nullopt;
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
    FusedImage fused = place(open, moved, notes);
    open.setNotes(std::move(notes));
    other_ = std::move(moved);
    fused_ = std::move(fused);
    publish_(FusionLoaded{open.id(), fused_});
}

void CaseImages::enter(LoadedCase& open, const EnterSuv& command) const {
    if (command.entry) std::ignore = inSuv(command.fused ? *other().image : *open.image(), *command.entry);
    const std::string owner = command.fused ? caseOf(open.notes().fusedFile, open) : "";
    CaseNotes notes = owner.empty() ? open.notes() : open.study()->load(owner).notes;
    if (command.fused && owner.empty())
        other().enterIn(notes, command.entry);
    else
        notes.suv = command.entry;
    if (owner.empty()) return open.setNotes(std::move(notes));
    open.study()->setNotes(owner, notes);
}

OtherImage CaseImages::readOther(const CaseNotes& notes) const {
    return {std::make_shared<const Image>(services_.readImage(notes.fusedFile)), *own_, notes};
}

FusedImage CaseImages::place(const LoadedCase& open, const OtherImage& other, const CaseNotes& notes) const try {
    const std::string owner = caseOf(notes.fusedFile, open);
    return other.fusedOn(own_->grid, notes.fusedFile,
                         owner.empty() ? other.suvIn(notes) : open.study()->notesOf(owner).suv);
} catch (const Error& error) {
    throw Error(notes.fusedFile, error.what());
}

}  // namespace limn
