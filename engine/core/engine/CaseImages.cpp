#include "engine/core/engine/CaseImages.h"

#include <utility>

#include "engine/core/Error.h"
#include "engine/core/volume/Resample.h"

namespace limn {

const FusedImage& CaseImages::requireFused() const {
    if (!fused_) throw Error("This case has no fused image.");
    return *fused_;
}

void CaseImages::adopt(const LoadedCase* shown) {
    fused_.reset();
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
        fused_ = readFused(shown.notes());
        publish_(FusionLoaded{shown.id(), fused_});
    } catch (const Error& error) {
        publish_(Notice{std::string("The fused image is not shown. ") + error.what()});
    }
}

void CaseImages::fuse(LoadedCase& open, const std::filesystem::path& file) {
    CaseNotes notes = open.notes();
    const std::filesystem::path whole = file.empty() ? file : std::filesystem::absolute(file).lexically_normal();
    if (std::exchange(notes.fusedFile, whole) != whole) notes.fusedSuv.reset();
    std::optional<FusedImage> fused = file.empty() ? std::nullopt : std::optional(readFused(notes));
    open.setNotes(std::move(notes));
    fused_ = std::move(fused);
    for (const std::string& warning : fused_ ? fused_->own->warnings : std::vector<std::string>())
        publish_(Notice{file.string() + ": " + warning});
    publish_(FusionLoaded{open.id(), fused_});
}

void CaseImages::enter(LoadedCase& open, const EnterSuv& command) const {
    CaseNotes notes = open.notes();
    (command.fused ? notes.fusedSuv : notes.suv) = command.entry;
    if (command.fused) std::ignore = requireFused();
    if (command.fused) std::ignore = readFused(notes);
    if (!command.fused && command.entry) std::ignore = inSuv(*open.image(), *command.entry);
    open.setNotes(std::move(notes));
}

FusedImage CaseImages::readFused(const CaseNotes& notes) const {
    const std::filesystem::path& file = notes.fusedFile;
    Image image = services_.readImage(file);
    try {
        const auto own =
            std::make_shared<const Image>(notes.fusedSuv ? inSuv(std::move(image), *notes.fusedSuv) : std::move(image));
        return {(file.has_filename() ? file : file.parent_path()).filename(), own,
                own->grid.matches(own_->grid) ? own : std::make_shared<const Image>(resampled(*own, own_->grid))};
    } catch (const Error& error) {
        throw Error(file, error.what());
    }
}

}  // namespace limn
