#include "engine/learn/training/cache/CaseReader.h"

#include <format>
#include <limits>
#include <utility>

#include "engine/core/Digest.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/runtime/model/ModelFile.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

using Bytes = std::vector<std::byte>;

void append(Bytes& bytes, const auto& values) {
    const std::span<const std::byte> more = std::as_bytes(std::span(values));
    bytes.insert(bytes.end(), more.begin(), more.end());
}

// An entry begins with CBOR, which keeps every number exactly. It is padded, so that voxels can follow.
Bytes headerOf(const Json& json) {
    Bytes bytes;
    append(bytes, Json::to_cbor(json));
    bytes.resize((bytes.size() + 7) / 8 * 8);
    return bytes;
}

// The checksum has vouched for the bytes, and the key for their layout.
Json headerIn(const Blob& blob) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(blob.bytes.data());
    return Json::from_cbor(first, first + blob.bytes.size(), false);
}

PreparedCase unpacked(Blob blob, bool mapped) {
    const Json header = headerIn(blob);
    const VolumeView shape{.size = {header[0], header[1], header[2]}, .channels = header[3]};
    const VolumeView voxels = VolumeView::over(blob.bytes.last(shape.bytes()).data(), shape.size, shape.channels);
    return {std::move(blob), mapped, voxels, header[4], header[5]};
}

// What was drawn where the scan has no data is given the ignored value, or else one that no label has.
std::optional<LabelValue> ignoreUnmeasured(LabelledImage& loaded, const LabelScheme& labels,
                                           std::optional<LabelValue> ignored) {
    if (loaded.image.unmeasured.empty()) return ignored;
    LabelValue mark = ignored.value_or(std::numeric_limits<LabelValue>::max());
    while (!ignored && findLabel(labels, mark) != nullptr) --mark;
    for (const Span span : loaded.image.unmeasured)
        for (LabelValue& value : std::span(loaded.truth.voxels).subspan(span.offset(loaded.image.grid), span.length()))
            if (value != 0) value = mark;
    return mark;
}

NormalisedScan fitToModel(const TrainingCase& labelled, const Model& model, const Image& image, int threads) try {
    return {image, model.plan, threads, channelsFor(capabilitiesOf(model.info), image)};
} catch (const ForeignScan& objection) {
    if (image.channels != model.info.imageChannels)
        throw Error(labelled.image,
                    std::format("has {} channels, and the model takes {}.", image.channels, model.info.imageChannels));
    throw ForeignScan(labelled.image, std::format("does not belong with the other cases. {}", objection.what()));
}

// All that decides whether a case suits a model, and what is made of it.
std::string settingsOf(const Model& model, const TrainingCase& labelled) {
    const Plan& plan = model.plan;
    const Rescaling ends = plan.rescaling.value_or(Rescaling{0, 0});
    const Size3 size = plan.resized ? plan.patch : Size3{};
    return "case " +
           dumpJson({model.info.imageChannels, describeInputs(model.info.inputs), plan.spacingMm, plan.keepsSpacing,
                     plan.needsSpacing, size.x, size.y, size.z, plan.intensity, plan.centre, plan.spread, plan.clip,
                     plan.robust, ends.low, ends.high, ends.afterResampling, labelled.ignored.value_or(0),
                     plan.architecture.prompts->softClips});
}

Bytes packed(const NormalisedScan& scan, const LabelMap& truth, const LabelScheme& labels,
             std::optional<LabelValue> ignored, int threads) {
    std::vector<std::uint8_t> classOf = classesByName(labels, labels);
    if (ignored) {
        classOf.resize(std::max<std::size_t>(classOf.size(), *ignored + 1));
        classOf[*ignored] = outsideScan;
    }
    const SamplingGrid& sampling = scan.grid();
    const std::vector<std::uint8_t> classes = sampleClasses(truth, classOf, sampling, plannedTaps, threads);
    std::vector<float> zeroLevels(scan.channels());
    for (int channel = 0; channel < scan.channels(); ++channel) zeroLevels[channel] = scan.zeroLevel(channel);
    const bool coarser = std::ranges::max(sampling.step) > 1;
    const int lostPieces =
        coarser ? countLostPieces(truth, classesByName(labels, labels), sampling, classes, threads) : 0;

    const Size3 size = sampling.size;
    Bytes bytes = headerOf({size.x, size.y, size.z, scan.channels(), zeroLevels, lostPieces});
    const std::vector<std::int16_t> image = scan.quantised(sampling);
    bytes.reserve(bytes.size() + image.size() * sizeof image[0] + classes.size());
    append(bytes, image);
    append(bytes, classes);
    return bytes;
}

}  // namespace

