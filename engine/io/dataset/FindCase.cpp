#include "engine/io/dataset/FindCase.h"

#include "engine/core/Error.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/dataset/Dataset.h"

namespace limn::io {

CaseFiles findCase(const std::filesystem::path& dataset, const std::string& id) {
    const Dataset listing = readDataset(dataset);
    for (const DatasetCase& item : listing.cases)
        if (item.id == id && !item.label.empty())
            return {item.image, item.label, listing.labels,
                    [labelled = item.forTraining(false), labels = listing.labels](const Image& image) {
                        return readTruth(labelled, image, labels);
                    }};
    throw Error(dataset, "no longer has the labelled case " + id + ".");
}

}  // namespace limn::io
