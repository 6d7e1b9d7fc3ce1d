#include "engine/learn/runtime/inference/Segmenters.h"

#include "engine/core/segmenter/InputCheck.h"
#include "engine/learn/Families.h"
#include "engine/learn/runtime/device/OutOfMemory.h"

namespace limn::learn {

std::unique_ptr<Segmenter> loadModel(const std::filesystem::path& file, const Device& device,
                                     const WindowSettings& windows, const Notify& notify) {
    std::unique_ptr<Segmenter> loaded;
    const auto load = [&] {
        // The weights stay on the host too: a GPU that has failed cannot give them back, and the file may be gone.
        const auto model = std::make_shared<const Model>(readModel(file));
        const auto make = [model, windows](const Device& on) {
            if (model->plan.resized) return makeResizingSegmenter(*model, on);
            return model->info.classAgnostic() ? makeZoomingSegmenter(*model, on)
                                               : makePlannedSegmenter(*model, on, windows);
        };
        loaded = device.isCuda() && notify ? makeFallbackSegmenter(model->info, make, device, notify) : make(device);
    };
    if (!fitsInMemory(load)) throw OutOfMemory(file, "there is not enough free memory to load this model.");
    return loaded->info().classAgnostic() ? std::move(loaded) : withInputCheck(std::move(loaded));
}

std::vector<Click> clicksAt(const std::function<Size3(VoxelIndex)>& pointOf, const PromptRequest& question,
                            const std::vector<std::uint8_t>& classOf) {
    const Orientation orientation(question.image.grid);
    const Size3 anchor = pointOf(orientation.toUpright(question.anchor.voxel));
    const auto classFor = [&](const Seed& seed) {
        return seed.include && seed.label < classOf.size() ? classOf[seed.label] : 0;
    };
    std::vector<Click> clicks;
    for (const Seed& seed : question.seeds) {
        const bool sameLabel = seed.label == question.anchor.label;
        const Size3 point = pointOf(orientation.toUpright(seed.voxel));
        // On a coarse lattice an older seed can fall on the anchor's own point and say the opposite.
        const bool overruled = point == anchor && classFor(seed) != classFor(question.anchor);
        if ((seed.include || sameLabel) && !overruled) clicks.push_back({point.x, point.y, point.z, classFor(seed)});
    }
    return clicks;
}

}  // namespace limn::learn
