#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/store/StudyStore.h"

namespace limn::io {

/// Gives the work of each renamed image, as followImages has found it, its case's new name: in `finalLabels` and in the
/// store. Returns the new id for each former one. If it is cut short, followImages finds the same again.
std::map<std::string, std::string> renameWork(Dataset& dataset, StudyStore& store,
                                              const std::filesystem::path& finalLabels);
/// For the user, of what renameWork has returned.
[[nodiscard]] std::string noticeOfRenames(const std::map<std::string, std::string>& newIds);

}  // namespace limn::io
