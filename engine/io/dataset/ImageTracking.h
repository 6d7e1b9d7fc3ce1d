#pragma once

#include <filesystem>
#include <string>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/store/StudyStore.h"

// A case's work belongs to the content of its image, and not to the name of a file.
namespace limn::io {

/// Sets each case's `storedId`, `identity` and `drawnOn`. A renamed image gets the label of its former name, and a
/// replaced image's label becomes its `staleLabel`. It changes no file, and reads only the images that have changed.
/// `read` are the images that other readers have worked on.
void followImages(Dataset& dataset, const StudyStore& store, const std::map<std::string, KnownImage>& read = {});

/// Stands in `drawnOn` for an image that has not been read. Another file may hold the same image, so this can show only
/// that two cases' images have changed places.
[[nodiscard]] inline std::string unreadImage(const ImageIdentity& image) { return "mark:" + image.mark; }
/// Whether a label of the case is known to have been drawn on another image than this one.
[[nodiscard]] bool isDrawnOnAnother(const std::filesystem::path& label, const DatasetCase& item,
                                    const ImageIdentity& image);
/// Whether its image has been replaced since the case was listed.
[[nodiscard]] bool labelHasGoneStale(const DatasetCase& item);
[[nodiscard]] Error faultOfStaleLabel(const std::filesystem::path& label, const std::filesystem::path& image);

/// Where the label of an image waits while another image has its name. A file's name begins with its fingerprint.
[[nodiscard]] inline std::filesystem::path labelsSetAsideIn(const std::filesystem::path& storeFolder) {
    return storeFolder / "set-aside";
}
/// The label files that were submitted under each case id, in the study's folder or, with priority, in its store's.
[[nodiscard]] std::map<std::string, std::filesystem::path> finalLabelsById(const Dataset& dataset,
                                                                           const std::filesystem::path& storeFolder);

}  // namespace limn::io
