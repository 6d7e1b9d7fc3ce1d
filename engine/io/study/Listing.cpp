#include "engine/io/study/Listing.h"

#include <format>

#include "engine/io/study/CaseFiles.h"
#include "engine/io/study/ImageTracking.h"

namespace limn::io {

CaseSummary summaryOf(const DatasetCase& item, const CaseProgress& stored) {
    const bool done = !item.label.empty() || stored.promised;
    const CaseState undone = stored.hasEdits ? CaseState::InProgress : CaseState::New;
    return {.id = item.id,
            .state = done ? CaseState::Done : undone,
            .validation = stored.validation,
            .editedSinceSubmit = done && !stored.promised && stored.editedSinceSubmit,
            .submitOrder = stored.submitOrder,
            .effort = stored.effort,
            .doubt = stored.doubt,
            .flagged = stored.flagged,
            .comment = stored.comment,
            .submission = done ? stored.submission : std::nullopt};
}

std::vector<std::string> storeListing(const Dataset& dataset, StudyStore& store) {
    const auto ids = store.idsByImage();
    auto known = store.images().all();
    for (const DatasetCase& item : dataset.cases) {
        if (const std::string image = item.image.lexically_relative(dataset.folder); !ids.contains(image))
            store.addCase(item.id, image);
        if (known[item.id].identity != item.identity) store.images().put(item.id, item.identity);
        known.erase(item.id);
    }
    std::vector<std::string> notices;
    for (auto& [id, image] : known) {
        if (!image.hasWork || std::exchange(image.identity.stamp, KnownImage::gone) == KnownImage::gone) continue;
        store.images().put(id, image.identity);
        if (notices.size() < 5)
            notices.push_back(
                std::format(R"(The image of "{}" has gone. Its work is kept, and returns with the image.)",
                            id.substr(0, id.find('/'))));
    }
    return notices;
}

SubmittedWork submittedWorkOf(const Dataset& dataset, const StudyStore* store) {
    auto progress = store != nullptr ? store->progress() : std::map<std::string, CaseProgress>();
    SubmittedWork work;
    const auto scheme = std::make_shared<const LabelScheme>(dataset.labels);
    for (const DatasetCase& item : dataset.cases) {
        if (item.label.empty() && item.staleLabel.empty()) continue;
        const auto read = [item, scheme] {
            if (item.label.empty() || labelHasGoneStale(item))
                throw Error(faultOfStaleLabel(item.label.empty() ? item.staleLabel : item.label, item.image));
            Image image = readImageOf(item);
            Flattened found = readTruthOf(item, image, *scheme);
            return std::pair(std::move(image), std::move(found));
        };
        work.cases.push_back({summaryOf(item, progress[item.storedId]), item.absentIfEmpty, read});
    }
    return work;
}

SubmittedWork readSubmittedWork(const std::filesystem::path& folderOrJson) {
    const Dataset dataset = readDataset(folderOrJson);
    return submittedWorkOf(dataset, StudyStore::openToRead(dataset.folder).get());
}

}  // namespace limn::io
