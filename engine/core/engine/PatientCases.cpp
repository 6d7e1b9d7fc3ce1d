#include "engine/core/engine/PatientCases.h"

#include <algorithm>
#include <format>

#include "engine/core/Digest.h"
#include "engine/core/registration/Warp.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

void addChannels(Image& all, const Image& more) {
    all.voxels.insert(all.voxels.end(), more.voxels.begin(), more.voxels.end());
    all.channels += more.channels;
    all.min = std::min(all.min, more.min);
    all.max = std::max(all.max, more.max);
    for (int channel = 0; channel < more.channels; ++channel)
        all.channelNames.push_back(channel < std::ssize(more.channelNames)
                                       ? more.channelNames[channel]
                                       : (more.looksLikeCt() ? "CT" : more.modality));
}

}  // namespace

std::vector<PatientSeries> PatientCases::series() const {
    const LoadedCase& open = editor_.open();
    return open.study() != nullptr ? open.study()->seriesOf(open.id()) : std::vector<PatientSeries>();
}

PatientSeries PatientCases::find(const std::string& caseId) const {
    for (const PatientSeries& other : series())
        if (other.caseId == caseId && caseId != editor_.open().id()) return other;
    throw Error(std::format(R"("{}" is not another case of this patient.)", caseId));
}

LoadedCase PatientCases::load(const std::string& caseId) const {
    return {caseId, editor_.open().study()->load(caseId), nullptr};
}

void PatientCases::handle(const LoadFusion& command) {
    editor_.images().fuse(editor_.open(), command.caseId.empty() ? command.file : find(command.caseId).image);
}

RequestDone PatientCases::handle(const CarryOutlines& command) {
    const std::vector<PatientSeries> all = series();
    const auto source = std::ranges::find(all, editor_.images().requireFused().file, &PatientSeries::image);
    if (source == all.end()) throw Error("The fused image is not one of this patient's cases, so it has no outlines.");
    const LoadedCase from = load(source->caseId);
    if (from.isUntouched() && !editor_.open().study()->outlinesOf(from.id()).empty())
        throw Error(std::format(R"(Open "{}" first, and check the outlines that came with it.)", from.id()));
    // Its file may have changed since it was fused.
    const OtherImage other(from.image(), *editor_.open().image(), editor_.open().notes());
    other.requireAligned();

    const LabelScheme& scheme = labels_.scheme();
    LabelScheme chosen = command.only.empty() ? learnedAmong(scheme) : LabelScheme();
    for (const std::string& name : command.only) chosen.push_back(requireLabel(scheme, name));
    Segmentation outlines{editor_.open().draft().grid()};
    std::vector<LabelValue> outside;
    for (const Label& label : chosen) {
        const Spans there = from.draft().layers().voxelsOf(label.value);
        if (there.empty()) continue;
        Spans here = carried(there, from.draft().grid(), outlines.grid, other.registration);
        if (here.empty()) outside.push_back(label.value);
        if (!here.empty()) outlines.segments.push_back({label.name, label.value, label.colour, std::move(here)});
    }
    if (outlines.segments.empty())
        throw Error(std::format(R"("{}" has no such outline within this scan.)", source->caseId));
    const bool anyOverlaps = !from.draft().layers().isAllShared();
    const RequestDone done = editor_.bringIn(flatten(outlines, scheme, anyOverlaps ? Overlap::Keep : Overlap::Smaller),
                                             OtherLabels::Replace);
    if (!outside.empty())
        publish_(Notice{"Outside this scan, and not carried over: " + quotedNames(outside, labels_.scheme()) + "."});
    return done;
}

void PatientCases::handle(const FollowLesions& /*command*/) {
    const LoadedCase& open = editor_.open();
    std::vector<PatientSeries> all = series();
    std::erase_if(all, [&](const PatientSeries& one) {
        return one.caseId != open.id() && open.study()->summary(one.caseId).state == CaseState::New;
    });
    if (all.size() < 2)
        throw Error(
            "No other case of this patient has outlines. Those that came with a series count once its case has been "
            "opened.");
    FollowUp followUp(open.draft().grid(), labels_.scheme(), all.size());
    followUp.add(std::ranges::find(all, open.id(), &PatientSeries::caseId) - all.begin(), *editor_.images().own(),
                 open.draft().layers(), Registration{});
    for (std::size_t n = 0; n < all.size(); ++n) {
        if (all[n].caseId == open.id()) continue;
        const LoadedCase then = load(all[n].caseId);
        const OtherImage other(then.image(), *open.image(), open.notes());
        const bool isAligned = other.alignment != Alignment::None && other.alignment != Alignment::Coordinates;
        const std::optional<SuvEntry>& suv = then.notes().suv;
        followUp.add(n, suv ? inSuv(*then.image(), *suv) : *then.image(), then.draft().layers(),
                     isAligned ? std::optional(other.registration) : std::nullopt);
    }
    publish_(FollowedUp{all, followUp.courses()});
}

void PatientCases::handle(const ExportChannels& command) {
    const LoadedCase& open = editor_.open();
    const Image& own = *editor_.images().own();
    if (std::error_code absent;
        open.study() == nullptr || std::filesystem::equivalent(command.study, open.study()->info().folder, absent))
        throw Error(command.study, "cannot take the case. The channels of a study's case go into another folder.");
    Image stacked{.grid = own.grid, .channels = 0, .min = own.min, .max = own.max, .unmeasured = own.unmeasured};
    addChannels(stacked, own);
    if (command.caseIds.empty()) addChannels(stacked, *editor_.images().requireFused().resampled);
    for (const std::string& caseId : command.caseIds) {
        const LoadedCase more = load(find(caseId).caseId);
        const OtherImage other(more.image(), own, open.notes());
        if (other.alignment == Alignment::None)
            throw Error(std::format(R"("{}" is in another frame of reference. Fuse and register it first.)", caseId));
        addChannels(stacked, *other.fusedOn(own.grid, more.imageFile(), more.notes().suv).resampled);
    }
    if (std::ranges::any_of(stacked.channelNames, &std::string::empty)) stacked.channelNames.clear();

    // The other study has no sidecars, so the name must keep a patient's cases on one side of its split.
    const std::string patient = digestOf(std::ranges::min(series(), {}, &PatientSeries::caseId).caseId);
    const std::string name =
        open.id().starts_with("sub-") ? open.id() : std::format("sub-{:.8}_{}", patient, open.id());
    const std::filesystem::path image = command.study / (name + ".nii.gz");
    editor_.write(image, command.replace, "channels", [&] { services_.writeImage(image, stacked); });
    const std::optional<TrainingCase> submitted =
        open.study()->info().isFirstReader ? open.study()->trainingCase(open.id()) : std::nullopt;
    if (!submitted) return publish_(Notice{"The case has no final label yet, so only its image was written."});
    Flattened labels = services_.importSegmentation(submitted->label, labels_.scheme(), *open.image(), open.imageFile(),
                                                    Overlap::Keep);
    const LayeredMask mask(std::move(labels.mask), labels.overlapping);
    const std::filesystem::path label =
        command.study / "labels" / "final" / (name + (mask.isAllShared() ? ".nii.gz" : ".seg.nrrd"));
    editor_.write(label, command.replace, "channels",
                  [&] { services_.writeLabels(label, mask, labels.labels, stacked); });
}

}  // namespace limn
