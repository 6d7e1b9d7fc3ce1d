#include "engine/io/dataset/Split.h"

#include <algorithm>
#include <format>
#include <map>
#include <regex>
#include <set>
#include <span>

#include "engine/core/volume/NameKey.h"
#include "engine/io/segmentation/OwnNames.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Row = std::vector<std::string>;

std::string cellOf(const Row& row, std::size_t column) { return column < row.size() ? row[column] : ""; }

/// How surely a heading stands over what tells patients apart, from the least.
enum class Heading : std::uint8_t { Trait, Unrelated, OfPatient, Name, Patient, Id };

Heading kindOfHeading(const std::string& cell) {
    static const std::regex person("(patient|subject|participant)(s|en)?|^pat(?=id|n)"),
        id("id.*|uid|mrn|number|nummer|num|nr|no|code|key|pseudonym"),
        trait("age|sex|gender|dob|.*(birth|date|weight|height|size|position|orientation|comment).*");
    std::string name = nameKey(cell);
    if (name.find_first_of("0123456789") != std::string::npos) return Heading::Unrelated;  // As "patient 7" is.
    std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
    const std::string rest = std::regex_replace(name, person, "");
    if (std::regex_match(rest, trait)) return Heading::Trait;
    if (rest == name) return name == "mrn" || name == "pid" ? Heading::Id : Heading::Unrelated;
    if (std::regex_match(rest, id)) return Heading::Id;
    if (rest.empty()) return Heading::Patient;
    return rest == "name" ? Heading::Name : Heading::OfPatient;
}

/// Which column names the cases, and which rows are only headings, shows by what the cells hold.
class PatientTable {
public:
    PatientTable(const TextFile& file, const std::vector<DatasetCase>& cases)
        : file_(file.path), rows_(readCsvFile(file)) {
        for (std::size_t n = 0; n < cases.size(); ++n) {
            byId_.emplace(cases[n].id, n);
            byKey_.emplace(nameKey(cases[n].id), n);
            if (cases[n].image.filename() != cases[n].id) byFile_.emplace(nameKey(caseIdOf(cases[n].image)), n);
        }
        findCaseColumn();
        findPatientColumn();
    }

    [[nodiscard]] std::span<const Row> entries() const { return std::span(rows_).subspan(first_); }
    [[nodiscard]] std::string caseIn(const Row& row) const { return cellOf(row, caseColumn_); }
    [[nodiscard]] std::string patientIn(const Row& row) const { return nameKey(cellOf(row, patientColumn_)); }

    /// Their places in the dataset. A cell may have a case's id, or the name or path of its image.
    [[nodiscard]] std::vector<std::size_t> casesNamed(const std::string& cell) const {
        if (byId_.contains(cell)) return {byId_.at(cell)};
        const std::string file = cell.substr(cell.find_last_of("/\\") + 1);
        const std::string stem = nameKey(isVolumeFile(file) ? caseIdOf(file) : file);
        for (auto [found, end] :
             {byKey_.equal_range(nameKey(cell)), byKey_.equal_range(stem), byFile_.equal_range(stem)}) {
            std::vector<std::size_t> places;
            for (; found != end; ++found) places.push_back(found->second);
            if (!places.empty()) return places;
        }
        return {};
    }

private:
    [[nodiscard]] bool hasCase(const Row& row, std::size_t column) const {
        return !casesNamed(cellOf(row, column)).empty();
    }

    // Patients may be called after one of their cases, so it is the column with the most different ones.
    void findCaseColumn() {
        std::map<std::size_t, std::set<std::string>> named;
        for (const Row& row : rows_)
            for (std::size_t column = 0; column < row.size(); ++column)
                if (hasCase(row, column)) named[column].insert(row[column]);
        if (named.empty())
            throw Error(file_, "names none of the cases. Each line needs a case's name and its patient.");
        caseColumn_ = std::ranges::max_element(named, {}, [](const auto& one) { return one.second.size(); })->first;
        while (!hasCase(rows_[first_], caseColumn_)) ++first_;
    }

