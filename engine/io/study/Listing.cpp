#include "engine/io/study/Listing.h"

#include <format>

#include "engine/io/dataset/ImageTracking.h"
#include "engine/io/file/Fingerprint.h"
#include "engine/io/file/Parallel.h"
#include "engine/io/image/Scans.h"
#include "engine/io/study/CaseFiles.h"

namespace limn::io {
namespace {

std::string fingerprintOfLabel(const std::filesystem::path& label) try {
    return fingerprintOfFile(label);
} catch (const Error&) {
    return {};  // Whoever opens its case reports it.
}

}  // namespace

CaseSummary summaryOf(const DatasetCase& item, const CaseProgress& stored) {
    const bool done = !item.label.empty() || stored.promised;
    const CaseState undone = stored.hasEdits ? CaseState::InProgress : CaseState::New;
    return {.id = item.id,
            .state = done ? CaseState::Done : undone,
            .validation = stored.validation,
            .editedSinceSubmit = done && !stored.promised && stored.editedSinceSubmit,
            .submitOrder = stored.submitOrder,
            .effort = stored.effort,
            .uncertainty = stored.uncertainty,
            .flagged = stored.flagged,
            .comment = stored.comment,
            .submission = done ? stored.submission : std::nullopt};
}

void bindUnopenedLabels(Dataset& dataset, StudyStore& store) {
    constexpr std::uintmax_t mostBytes = 4 << 20;  // Reading all the larger ones would hold up the opening.
    const auto progress = store.progress();
    const auto bind = [&](std::size_t n) {
        DatasetCase& item = dataset.cases[n];
        if (item.label.empty() || !item.drawnOn.empty() || item.identity.mark.empty()) return;
        const bool submitted = progress.contains(item.id) && progress.at(item.id).submission;
        if (std::error_code gone; !submitted && std::filesystem::file_size(item.label, gone) > mostBytes) return;
        const std::string label = fingerprintOfLabel(item.label);
        if (label.empty()) return;
        if (submitted && !item.identity.wasRead())
            if (ImageIdentity read = readIdentity(item.forTraining(false)); read.wasRead())
                item.identity = std::move(read);
        item.drawnOn[label] =
            submitted && !item.identity.scan.empty() ? item.identity.scan : unreadImage(item.identity);
    };
    std::vector<const DatasetCase*> unbound;
    for (const DatasetCase& item : dataset.cases)
        if (item.drawnOn.empty()) unbound.push_back(&item);
    inParallel(dataset.cases.size(), bind, imageReadingThreads());
    store.transaction([&] {
        for (const DatasetCase* item : unbound)
            for (const auto& [label, image] : item->drawnOn) {
                store.images().bindLabel(item->id, label, image);
                if (image == item->identity.scan) store.images().bindMarks(item->id, item->identity);
            }
    });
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
                throw faultOfStaleLabel(item.label.empty() ? item.staleLabel : item.label, item.image);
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
