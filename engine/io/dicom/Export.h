#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "engine/io/dicom/Source.h"
#include "engine/io/dicom/Toolkit.h"

// What writing SEG and writing RTSTRUCT share.
namespace limn::io::dicom {

inline constexpr const char* manufacturer = "Limn";
/// Describes an ROI whose contours are not Limn's, and so are filled as any other program's are.
inline constexpr const char* keptContours = "Imported contours, unchanged";
inline constexpr std::string_view unnamedPrefix = "label ";

/// One file on its way out. Each function throws Error, naming it.
class Export {
public:
    Export(std::filesystem::path file, const Segmentation& segmentation, const ImageAndPath& like,
           bool needsSegment = true);

    /// Those that have voxels. An empty one would say that its structure is absent, though nobody may have looked.
    [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
    [[nodiscard]] const Source& source() const { return source_; }
    /// The slice that the image has at k, if it was acquired there and has a UID.
    [[nodiscard]] const SourceImage* imageAt(double k) const;
    /// One for each file that has a UID.
    [[nodiscard]] std::vector<SourceImage> files() const;
    [[nodiscard]] std::string nameOf(const Segment& segment) const;

    void check(const OFCondition& result) const;
    void put(DcmItem& item, std::initializer_list<std::pair<DcmTagKey, std::string>> values) const;
    DcmItem& addItem(DcmItem& item, const DcmTagKey& sequence,
                     std::initializer_list<std::pair<DcmTagKey, std::string>> values = {}) const;
    DcmItem& addReference(DcmItem& item, const DcmTagKey& sequence, const SourceImage& image) const;

    /// Adds the patient, the study and a new series, and writes the file.
    void save(DcmFileFormat& format, E_TransferSyntax syntax, const char* series = "Limn segmentation") const;

private:
    std::filesystem::path file_;
    Source source_;
    std::vector<Segment> segments_;
    std::vector<std::string> notes_;
};

[[nodiscard]] std::string newUid();
/// As a decimal string of several values.
[[nodiscard]] std::string decimals(std::span<const double> values);
/// Calls `visit` for each slice that has any of the voxels, with spans whose row is their j.
void forEachSlice(const Spans& voxels, const Grid& grid, const std::function<void(int k, const Spans&)>& visit);

}  // namespace limn::io::dicom
