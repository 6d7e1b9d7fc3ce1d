#include "engine/learn/training/cache/CaseReader.h"

#include <cstring>
#include <format>
#include <limits>
#include <tuple>
#include <utility>

#include "engine/core/Digest.h"
#include "engine/core/Error.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/runtime/model/Prepare.h"

namespace limn::learn {
namespace {

// Values follow each other as they lie in memory, and a list follows its length.
struct Packer {
    std::vector<std::byte> bytes;

    void append(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
    template <class T>
    void operator()(const T& value) {
        append(std::as_bytes(std::span(&value, 1)));
    }
    template <class T>
    void operator()(const std::vector<T>& values) {
        (*this)(values.size());
        for (const T& value : values) (*this)(value);
    }
    void operator()(const std::string& text) { (*this)(std::vector(text.begin(), text.end())); }
    void operator()(const InputChannel& input) {
        const auto& [name, modality, units, range] = input;
        (*this)(name), (*this)(modality), (*this)(units), (*this)(range.has_value()),
            (*this)(range.value_or(ValueRange{}));
    }
};

// The checksum has vouched for the bytes, and the key for their layout.
struct Unpacker {
    const std::byte* next;

    template <class T>
    void operator()(T& value) {
        std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
    }
    template <class T>
    void operator()(std::vector<T>& values) {
        std::size_t count = 0;
        (*this)(count);
        values.resize(count);
        for (T& value : values) (*this)(value);
    }
    void operator()(std::string& text) {
        std::vector<char> letters;
        (*this)(letters);
        text.assign(letters.begin(), letters.end());
    }
    void operator()(InputChannel& input) {
        bool hasRange = false;
        (*this)(input.name), (*this)(input.modality), (*this)(input.units), (*this)(hasRange),
            (*this)(input.range.emplace());
        if (!hasRange) input.range.reset();
    }
};

// These stop compiling when a field is added, which must then be stored too.
template <class Visit>
void forEachField(Fingerprint& print, Visit& visit) {
    auto& [spacingMm, extentMm, hasSpacing, channels, inputs, labelledValues, pieceDiametersMm] = print;
    visit(spacingMm), visit(extentMm), visit(hasSpacing), visit(channels), visit(inputs), visit(labelledValues),
        visit(pieceDiametersMm);
}

template <class Visit>
void forEachField(PreparedCase& prepared, Visit& visit) {
    auto& [blob, mapped, voxels, zeroLevels, lostPieces] = prepared;
    visit(voxels.size), visit(voxels.channels), visit(zeroLevels), visit(lostPieces);
}

PreparedCase unpacked(Blob blob, bool mapped) {
    PreparedCase prepared{std::move(blob), mapped};
    Unpacker unpacker{prepared.blob.bytes.data()};
    forEachField(prepared, unpacker);
    prepared.voxels = VolumeView::over(unpacker.next, prepared.voxels.size, prepared.voxels.channels);
    return prepared;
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
    Packer packer;
    const auto add = [&](const auto&... values) { (packer(values), ...); };
    add(model.info.imageChannels, model.info.inputs, plan.spacingMm, plan.keepsSpacing, plan.needsSpacing,
        plan.resized ? plan.patch : Size3{}, plan.intensity, plan.centre, plan.spread, plan.clip, plan.robust, ends.low,
        ends.high, ends.afterResampling, labelled.ignored.value_or(0), plan.architecture.prompts->softClips);
    return std::format("case {}", checksumOf(packer.bytes, {}));
}

std::vector<std::byte> packed(const NormalisedScan& scan, const LabelMap& truth, const LabelScheme& labels,
                              std::optional<LabelValue> ignored, int threads) {
    std::vector<std::uint8_t> classOf = classesByName(labels, labels);
    if (ignored) {
        classOf.resize(std::max<std::size_t>(classOf.size(), *ignored + 1));
        classOf[*ignored] = outsideScan;
    }
    const SamplingGrid& sampling = scan.grid();
    const std::vector<std::uint8_t> classes = sampleClasses(truth, classOf, sampling, plannedTaps, threads);
    PreparedCase prepared{.blob = {}, .voxels = {.size = sampling.size, .channels = scan.channels()}};
    for (int channel = 0; channel < scan.channels(); ++channel) prepared.zeroLevels.push_back(scan.zeroLevel(channel));
    if (std::ranges::max(sampling.step) > 1)
        prepared.lostPieces = countLostPieces(truth, classesByName(labels, labels), sampling, classes, threads);

    Packer packer;
    forEachField(prepared, packer);
    const std::vector<std::int16_t> image = scan.quantised(sampling);
    packer.bytes.reserve(packer.bytes.size() + prepared.voxels.bytes());
    packer.append(std::as_bytes(std::span(image)));
    packer.append(std::as_bytes(std::span(classes)));
    return std::move(packer.bytes);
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
        Fingerprint print = fingerprintOf(loaded.image, loaded.truth, labels_, threads_);
        Packer packer;
        forEachField(print, packer);
        return std::move(packer.bytes);
    });
    Fingerprint print;
    Unpacker unpacker{blob.bytes.data()};
    forEachField(print, unpacker);
    return print;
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

    const auto made = std::make_shared<std::vector<std::byte>>(make(source_.load(labelled)));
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
