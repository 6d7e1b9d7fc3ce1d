#pragma once

#include <string>
#include <vector>

#include "engine/io/dicom/Export.h"

namespace limn::io::dicom {

struct Code {
    std::string value, scheme, meaning;
};

/// A node of a structured report. Each function adds a child, with that relationship to this one.
class ContentItem {
public:
    ContentItem(DcmItem& item, const Export& out) : item_(item), out_(out) {}

    /// For the root, whose item is the data set itself.
    void becomeContainer(const Code& name, const char* templateId) const;
    [[nodiscard]] ContentItem container(const Code& name, const char* templateId = nullptr) const;
    void text(const char* relationship, const Code& name, const std::string& words) const;
    void uid(const char* relationship, const Code& name, const std::string& value) const;
    ContentItem code(const char* relationship, const Code& name, const Code& value) const;  // NOLINT(*-nodiscard)
    ContentItem number(const Code& name, double value, const Code& units) const;            // NOLINT(*-nodiscard)
    /// Through points of an image, as column and row from its top left corner.
    void polyline(const char* relationship, const Code& name, const std::vector<float>& points,
                  const SourceImage& on) const;

private:
    [[nodiscard]] ContentItem add(const char* relationship, const char* type, const Code& name) const;
    void putCode(DcmItem& item, const DcmTagKey& sequence, const Code& coded) const;

    DcmItem& item_;
    const Export& out_;
};

}  // namespace limn::io::dicom
