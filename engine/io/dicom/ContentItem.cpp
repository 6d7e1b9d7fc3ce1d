#include "engine/io/dicom/ContentItem.h"

#include <dcmtk/dcmdata/dcitem.h>

namespace limn::io::dicom {

void ContentItem::putCode(DcmItem& item, const DcmTagKey& sequence, const Code& coded) const {
    constexpr std::size_t longestShort = 16;
    out_.addItem(item, sequence,
                 {{coded.value.size() > longestShort ? DCM_LongCodeValue : DCM_CodeValue, coded.value},
                  {DCM_CodingSchemeDesignator, coded.scheme},
                  {DCM_CodeMeaning, coded.meaning}});
}

ContentItem ContentItem::add(const char* relationship, const char* type, const Code& name) const {
    DcmItem& child =
        out_.addItem(item_, DCM_ContentSequence, {{DCM_RelationshipType, relationship}, {DCM_ValueType, type}});
    if (!name.value.empty()) putCode(child, DCM_ConceptNameCodeSequence, name);
    return {child, out_};
}

void ContentItem::becomeContainer(const Code& name, const char* templateId) const {
    out_.put(item_, {{DCM_ValueType, "CONTAINER"}, {DCM_ContinuityOfContent, "SEPARATE"}});
    putCode(item_, DCM_ConceptNameCodeSequence, name);
    if (templateId != nullptr)
        out_.addItem(item_, DCM_ContentTemplateSequence,
                     {{DCM_MappingResource, "DCMR"}, {DCM_TemplateIdentifier, templateId}});
}

ContentItem ContentItem::container(const Code& name, const char* templateId) const {
    const ContentItem child = add("CONTAINS", "CONTAINER", {});
    child.becomeContainer(name, templateId);
    return child;
}

void ContentItem::text(const char* relationship, const Code& name, const std::string& words) const {
    out_.put(add(relationship, "TEXT", name).item_, {{DCM_TextValue, words}});
}

void ContentItem::uid(const char* relationship, const Code& name, const std::string& value) const {
    out_.put(add(relationship, "UIDREF", name).item_, {{DCM_UID, value}});
}

ContentItem ContentItem::code(const char* relationship, const Code& name, const Code& value) const {
    const ContentItem child = add(relationship, "CODE", name);
    putCode(child.item_, DCM_ConceptCodeSequence, value);
    return child;
}

ContentItem ContentItem::number(const Code& name, double value, const Code& units) const {
    const ContentItem child = add("CONTAINS", "NUM", name);
    putCode(out_.addItem(child.item_, DCM_MeasuredValueSequence, {{DCM_NumericValue, decimals(std::array{value})}}),
            DCM_MeasurementUnitsCodeSequence, units);
    return child;
}

void ContentItem::polyline(const char* relationship, const Code& name, const std::vector<float>& points,
                           const SourceImage& on) const {
    const ContentItem child = add(relationship, "SCOORD", name);
    out_.put(child.item_, {{DCM_GraphicType, "POLYLINE"}});
    out_.check(child.item_.putAndInsertFloat32Array(DCM_GraphicData, points.data(), points.size()));
    out_.addReference(child.add("SELECTED FROM", "IMAGE", {"260753009", "SCT", "Source"}).item_,
                      DCM_ReferencedSOPSequence, on);
}

}  // namespace limn::io::dicom
