#include "engine/io/dicom/Pixels.h"

#include <dcmtk/dcmdata/dcdatset.h>

#include <algorithm>
#include <cmath>

namespace limn::io::dicom {
namespace {

/// For one range of stored values: a table, or else a line.
struct ValueMap {
    double first = -HUGE_VAL, last = HUGE_VAL, slope = 1, intercept = 0;
    std::span<const Float64> table{};

    [[nodiscard]] double operator()(double stored) const {
        return table.empty() ? stored * slope + intercept : table[static_cast<std::size_t>(stored - first)];
    }
};

std::string unitsCodeOf(DcmItem& mapping) {
    DcmItem* code = firstItem(mapping, {DCM_MeasurementUnitsCodeSequence});
    return code == nullptr ? "" : text(*code, DCM_CodeValue);
}

ValueMap valueMapOf(File& file, DcmItem& mapping, const Pixels& pixels) {
    const auto bound = [&](const DcmTagKey& whole, const DcmTagKey& real, double none) {
        return mapping.tagExistsWithValue(whole) ? pixels.signedLikePixels(wholeNumber(mapping, whole))
                                                 : number(mapping, real, none);
    };
    ValueMap map{
        .first = bound(DCM_RealWorldValueFirstValueMapped, DCM_DoubleFloatRealWorldValueFirstValueMapped, -HUGE_VAL),
        .last = bound(DCM_RealWorldValueLastValueMapped, DCM_DoubleFloatRealWorldValueLastValueMapped, HUGE_VAL),
        .slope = number(mapping, DCM_RealWorldValueSlope, NAN),
        .intercept = number(mapping, DCM_RealWorldValueIntercept, 0)};
    const Float64* entries = nullptr;
    unsigned long count = 0;
    if (mapping.findAndGetFloat64Array(DCM_RealWorldValueLUTData, entries, &count).good()) map.table = {entries, count};
    if (map.table.empty() ? !std::isfinite(map.slope + map.intercept)
                          : !(map.last - map.first < static_cast<double>(count)))
        throw Error(file.path(), "is damaged: its real-world value mapping is incomplete.");
    if (map.table.empty() && !(map.first < map.last)) {  // Some writers leave both at 0.
        map.first = -HUGE_VAL;
        map.last = HUGE_VAL;
    }
    return map;
}

}  // namespace

bool mapsOtherwise(const Frame& frame, double slope, double intercept) {
    const std::vector<DcmItem*> mappings = frame.groups(DCM_RealWorldValueMappingSequence);
    const auto alike = [](double a, double b) { return std::abs(a - b) <= 1e-5 * std::abs(b); };  // One is a decimal.
    return std::ranges::any_of(mappings, [&](DcmItem* mapping) {
        return unitsCodeOf(*mapping) == unitsCodeOf(*mappings.front()) &&
               (mapping->tagExistsWithValue(DCM_RealWorldValueLUTData) ||
                !alike(number(*mapping, DCM_RealWorldValueSlope, slope), slope) ||
                !alike(number(*mapping, DCM_RealWorldValueIntercept, intercept), intercept));
    });
}

std::string realWorldUnitsOf(File& file, const Frame& frame) {
    DcmItem& mapping = *frame.groups(DCM_RealWorldValueMappingSequence).front();
    DcmItem* code = firstItem(mapping, {DCM_MeasurementUnitsCodeSequence});
    const std::string units = code == nullptr ? "" : file.words(*code, DCM_CodeMeaning);
    return units.empty() ? "units that it does not name" : units;
}

void mapToRealWorld(File& file, const Frame& frame, const Pixels& pixels, std::span<float> values) {
    const std::vector<DcmItem*> mappings = frame.groups(DCM_RealWorldValueMappingSequence);
    std::vector<ValueMap> maps;
    for (DcmItem* mapping : mappings)
        if (unitsCodeOf(*mapping) == unitsCodeOf(*mappings.front())) maps.push_back(valueMapOf(file, *mapping, pixels));
    for (float& value : values) {
        if (!std::isfinite(value)) continue;
        const auto map =
            std::ranges::find_if(maps, [&](const ValueMap& one) { return value >= one.first && value <= one.last; });
        value = map == maps.end() ? NAN : static_cast<float>((*map)(value));
    }
}

}  // namespace limn::io::dicom
