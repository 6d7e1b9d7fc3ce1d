#include "engine/core/engine/Aligner.h"

#include <array>

namespace limn {

Aligner::Aligner(const Services& services, CaseEditor& editor, Publish publish, Defer defer)
    : services_(services), editor_(editor), publish_(std::move(publish)), defer_(std::move(defer)) {}

void Aligner::update() {
    const std::optional<FusedImage>& fused = editor_.images().fused();
    if (result_.valid() && (!fused || fused->resampled != shown_.lock())) stop_.request_stop();
}

void Aligner::handle(const RegisterFused& command) {
    const OtherImage& other = editor_.images().other();
    if (result_.valid()) throw Error("A registration is running. Wait for it, or cancel it.");
    stop_ = {};
    shown_ = editor_.images().fused().value_or(FusedImage{}).resampled;
    const auto work = [align = services_.registerImages, fixed = editor_.open().image(), other, kind = command.kind,
                       stop = stop_.get_token(), defer = defer_, publish = publish_] {
        const auto tell = [&](double share) { defer([publish, share] { publish(RegistrationProgressed{share}); }); };
        return align(*fixed, *other.image, kind, other.registration, tell, stop);
    };
    const Alignment kind = std::array{Alignment::Rigid, Alignment::Affine, Alignment::Deformable}.at(
        static_cast<std::size_t>(command.kind));
    result_ = jobs_.run(work, [this, kind] { finish(kind); });
    publish_(RegistrationProgressed{});
}

void Aligner::finish(Alignment kind) {
    update();
    std::string failure;
    try {
        const Registration found = result_.get();
        if (stop_.stop_requested()) throw Error("The registration was cancelled.");
        editor_.images().align(editor_.open(), found, kind);
    } catch (const std::exception& error) {
        failure = error.what();
    }
    publish_(RegistrationProgressed{1, true, failure});
}

void Aligner::handle(const AlignFused& command) {
    CaseImages& images = editor_.images();
    LoadedCase& open = editor_.open();
    if (const auto* nudge = std::get_if<Nudge>(&command.by)) {
        const Registration moved = images.other().registration.nudged(*nudge);
        if (!moved.affine.isUsable()) throw Error("That would move the fused image out of reach.");
        return images.align(open, moved, Alignment::ByHand);
    }
    if (const auto* file = std::get_if<std::filesystem::path>(&command.by))
        return images.align(open, services_.readRegistration(*file, *open.image(), *images.other().image),
                            Alignment::FromFile);
    images.align(open, std::nullopt, {});
}

}  // namespace limn
