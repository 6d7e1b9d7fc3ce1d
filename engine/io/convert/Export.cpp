#include "engine/io/convert/Export.h"

#include <algorithm>
#include <format>
#include <map>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/io/convert/ExportIndex.h"
#include "engine/io/dataset/Brats.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/segmentation/LabelMaps.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

/// For each of BraTS's channels, which of the dataset's it is.
std::vector<int> bratsOrderOf(const Dataset& dataset) {
    static const std::map<std::string, int> known{{"flair", 0}, {"t2f", 0},  {"t1", 1},  {"t1w", 1}, {"t1n", 1},
                                                  {"t1gd", 2},  {"t1ce", 2}, {"t1c", 2}, {"t2", 3},  {"t2w", 3}};
    std::vector<int> order(bratsChannels.size(), -1);
    for (int channel = 0; channel < std::ssize(dataset.channelNames); ++channel)
        if (const auto found = known.find(lowerCase(dataset.channelNames[channel])); found != known.end())
            order[found->second] = channel;
    if (dataset.channelNames.size() != order.size() || std::ranges::count(order, -1) > 0)
        throw Error(dataset.folder, "does not suit BraTS, which needs four channels named FLAIR, T1, T1ce and T2.");
    return order;
}

class Exporter {
public:
    Exporter(const Dataset& dataset, Layout layout, bool flattens) : dataset_(dataset), layout_(layout) {
        if (layout == Layout::Brats) order_ = bratsOrderOf(dataset);
        index_ = indexOfLabels(dataset, layout, result_.notes);
        index_.flattens = flattens;
    }

    Exported writeInto(const fs::path& folder, const std::function<void(double)>& progress) {
        folder_ = folder;
        for (const DatasetCase& item : dataset_.cases) {
            progress(static_cast<double>(&item - dataset_.cases.data()) / static_cast<double>(dataset_.cases.size()));
            if (std::optional<Loaded> loaded = tryLoading(item); loaded && fitLayout(item, *loaded)) add(item, *loaded);
        }
        const auto isLabelled = [](const ExportIndex::Case& one) { return !one.item->label.empty(); };
        if (!firstUnfit_.empty() && std::ranges::none_of(index_.cases, isLabelled))
            throw Error(dataset_.folder, "has no labelled case that this layout can hold. " + firstUnfit_);
        if (result_.cases == 0)
            throw Error(dataset_.folder, "has no case that can be read. " + result_.leftOut.front());
        if (index_.ignores && layout_ != Layout::NnUnet)
            result_.notes.push_back(std::format(
                R"(The value {} is "{}" in dataset.json. Tell any program but Limn to leave it out of training.)",
                index_.ignoredAs, ignoreName));
        writeIndex(index_, dataset_, layout_, folder_);
        progress(1);
        return result_;
    }

private:
    struct Loaded {
        Image image;
        std::optional<ExportedLabel> label{}, startLabel{};
    };

    std::optional<Loaded> tryLoading(const DatasetCase& item) {
        try {
            Loaded loaded{readChannels(item.image, item.moreChannels)};
            const int expected = index_.channels.empty() ? static_cast<int>(dataset_.channelNames.size())
                                                         : static_cast<int>(index_.channels.size());
            if (expected != 0 && loaded.image.channels != expected)
                throw Error(item.image,
                            std::format("has {} channel(s) in place of {}.", loaded.image.channels, expected));
            const auto load = [&](const TrainingCase& one) {
                return labelToExport(one, loaded.image, dataset_, index_, result_.notes);
            };
            if (!item.label.empty()) loaded.label = load(item.forTraining(false));
            if (!item.startLabel.empty() && layout_ == Layout::MonaiLabel) loaded.startLabel = load(item.forStarting());
            return loaded;
        } catch (const Error& fault) {
            result_.leftOut.emplace_back(fault.what());
            return std::nullopt;
        }
    }

    /// Says whether the case can be written without claiming more than is known. A datastore lists each case's labels.
    bool fitLayout(const DatasetCase& item, Loaded& loaded) {
        if (!loaded.label) return true;
        ExportedLabel& label = *loaded.label;
        if (label.holdsIgnored && layout_ == Layout::Brats)
            return leaveOut(item.id + " is left out: it has ignored voxels, and BraTS has no label for those.");
        if (label.unannotated.empty() || layout_ == Layout::MonaiLabel) return true;
        const std::string cause = std::format(
            R"("{}"{} not annotated in it)", label.unannotated[0].name,
            label.unannotated.size() > 1 ? std::format(" and {} more are", label.unannotated.size() - 1) : " is");
        if (layout_ != Layout::NnUnet)
            return leaveOut(
                std::format("{} is left out: {}, which this layout cannot say. Draw that or mark it "
                            "absent, or use the layout nnunet or monai.",
                            item.id, cause));
        std::ranges::replace(label.mask.voxels, LabelValue{0}, index_.ignoredAs);
        label.holdsIgnored = index_.ignores = true;
        result_.notes.push_back(
            std::format(R"({}: {}, so its background has the label "{}".)", item.id, cause, ignoreName));
        return true;
    }

