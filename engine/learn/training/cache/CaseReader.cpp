#include "engine/learn/training/cache/CaseReader.h"

#include <format>
#include <limits>
#include <utility>

#include "engine/core/Digest.h"
#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/runtime/data/LabelPieces.h"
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

Json describeTruth(const LabelMap& truth, const std::vector<std::uint8_t>& classOf) {
    std::vector<int> numbers;
    for (const auto& [value, spans] : spansByValue(truth))
        if (value < classOf.size() && classOf[value] != 0)
            for (const Span span : spans)
                numbers.insert(numbers.end(), {classOf[value], span.row, span.begin, span.end});
    return {truth.grid.size, truth.grid.spacingMm, truth.grid.direction, numbers};
}

ScanTruth truthFrom(const Json& fields) {
    if (fields.is_null()) return {};
    ScanTruth truth{{.size = fields[0], .spacingMm = fields[1], .direction = fields[2]}};
    const std::vector<int> numbers = fields[3];
    for (std::size_t at = 0; at < numbers.size(); at += 4)
        truth.classes[numbers[at]].push_back({numbers[at + 1], numbers[at + 2], numbers[at + 3]});
    return truth;
}

PreparedCase unpacked(Blob blob, bool mapped) {
    const Json header = headerIn(blob);
    const VolumeView shape{.size = {header[0], header[1], header[2]}, .channels = header[3]};
    const VolumeView voxels = VolumeView::over(blob.bytes.last(shape.bytes()).data(), shape.size, shape.channels);
    return {std::move(blob), mapped, voxels, header[4], header[5], truthFrom(header[6])};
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
std::string settingsOf(const Model& model, int scale, const TrainingCase& labelled) {
    const Plan plan = model.plan.atScale(scale);
    const Rescaling ends = plan.rescaling.value_or(Rescaling{0, 0});
    const Size3 size = plan.resized || scale > 0 ? plan.patch : Size3{};
    const std::vector<int> kept = scale > 0 ? model.plan.refinements[scale - 1].classes : std::vector<int>();
    return "case " + dumpJson({model.info.imageChannels,
                               describeInputs(model.info.inputs),
                               plan.spacingMm,
                               plan.keepsSpacing,
                               plan.needsSpacing,
                               size.x,
                               size.y,
                               size.z,
                               plan.intensity,
                               plan.centre,
                               plan.spread,
                               plan.clip,
                               plan.robust,
                               ends.low,
                               ends.high,
                               ends.afterResampling,
                               labelled.ignored.value_or(0),
                               plan.architecture.prompts->softClips,
                               kept,
                               labelled.validation,
                               plan.pipeline});
}

/// A case as it is read, for all the scales that no earlier run has prepared.
class CasePacker {
public:
    CasePacker(LabelledImage loaded, const TrainingCase& labelled, const Model& model, const LabelScheme& labels,
               int threads)
        : loaded_(std::move(loaded)),
          plan_(model.plan),
          heldOut_(labelled.validation),
          threads_(threads),
          scan_(fitToModel(labelled, model, loaded_.image, threads)),
          labelsAlone_(classesByName(labels, labels)),
          classOf_(labelsAlone_) {
        if (const std::optional<LabelValue> ignored = ignoreUnmeasured(loaded_, labels, labelled.ignored)) {
            classOf_.resize(std::max<std::size_t>(classOf_.size(), *ignored + 1));
            classOf_[*ignored] = outsideScan;
        }
        const Grid& grid = loaded_.truth.grid = scan_.image().grid;
        for (const auto& [value, spans] : spansByValue(loaded_.truth))
            if (value < classOf_.size()) boxes_[classOf_[value]] = Orientation(grid).toUpright(boxOf(spans, grid));
        boxes_.erase(0);
    }

    [[nodiscard]] Bytes pack(int scale) const {
        SamplingGrid sampling = samplingAtScale(scan_.image().grid, plan_, scale);
        if (scale > 0 && !heldOut_) sampling = sampling.part(surroundings(sampling, scale));
        const std::vector<std::uint8_t> classes = classesOn(sampling);
        std::vector<float> zeroLevels(scan_.channels());
        for (int channel = 0; channel < scan_.channels(); ++channel) zeroLevels[channel] = scan_.zeroLevel(channel);
        const bool coarser = scale == 0 && std::ranges::max(sampling.step) > 1;
        const int lostPieces = coarser ? countLostPieces(loaded_.truth, labelsAlone_, sampling, classes) : 0;

        const Size3 size = sampling.size;
        Bytes bytes = headerOf({size.x, size.y, size.z, scan_.channels(), zeroLevels, lostPieces,
                                scale == 0 && heldOut_ ? describeTruth(loaded_.truth, classOf_) : Json()});
        const std::vector<std::int16_t> image = scan_.quantised(sampling);
        bytes.reserve(bytes.size() + image.size() * sizeof image[0] + classes.size());
        append(bytes, image);
        append(bytes, classes);
        return bytes;
    }

private:
    [[nodiscard]] static Box pointsOver(const Box& voxels, const SamplingGrid& sampling) {
        if (voxels.empty()) return {};
        const Size3 first = sampling.nearest(voxels.begin), last = sampling.nearest(voxels.end);
        return {{first.x, first.y, first.z}, {last.x + 1, last.y + 1, last.z + 1}};
    }

    [[nodiscard]] Box surroundings(const SamplingGrid& sampling, int scale) const {
        Box voxels;
        for (const auto& [target, box] : boxes_)
            if (plan_.scaleOf(target) == scale) voxels = voxels.united(box);
        if (voxels.empty()) return {};
        const Size3 patch = plan_.patch;
        return pointsOver(voxels, sampling)
            .grown({2 * patch.x / 3, 2 * patch.y / 3, 2 * patch.z / 3})
            .intersected(sampling.bounds());
    }

    // Most of a scan is background, which need not be counted.
    [[nodiscard]] std::vector<std::uint8_t> classesOn(const SamplingGrid& sampling) const {
        Box voxels;
        for (const auto& [target, box] : boxes_) voxels = voxels.united(box);
        const Box points = pointsOver(voxels, sampling).grown({2, 2, 2}).intersected(sampling.bounds());
        std::vector<std::uint8_t> classes(sampling.size.voxels());
        if (points.empty()) return classes;
        const std::vector<std::uint8_t> within =
            sampleClasses(loaded_.truth, classOf_, sampling.part(points), plannedTaps, threads_);
        forEachVoxel(points,
                     [&](VoxelIndex at) { classes[sampling.bounds().offsetOf(at)] = within[points.offsetOf(at)]; });
        return classes;
    }

    LabelledImage loaded_;
    const Plan& plan_;
    bool heldOut_;
    int threads_;
    NormalisedScan scan_;
    std::vector<std::uint8_t> labelsAlone_, classOf_;  ///< The second also has what is ignored.
    std::map<int, Box> boxes_;                         ///< Of each class, in upright voxels.
};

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
    const auto [blob, mapped] = obtain(labelled, "fingerprint", [&] {
        LabelledImage loaded = source_.load(labelled);
        ignoreUnmeasured(loaded, labels_, labelled.ignored);
        // These stop compiling when a field is added, which must then be stored too.
        const auto [spacingMm, extentMm, hasSpacing, channels, inputs, labelledValues, pieceDiametersMm, shapes] =
            fingerprintOf(loaded.image, loaded.truth, labels_);
        Json ofShapes = Json::array();
        for (const auto& [target, volumeMm3, thicknessMm, boxMm, pieces, allPieces] : shapes)
            ofShapes.push_back({target, volumeMm3, thicknessMm, boxMm, pieces, allPieces});
        return headerOf({spacingMm, extentMm, hasSpacing, channels, describeInputs(inputs), labelledValues,
                         pieceDiametersMm, ofShapes});
    });
    const Json fields = headerIn(blob);
    Fingerprint print{fields[0], fields[1], fields[2], fields[3], inputsFrom(fields[4], fields[3]),
                      fields[5], fields[6]};
    for (const Json& shape : fields[7])
        print.shapes.push_back({shape[0], shape[1], shape[2], shape[3], shape[4], shape[5]});
    return print;
}