    [[nodiscard]] Row headings() const {
        const auto clarity = [](const Row& row) {
            std::pair<bool, Heading> best{row.size() > 1, Heading::Trait};
            for (const std::string& cell : row) best.second = std::max(best.second, kindOfHeading(cell));
            return best;
        };
        return first_ == 0 ? Row() : std::ranges::max(std::span(rows_).first(first_), {}, clarity);
    }

    /// For each entry, the first that has the same cell.
    [[nodiscard]] std::vector<std::size_t> groupsBy(std::size_t column) const {
        std::map<std::string, std::size_t> firsts;
        std::vector<std::size_t> groups;
        for (const Row& row : entries())
            groups.push_back(firsts.emplace(nameKey(cellOf(row, column)), groups.size()).first->second);
        return groups;
    }

    void findPatientColumn() {
        const Row heading = headings(), &entry = rows_[first_];
        std::map<Heading, std::vector<std::size_t>> columns;
        for (std::size_t column = 0; column < std::max(heading.size(), entry.size()); ++column)
            if (const Heading kind = kindOfHeading(cellOf(heading, column));
                column != caseColumn_ && (kind > Heading::Unrelated || !cellOf(entry, column).empty()))
                columns[kind].push_back(column);
        if (columns.empty() || columns.rbegin()->first == Heading::Trait)
            throw Error(file_, R"(has no column of patients. Add one under the heading "patient".)");
        const std::vector<std::size_t>& likeliest = columns.rbegin()->second;
        patientColumn_ = likeliest.front();
        for (const std::size_t other : likeliest)
            if (groupsBy(other) != groupsBy(patientColumn_))
                throw Error(file_, std::format(R"(could have the patients in column {} or {}, and they disagree. Head )"
                                               R"(the right one "patient ID", and no other so.)",
                                               patientColumn_ + 1, other + 1));
    }

    fs::path file_;
    std::vector<Row> rows_;
    std::map<std::string, std::size_t> byId_;
    std::multimap<std::string, std::size_t> byKey_, byFile_;
    std::size_t first_ = 0, caseColumn_ = 0, patientColumn_ = 0;
};

}  // namespace

std::vector<std::string> readPatientTable(Dataset& dataset, const fs::path& file) {
    std::vector<std::string> patients(dataset.cases.size());
    const auto doubt = [&](std::size_t place, const char* cause) {
        DatasetCase& item = dataset.cases[place];
        item.patientProblem = dataset.faults.emplace_back(file, std::format(R"("{}" {}.)", item.id, cause)).what();
    };
    try {
        const PatientTable table(textOfDataset(dataset.folder, file, &dataset.faults), dataset.cases);
        std::string stray;
        for (const Row& row : table.entries()) {
            const std::string name = table.caseIn(row), patient = table.patientIn(row);
            const std::vector<std::size_t> places = table.casesNamed(name);
            if (places.empty()) dataset.faults.emplace_back(file, std::format(R"(there is no case "{}".)", name));
            if (places.empty() && !patient.empty()) stray = name;
            for (const std::size_t place : places)
                if (patient.empty())
                    doubt(place, "has no patient beside it");
                else if (!patients[place].empty() && patients[place] != patient)
                    doubt(place, "is listed twice, with two patients");
                else
                    patients[place] = patient;
        }
        // That line may be meant for a case that has none, as after a slip or a renamed image.
        for (std::size_t place = 0; place < patients.size(); ++place)
            if (DatasetCase& item = dataset.cases[place]; !stray.empty() && patients[place].empty())
                item.patientProblem = std::format(R"({}: lists "{}", which is no case, but not the case "{}".)",
                                                  file.string(), stray, item.id);
    } catch (const Error& failure) {
        dataset.faults.push_back(failure);
        for (DatasetCase& item : dataset.cases) item.patientProblem = failure.what();
    }
    return patients;
}

}  // namespace limn::io