    bool leaveOut(const std::string& why) {
        if (firstUnfit_.empty()) firstUnfit_ = why;
        result_.notes.push_back(why);
        return false;
    }

    [[nodiscard]] LabelScheme namesOf(const ExportedLabel& label) const {
        return DescribedLabels{label.annotated, label.holdsIgnored ? std::optional(index_.ignoredAs) : std::nullopt}
            .withIgnored();
    }

    void writeLabel(const fs::path& file, const ExportedLabel& label, const Image& image) const {
        if (layout_ == Layout::Brats) return writeLabelMap(folder_ / file, label.mask, {}, image, "");
        writeLabelMap(folder_ / file, label.mask, namesOf(label), image, "", {{exportStampKey, index_.stamp}});
    }

    void nameChannels(const Image& image) {
        index_.channels = dataset_.channelNames;
        if (index_.channels.empty() && image.looksLikeCt()) index_.channels = {"CT"};
        if (index_.channels.empty() && image.channels == 1 && !image.modality.empty())
            index_.channels = {image.modality};
        while (std::ssize(index_.channels) < image.channels)
            index_.channels.push_back(std::format("channel {}", index_.channels.size()));
    }

    void writeChannel(const std::string& name, const Image& image, int channel) const {
        const auto values = image.channel(channel);
        writeImage(folder_ / (name + ".nii.gz"), {.grid = image.grid,
                                                  .voxels = {values.begin(), values.end()},
                                                  .sourceHeader = image.sourceHeader,
                                                  .modality = image.modality,
                                                  .unmeasured = image.unmeasured,
                                                  .acquiredSlices = image.acquiredSlices,
                                                  .hasSpacing = image.hasSpacing,
                                                  .seriesDigest = image.seriesDigest,
                                                  .units = image.units,
                                                  .injection = image.injection});
    }

    void add(const DatasetCase& item, const Loaded& loaded) {
        const Image& image = loaded.image;
        if (index_.channels.empty()) nameChannels(image);
        const std::string file = item.id + ".nii.gz", part = loaded.label ? "Tr/" : "Ts/";
        std::string label = "labelsTr/" + file;
        switch (layout_) {
            case Layout::Decathlon:
                writeImage(folder_ / ("images" + part + file), image);
                break;
            case Layout::NnUnet:
                for (int n = 0; n < image.channels; ++n)
                    writeChannel(std::format("images{}{}_{:04}", part, item.id, n), image, n);
                break;
            case Layout::Brats:
                for (std::size_t n = 0; n < order_.size(); ++n)
                    writeChannel(std::format("{0}/{0}{1}", item.id, brats2023.channels[n]), image, order_[n]);
                label = std::format("{0}/{0}{1}.nii.gz", item.id, brats2023.label);
                break;
            case Layout::MonaiLabel:
                writeImage(folder_ / file, image);
                label = "labels/final/" + file;
                break;
            case Layout::Folders:
                writeImage(folder_ / "images" / file, image);
                label = "labels/" + file;
                break;
        }
        if (loaded.label) writeLabel(label, *loaded.label, image);
        if (loaded.startLabel) writeLabel("labels/original/" + file, *loaded.startLabel, image);
        index_.cases.push_back({&item, loaded.label ? namesOf(*loaded.label) : LabelScheme()});
        ++result_.cases;
    }

    const Dataset& dataset_;
    Layout layout_;
    ExportIndex index_;
    std::vector<int> order_;
    std::string firstUnfit_;
    fs::path folder_;
    Exported result_;
};

}  // namespace

Exported exportDataset(const Dataset& dataset, Layout layout, const fs::path& folder,
                       const std::function<void(double)>& progress, bool flattens) {
    if (isVolumeFile(folder) || takesSegments(folder) || isLabelTable(folder))
        throw Error(folder, "has a file's ending, but a dataset is written as a folder. Name one without it.");
    Exporter exporter(dataset, layout, flattens);
    std::error_code absent;
    fs::path target = fs::absolute(folder).lexically_normal();
    if (!target.has_filename()) target = target.parent_path();
    if (fs::exists(target, absent) && !(fs::is_directory(target, absent) && fs::is_empty(target, absent)))
        throw Error(folder, "exists and is no empty folder. Name a new one.");
    fs::remove(target, absent);
    Exported result;
    writeAtomically(target, [&](const fs::path& temporary) { result = exporter.writeInto(temporary, progress); });
    return result;
}

}  // namespace limn::io
