#include "engine/io/store/Documents.h"

#include "engine/core/json/Optional.h"

namespace limn {

// NOLINTBEGIN: the library's own macro.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(VoxelIndex, i, j, k)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Reformat, axes, slabMm, slab)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Ruler, ends)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KeyImage, caption, plane, through, reformat, fieldMm, channel, window,
                                                fusedWindow, showsFused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Markups, rulers, keyImages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Injection, weightKg, doseBq, halfLifeSeconds, secondsBeforeScan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SuvEntry, injection, isSuvAlready)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StoredAlignment, kind, registration)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CaseNotes, markups, suv, fusedSuv, fusedSuvOf, alignments)
// NOLINTEND

namespace io {
namespace {

// Types of their own, since a program can have only one JSON form of a Label, and the trainer's protocol has that.
struct StoredRule : Derivation {};
struct StoredDetails {
    std::string terminology, roiType, group;
    std::vector<LabelValue> within;
    std::optional<StoredRule> derivation;
};
// NOLINTBEGIN: the library's own macro.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StoredRule, sources, marginsMm, ringGapMm, inside, outside)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StoredDetails, terminology, roiType, group, within, derivation)
// NOLINTEND

}  // namespace

std::string encodeDetails(const Label& label) {
    const std::optional<StoredRule> rule =
        label.derivation ? std::optional(StoredRule{*label.derivation}) : std::nullopt;
    return dumpJson(StoredDetails{label.terminology, label.roiType, label.group, label.within, rule});
}

void decodeDetails(const std::string& text, Label& into) try {
    if (text.empty()) return;
    const StoredDetails stored = Json::parse(text);
    into = {into.name,      into.value,   into.colour,   into.locked,   stored.terminology,
            stored.roiType, stored.group, into.overlaps, stored.within, stored.derivation};
} catch (const Json::exception&) {
    return;
}

std::string encodeNotes(CaseNotes notes, const std::filesystem::path& study) {
    const std::filesystem::path within = notes.fusedFile.lexically_relative(study);
    if (!within.empty() && *within.begin() != "..") notes.fusedFile = within;
    Json json = notes;
    json["fusedFile"] = packText(notes.fusedFile);
    return dumpJson(json);
}

CaseNotes decodeNotes(const std::string& text, const std::filesystem::path& study) try {
    if (text.empty()) return {};
    const Json json = Json::parse(text);
    CaseNotes notes = json;
    if (const std::string file = unpackText(json.at("fusedFile")); !file.empty()) notes.fusedFile = study / file;
    return notes;
} catch (const Json::exception&) {
    return {};
}

}  // namespace io
}  // namespace limn
