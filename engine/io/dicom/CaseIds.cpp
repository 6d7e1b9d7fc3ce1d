#include "engine/io/dicom/CaseIds.h"

#include <algorithm>
#include <format>
#include <regex>
#include <set>

#include "engine/core/Text.h"
#include "engine/core/volume/NameKey.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::io::dicom {
namespace {

/// Runs of letters and digits, in any script. Nothing else of a header's text reaches a file's name.
std::vector<std::string> wordsOf(const std::string& text) {
    std::vector<std::string> words(1);
    for (const unsigned char letter : text)
        if (letter >= 0x80 || std::isalnum(letter) != 0)
            words.back() += static_cast<char>(letter);
        else if (!words.back().empty())
            words.emplace_back();
    if (words.back().empty()) words.pop_back();
    return words;
}

std::string hyphenated(const std::vector<std::string>& words) {
    constexpr std::size_t mostBytes = 48;
    std::string all;
    for (const std::string& word : words)
        if (all.size() + word.size() < mostBytes) all += (all.empty() ? "" : "-") + word;
    return all;
}

/// Only the field's own words, since a description may hold a name or a date in any spelling.
std::string anonymous(const std::string& description, const Source& source) {
    static const std::regex known(
        "t[12]w?|pd|flair|dwi|adc|dce|stir|swi|tof|mprage|vibe|dixon|t?se|fs|gd|ce|pre|post|contrast|native|"
        "arterial|venous|portal|late|delayed|tra|ax|axial|cor|coronal|sag|sagittal|[234]d|wb|n?ac|fdg|psma|"
        "brain|head|neck|thorax|chest|lung|heart|breast|abdomen|liver|kidney|pelvis|prostate|spine|bone|planning");
    std::set<std::string> personal;
    for (const std::string& word : wordsOf(source.attribute("PatientName"))) personal.insert(nameKey(word));
    std::vector<std::string> words = wordsOf(description);
    std::erase_if(words, [&](const std::string& word) {
        return word.size() > 16 || !std::regex_match(lowerCase(word), known) || personal.contains(nameKey(word));
    });
    return hyphenated(words);
}

std::string pseudonymOf(const Source& source, const std::vector<Origin>& known, const std::set<std::string>& taken) {
    static const std::regex numbered(R"(^sub-(\d{3,7})_)"), pseudonym(R"(^(sub-[0-9a-f]+)_(?:exam-(\d{1,7})_)?)");
    int patients = 0, examinations = 0;
    for (const std::string& name : taken)
        if (std::smatch found; std::regex_search(name, found, numbered))
            patients = std::max(patients, std::stoi(found[1]));
    std::string subject = std::format("sub-{:03}", patients + 1);
    for (const Origin& other : known) {
        std::smatch found;
        if (!areOfOnePatient(other.source, source) || !std::regex_search(other.caseId, found, pseudonym)) continue;
        subject = found[1];
        if (!found[2].matched) continue;
        if (other.source.attribute("StudyInstanceUID") == source.attribute("StudyInstanceUID"))
            return subject + "_exam-" + found.str(2);
        examinations = std::max(examinations, std::stoi(found[2]));
    }
    return std::format("{}_exam-{}", subject, examinations + 1);
}

}  // namespace

std::string dateOf(const Source& source) {
    const std::string date = source.attribute("StudyDate");
    if (date.size() != 8 || date.find_first_not_of("0123456789") != std::string::npos) return {};
    return date.substr(0, 4) + "-" + date.substr(4, 2) + "-" + date.substr(6);
}

std::string newCaseId(const Origin& series, const std::vector<Origin>& known, const std::filesystem::path& study,
                      CaseNames names) {
    std::set<std::string> taken;
    std::error_code notMadeYet;
    for (const auto& entry : std::filesystem::directory_iterator(study, notMadeYet))
        taken.insert(lowerCase(caseIdOf(entry.path())));
    for (const Origin& other : known) taken.insert(lowerCase(other.caseId));

    const Source& source = series.source;
    const auto words = [&](const char* keyword) { return hyphenated(wordsOf(source.attribute(keyword))); };
    const std::string modality = series.modality == "PT" ? "PET" : hyphenated(wordsOf(series.modality));
    const std::vector<std::string> parts =
        names == CaseNames::Real
            ? std::vector{words("PatientName"), words("PatientID"), dateOf(source), modality,
                          hyphenated(wordsOf(series.description))}
            : std::vector{pseudonymOf(source, known, taken), modality, anonymous(series.description, source)};
    std::string name;
    for (std::size_t n = 0; n < parts.size(); ++n)
        if (!parts[n].empty() && (n == 0 || parts[n] != parts[n - 1])) name += (name.empty() ? "" : "_") + parts[n];
    // A name that ends as a mask's or a channel's does would not be listed as a case of its own.
    for (int number = 1;; ++number)
        if (std::string id = std::format("{}_s{}", name.empty() ? "scan" : name, number);
            !taken.contains(lowerCase(id)))
            return id;
}

}  // namespace limn::io::dicom