CaseReader::CaseReader(CaseSource source, LabelScheme labels, const CacheSettings& cache, int threads, Notify warn)
    : source_(std::move(source)),
      labels_(std::move(labels)),
      threads_(threads),
      warn_(std::move(warn)),
      disk_(cache.folder, cache.diskBytes) {
    if (cache.folder.empty()) source_.filesOf = {};
}

Fingerprint CaseReader::survey(const TrainingCase& labelled) {
    const auto [blob, mapped] = obtain(labelled, "fingerprint", [&](LabelledImage loaded) {
        ignoreUnmeasured(loaded, labels_, labelled.ignored);
        // This stops compiling when a field is added, which must then be stored too.
        const auto [spacingMm, extentMm, hasSpacing, channels, inputs, labelledValues, pieceDiametersMm] =
            fingerprintOf(loaded.image, loaded.truth, labels_, threads_);
        return headerOf(
            {spacingMm, extentMm, hasSpacing, channels, describeInputs(inputs), labelledValues, pieceDiametersMm});
    });
    const Json fields = headerIn(blob);
    return {fields[0], fields[1], fields[2], fields[3], inputsFrom(fields[4], fields[3]), fields[5], fields[6]};
}

PreparedCase CaseReader::prepare(const TrainingCase& labelled, const Model& model) {
    auto [blob, mapped] = obtain(labelled, settingsOf(model, labelled), [&](LabelledImage loaded) {
        const NormalisedScan scan = fitToModel(labelled, model, loaded.image, threads_);
        const std::optional<LabelValue> ignored = ignoreUnmeasured(loaded, labels_, labelled.ignored);
        return packed(scan, loaded.truth, labels_, ignored, threads_);
    });
    return unpacked(std::move(blob), mapped);
}

std::optional<PreparedCase> CaseReader::tryToPrepare(const TrainingCase& labelled, const Model& model) try {
    PreparedCase prepared = prepare(labelled, model);
    if (const int lost = prepared.lostPieces; lost > 0)
        warn_(std::format("{}: {} labelled {} too small to be seen at the model's spacing.", labelled.id, lost,
                          lost == 1 ? "piece is" : "pieces are"));
    return prepared;
} catch (const Error& fault) {
    if (source_.stopsAt && source_.stopsAt(fault)) throw;
    warn_(std::format("{} is left out. {}", labelled.id, fault.what()));
    return std::nullopt;
}

PreparedCase CaseReader::onDisk(const PreparedCase& prepared) {
    return prepared.mapped ? prepared : unpacked(disk_.lend(prepared.blob.bytes), true);
}

std::pair<Blob, bool> CaseReader::obtain(const TrainingCase& labelled, const std::string& settings, const Maker& make) {
    const std::optional<std::string> key = keyOf(labelled, settings);
    if (std::optional<Blob> found = key ? disk_.find(*key) : std::nullopt) return {std::move(*found), true};

    const auto made = std::make_shared<Bytes>(make(source_.load(labelled)));
    try {
        // A label that was saved again while it was read must not be filed under its old content.
        if (writable_ && key && key == keyOf(labelled, settings))
            if (std::optional<Blob> stored = disk_.store(*key, *made)) return {std::move(*stored), true};
    } catch (const Error& fault) {
        writable_ = false;
        warn_(std::string(fault.what()) + " The next start will prepare the cases again.");
    }
    return {{*made, made}, false};
}

std::optional<std::string> CaseReader::keyOf(const TrainingCase& labelled, const std::string& settings) const {
    if (!source_.filesOf) return std::nullopt;
    const std::optional<std::string> content = digestOfFiles(source_.filesOf(labelled));
    if (!content) return std::nullopt;
    std::string text = std::format("{} {} {} {}", preparationVersion, *content, settings, labels_.size());
    for (const std::uint8_t target : classesByName(labels_, labels_)) text += static_cast<char>(target);
    for (const std::string& name : source_.channelNames) text += '\n' + name;
    return digestOf(text);
}

}  // namespace limn::learn
