#include "engine/io/dicom/Terminology.h"

#include <dcmtk/dcmdata/dcdatset.h>

#include <algorithm>
#include <format>
#include <ranges>

namespace limn::io::dicom {
namespace {

constexpr std::string_view noCode = "^^", tissueCode = "SCT^85756007^Tissue";

std::string codeAt(File& file, DcmItem& segment, std::initializer_list<DcmTagKey> sequences) {
    DcmItem* code = firstItem(segment, sequences);
    if (code == nullptr) return std::string(noCode);
    const auto part = [&](const DcmTagKey& tag) {
        std::string words = file.words(*code, tag);
        std::ranges::replace_if(words, [](char letter) { return letter == '^' || letter == '~'; }, ' ');
        return words;
    };
    return std::format("{}^{}{}{}^{}", part(DCM_CodingSchemeDesignator), part(DCM_CodeValue), part(DCM_LongCodeValue),
                       part(DCM_URNCodeValue), part(DCM_CodeMeaning));
}

std::vector<std::string> partsOf(const std::string& text, char separator, std::size_t count) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
    parts.resize(count);
    return parts;
}

/// Null, and nothing changed, if there is no code or no item for it.
DcmItem* putCode(DcmItem* item, const DcmTagKey& sequence, const std::string& code, const Export& out) {
    const std::vector<std::string> parts = partsOf(code, '^', 3);
    const std::string &scheme = parts[0], &value = parts[1], &meaning = parts[2];
    if (item == nullptr || value.empty() || meaning.empty()) return nullptr;
    constexpr std::size_t longestShort = 16;
    const bool isUrn = value.starts_with("urn:") || value.find("://") != std::string::npos;
    item->findAndDeleteElement(sequence);
    DcmItem& added = out.addItem(
        *item, sequence,
        {{isUrn ? DCM_URNCodeValue : (value.size() > longestShort ? DCM_LongCodeValue : DCM_CodeValue), value},
         {DCM_CodeMeaning, meaning}});
    if (!scheme.empty()) out.put(added, {{DCM_CodingSchemeDesignator, scheme}});
    return &added;
}

}  // namespace

std::string terminologyOf(File& file, DcmItem& segment, const DcmTagKey& typeTag) {
    const auto at = [&](std::initializer_list<DcmTagKey> sequences) { return codeAt(file, segment, sequences); };
    const std::string category = at({DCM_SegmentedPropertyCategoryCodeSequence}), type = at({typeTag}),
                      region = at({DCM_AnatomicRegionSequence}),
                      side = at({typeTag, DCM_SegmentedPropertyTypeModifierCodeSequence});
    if (type == noCode || (category == tissueCode && type == tissueCode && side == noCode && region == noCode))
        return {};
    return std::format(
        "Segmentation category and type - DICOM master list~{}~{}~{}~Anatomic codes - DICOM master list~{}~{}",
        category, type, side, region, at({DCM_AnatomicRegionSequence, DCM_AnatomicRegionModifierSequence}));
}

std::array<std::string, 3> typeCodeOf(const std::string& terminology) {
    const std::vector<std::string> parts = partsOf(partsOf(terminology, '~', 7)[2], '^', 3);
    return {parts[0], parts[1], parts[2]};
}

void putTerminology(DcmItem& segment, const std::string& terminology, const Export& out, const DcmTagKey& typeTag) {
    const std::vector<std::string> codes = partsOf(terminology, '~', 7);
    putCode(&segment, DCM_SegmentedPropertyCategoryCodeSequence, codes[1], out);
    putCode(putCode(&segment, typeTag, codes[2], out), DCM_SegmentedPropertyTypeModifierCodeSequence, codes[3], out);
    putCode(putCode(&segment, DCM_AnatomicRegionSequence, codes[5], out), DCM_AnatomicRegionModifierSequence, codes[6],
            out);
}

}  // namespace limn::io::dicom
