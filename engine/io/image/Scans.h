#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "engine/core/training/Training.h"
#include "engine/core/volume/Image.h"
#include "engine/io/image/ImageIdentity.h"

// Tells a case's image again under another name or in another file, reading as little as it can. Any thread may call
// these. An image that cannot be read is left for its reader to report, and gets an empty fingerprint.
namespace limn::io {

/// Of samples of its bytes. Models of release 0.1 know their training cases by it.
[[nodiscard]] std::string markOfImage(const std::filesystem::path& image);
/// The parts of an ImageIdentity that need no decoding.
[[nodiscard]] std::string stampOfCase(const TrainingCase& item);
[[nodiscard]] std::string markOfCase(const TrainingCase& item);
/// Every part. Only the stamp if the image cannot be read.
[[nodiscard]] ImageIdentity readIdentity(const TrainingCase& item);
/// Enough to compare with `before`. The image is read only if its files may hold something else than they did.
/// If it cannot be read, this is `before`.
[[nodiscard]] ImageIdentity identifyAgain(const TrainingCase& item, const ImageIdentity& before);

/// fingerprintOfScan, kept in the user's cache for as long as the files stay as they are.
[[nodiscard]] std::string scanOf(const TrainingCase& item);
/// Spares scanOf its reading. The image is as it has just come from the case's files.
void rememberScan(const TrainingCase& item, const Image& image);
/// The scanOf each case that may be a copy of another, going by its grid. The others' are empty.
[[nodiscard]] std::vector<std::string> scansOfPossibleCopies(const std::vector<TrainingCase>& cases);
/// `trainedOn` is a model's, of any release.
[[nodiscard]] bool isAmong(const TrainingCase& item, const std::set<std::string>& trainedOn);

}  // namespace limn::io
