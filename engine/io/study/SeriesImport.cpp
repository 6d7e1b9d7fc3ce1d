#include "engine/io/study/SeriesImport.h"

#include <algorithm>
#include <format>
#include <functional>
#include <tuple>

#include "engine/io/dataset/Dataset.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Failures.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

void refuseOtherLayouts(const fs::path& study) {
    fs::path image;
    try {
        image = readDataset(study).cases.front().image;
    } catch (const Error&) {
        return;  // It has no case yet.
    }
    if (!fs::equivalent(image.parent_path(), study) && isVolumeFile(image))
        throw Error(
            study,
            "is a dataset with a layout of its own. Add the series to a plain folder of volumes, or to an empty one.");
}

}  // namespace

SeriesSource scanSeries(const fs::path& path, const ScanProgress& progress) {
    const DicomScan scan(path, progress);
    return {scan.list(), std::bind_front(&DicomScan::preview, scan),
            [scan](int number, const fs::path& study, CaseNames names) {
                explainingFailures(study, [&] { refuseOtherLayouts(study); });
                return scan.addToStudy(number, study, names);
            }};
}

std::vector<std::string> addSeries(const SeriesSource& source, const std::vector<int>& numbers, const fs::path& study,
                                   CaseNames names, const std::function<void(const std::string&)>& warn) {
    std::vector<SeriesInfo> all = source.list.series;
    std::erase_if(all, [&](const SeriesInfo& series) {
        return !numbers.empty() && std::ranges::count(numbers, series.number) == 0;
    });
    std::ranges::stable_sort(
        all, {}, [](const SeriesInfo& series) { return std::tie(series.isOutlines, series.patient, series.date); });
    std::vector<std::string> caseIds;
    for (const SeriesInfo& series : all) {
        const std::string title = series.modality + (series.description.empty() ? "" : " " + series.description);
        if (!series.setAside.empty() && !series.isOutlines) {
            warn(std::format("{} is set aside. {}", title, series.setAside));
            continue;
        }
        try {
            if (std::string id = source.addToStudy(series.number, study, names); std::ranges::count(caseIds, id) == 0)
                caseIds.push_back(std::move(id));
        } catch (const Error& failure) {
            if (!series.isOutlines) throw;
            warn(std::format("{} is set aside. It {}", title, failure.cause()));
        }
        for (const std::string& warning : series.warnings) warn(std::format("{}: {}", title, warning));
    }
    return caseIds;
}

}  // namespace limn::io
