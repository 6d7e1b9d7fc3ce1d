#include "engine/core/measure/MeasureTable.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>

#include "engine/core/Csv.h"
#include "engine/core/Error.h"
#include "engine/core/measure/Measuring.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

constexpr std::string_view header =
    "case,label,channel,status,voxels,volume_ml,mean,sd,min,max,median,lesions,longest_diameter_mm,"
    "submitted_by,submitted_at,model,edited_since_submit,flagged,comment,problem,"
    "units,short_diameter_mm,peak,tlg\r\n";
constexpr std::string_view noNumbers = ",,,,,,,,", zeroVoxels = "0,0,,,,,,0,";

const char* yesOrNo(bool fact) { return fact ? "yes" : "no"; }

std::string row(const CaseSummary& item, std::string_view label, int channel, std::string_view status,
                std::string_view numbers, std::string_view problem = {}, std::string_view lastColumns = ",,,") {
    const Submission submission = item.submission.value_or(Submission{});
    const std::chrono::sys_seconds time{std::chrono::seconds(submission.unixSeconds)};
    return std::format("{},{},{},{},{},{},{},{},{},{},{},{},{}\r\n", csvText(item.id), csvText(label), channel, status,
                       numbers, csvText(submission.by), item.submission ? std::format("{:%FT%TZ}", time) : "",
                       csvText(submission.model), yesOrNo(item.editedSinceSubmit), yesOrNo(item.flagged),
                       csvText(item.comment), csvText(problem), lastColumns);
}

std::string figure(double value) { return std::isnan(value) ? "" : std::format("{:.7g}", value); }

std::string numbersOf(const LabelMeasures& is) {
    return std::format("{},{},{},{},{},{},{},{},{}", is.voxels, figure(is.volumeMl), figure(is.mean),
                       figure(is.deviation), figure(is.min), figure(is.max), figure(is.median), is.lesions,
                       figure(is.longestDiameterMm));
}

std::string rowsOf(const SubmittedCase& item, int channel, bool fused) {
    if (fused && !item.readFused) throw Error("It has no fused image.");
    auto [image, found] = item.read();
    const Image second = fused ? item.readFused(image) : Image{};
    const Image& read = fused ? second : image;
    const LayeredMask mask(std::move(found.mask), found.overlapping);
    std::string rows;
    for (const Label& label : withValues(found.labels, mask.extents().values())) {
        if (mask.extents().voxelCount(label.value) > 0) {
            const LabelMeasures is = measure(image, label.value, mask.voxelsOf(label.value), {read, channel});
            rows += row(item.summary, label.name, channel, "drawn", numbersOf(is), caveatOf(is),
                        std::format("{},{},{},{}", csvText(read.shownUnits()), figure(is.shortDiameterMm),
                                    figure(is.peak), figure(is.glycolysis)));
        } else if (!found.notes.empty()) {  // It may be there under a value that has no name.
            rows += row(item.summary, label.name, channel, "not annotated", noNumbers, found.notes.front());
        } else if (std::ranges::count(item.absentIfEmpty, label.value) > 0) {
            rows += row(item.summary, label.name, channel, "absent", zeroVoxels);
        } else {
            rows += row(item.summary, label.name, channel, "not annotated", noNumbers);
        }
    }
    return rows;
}

}  // namespace

MeasureTable measureAll(const SubmittedWork& work, int channel, bool fused,
                        const std::function<void(std::size_t)>& progress) {
    MeasureTable table{std::string(header), {}};
    for (std::size_t done = 0; done < work.cases.size(); ++done) {
        progress(done);
        const SubmittedCase& item = work.cases[done];
        try {
            table.csv += rowsOf(item, channel, fused);
        } catch (const Error& error) {
            table.csv += row(item.summary, "", channel, "failed", noNumbers, error.what());
            table.problems.push_back("The case \"" + item.summary.id + "\" was not measured. " + error.what());
        }
    }
    return table;
}

void requireCsvName(const std::filesystem::path& file) {
    if (file.extension() != ".csv" && file.extension() != ".CSV")
        throw Error(file, "is no name for a table. Let it end in .csv.");
}

void writeCsv(const std::filesystem::path& file, const std::string& csv) {
    writeAtomically(file, "\xEF\xBB\xBF" + csv);
}

}  // namespace limn