std::vector<PreparedCase> CaseReader::prepare(const TrainingCase& labelled, const Model& model) {
    std::optional<CasePacker> packer;
    std::optional<std::string> readAs;
    std::vector<PreparedCase> scales;
    for (int scale = 0; scale < model.plan.scales(); ++scale) {
        auto [blob, mapped] = obtain(labelled, settingsOf(model, scale, labelled), [&] {
            if (const auto now = keyOf(labelled, {}); std::exchange(readAs, now) != now || !packer)
                packer.emplace(source_.load(labelled), labelled, model, labels_, threads_);
            return packer->pack(scale);
        });
        scales.push_back(unpacked(std::move(blob), mapped));
    }
    return scales;
}

std::vector<PreparedCase> CaseReader::tryToPrepare(const TrainingCase& labelled, const Model& model) try {
    std::vector<PreparedCase> prepared = prepare(labelled, model);
    if (const int lost = prepared.front().lostPieces; lost > 0)
        warn_(std::format("{}: {} labelled {} too small to be seen at the model's spacing.", labelled.id, lost,
                          lost == 1 ? "piece is" : "pieces are"));
    return prepared;
} catch (const Error& fault) {
    if (source_.stopsAt && source_.stopsAt(fault)) throw;
    warn_(std::format("{} is left out. {}", labelled.id, fault.what()));
    return {};
}

PreparedCase CaseReader::onDisk(const PreparedCase& prepared) {
    return prepared.mapped ? prepared : unpacked(disk_.lend(prepared.blob.bytes), true);
}

std::pair<Blob, bool> CaseReader::obtain(const TrainingCase& labelled, const std::string& settings, const Maker& make) {
    const std::optional<std::string> key = keyOf(labelled, settings);
    if (std::optional<Blob> found = key ? disk_.find(*key) : std::nullopt) return {std::move(*found), true};

    const auto made = std::make_shared<Bytes>(make());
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
