#include "engine/io/study/SeriesImport.h"

#include <functional>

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
    return {scan.list(), std::bind_front(&DicomScan::preview, scan), [scan](int number, const fs::path& study) {
                explainingFailures(study, [&] { refuseOtherLayouts(study); });
                return scan.addToStudy(number, study);
            }};
}

}  // namespace limn::io
