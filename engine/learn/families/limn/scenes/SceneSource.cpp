#include "engine/learn/families/limn/scenes/SceneSource.h"

#include <algorithm>

#include "engine/core/Error.h"
#include "engine/learn/families/limn/scenes/AnatomyScene.h"
#include "engine/learn/families/limn/scenes/ShapeScene.h"
#include "engine/learn/families/limn/scenes/anatomy/Weighted.h"

namespace limn::learn {

SceneSource::SceneSource(std::vector<Anatomy> anatomies, const std::map<std::string, float>& shares) {
    const auto shareOf = [&](const std::string& name) { return shares.contains(name) ? shares.at(name) : 1; };
    const float shapes = anatomies.empty() ? 1 : shareOf("shapes");
    for (Anatomy& anatomy : anatomies) {
        if (!(shareOf(anatomy.collection) > 0)) continue;
        auto found = std::ranges::find(collections_, anatomy.collection, &Collection::name);
        if (found == collections_.end())
            found = collections_.insert(found, {anatomy.collection, shareOf(anatomy.collection)});
        found->phantoms.push_back(phantomOf(anatomy));
        anatomy = {};
    }
    if (shapes > 0) collections_.push_back({"shapes", shapes});
    if (collections_.empty()) throw Error("There is nothing to learn from: every collection's share is 0.");
}

Scene SceneSource::make(std::uint64_t seed) const {
    Random random(seed, 0);
    const Collection& collection = pickWeighted(collections_, &Collection::share, random);
    // Labels that are all crumbs would never give a subject, so shapes stand in after some attempts.
    for (int attempt = 0;; ++attempt) {
        const bool shapes = collection.phantoms.empty() || attempt >= 12;
        Scene scene = shapes ? shapeScene(random) : anatomyScene(random.pick(collection.phantoms), random);
        scene.source = shapes ? "shapes" : collection.name;
        if (!scene.subjects.empty()) return scene;
    }
}

}  // namespace limn::learn
