#include "engine/core/measure/MeasureTable.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>

#include "engine/core/Csv.h"
#include "engine/core/Error.h"
#include "engine/core/edit/LabelExtents.h"
#include "engine/core/measure/Measuring.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/volume/Scheme.h"

namespace limn {
namespace {

constexpr std::string_view header =
    "case,label,channel,status,voxels,volume_ml,mean,sd,min,max,median,lesions,longest_diameter_mm,"
    "submitted_by,submitted_at,model,edited_since_submit,flagged,comment,problem\r\n";
constexpr std::string_view noNumbers = ",,,,,,,,", zeroVoxels = "0,0,,,,,,0,";

const char* yesOrNo(bool fact) { return fact ? "yes" : "no"; }

std::string row(const CaseSummary& item, std::string_view label, int channel, std::string_view status,
                std::string_view numbers, std::string_view problem = {}) {
    const Submission submission = item.submission.value_or(Submission{});
    const std::chrono::sys_seconds time{std::chrono::seconds(submission.unixSeconds)};
    return std::format("{},{},{},{},{},{},{},{},{},{},{},{}\r\n", csvText(item.id), csvText(label), channel, status,
                       numbers, csvText(submission.by), item.submission ? std::format("{:%FT%TZ}", time) : "",
                       csvText(submission.model), yesOrNo(item.editedSinceSubmit), yesOrNo(item.flagged),
                       csvText(item.comment), csvText(problem));
}

std::string numbersOf(const LabelMeasures& is) {
    const auto figure = [](double value) { return std::isnan(value) ? "" : std::format("{:.7g}", value); };
    return std::format("{},{},{},{},{},{},{},{},{}", is.voxels, figure(is.volumeMl), figure(is.mean),
                       figure(is.deviation), figure(is.min), figure(is.max), figure(is.median), is.lesions,
                       figure(is.longestDiameterMm));
}

std::string rowsOf(const SubmittedCase& item, int channel) {
    const auto [image, found] = item.read();
    const LabelExtents extents(found.mask);
    std::string rows;
    for (const Label& label : withValues(found.labels, extents.values())) {
        if (const Box box = extents.box(label.value); !box.empty()) {
            const LabelMeasures is = measure(image, channel, found.mask, label.value, box);
            rows += row(item.summary, label.name, channel, "drawn", numbersOf(is), caveatOf(is));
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

MeasureTable measureAll(const SubmittedWork& work, int channel, const std::function<void(std::size_t)>& progress) {
    MeasureTable table{std::string(header), {}};
    for (std::size_t done = 0; done < work.cases.size(); ++done) {
        progress(done);
        const SubmittedCase& item = work.cases[done];
        try {
            table.csv += rowsOf(item, channel);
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
