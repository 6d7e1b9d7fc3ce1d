#pragma once

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcfilefo.h>

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "engine/io/dicom/Stack.h"
#include "engine/io/file/Failures.h"

// DCMTK's data sets, in the standard library's terms.
namespace limn::io::dicom {

/// Loads the codecs and the dictionary, and silences DCMTK's log, which would quote patients' names.
/// Throws Error if its data files are missing.
void startToolkit();

/// Judges by the first bytes.
[[nodiscard]] bool looksLikeDicom(const std::filesystem::path& path);

/// Long values, such as the pixels, stay on disk until they are asked for.
class File {
public:
    /// Throws Error if the file is damaged, or ends before its last value does.
    explicit File(std::filesystem::path path, const DcmTagKey& until = DCM_UndefinedTagKey);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] DcmDataset& data() { return *format_.getDataset(); }
    /// A text that people wrote, in UTF-8 and on one line.
    [[nodiscard]] std::string words(DcmItem& item, const DcmTagKey& tag);

private:
    std::filesystem::path path_;
    DcmFileFormat format_;
};

/// Without padding. Empty if the attribute is absent.
[[nodiscard]] std::string text(DcmItem& item, const DcmTagKey& tag);
/// NaN stands for what is no number.
[[nodiscard]] std::vector<double> numbers(DcmItem& item, const DcmTagKey& tag);
[[nodiscard]] double number(DcmItem& item, const DcmTagKey& tag, double ifAbsent);
[[nodiscard]] int wholeNumber(DcmItem& item, const DcmTagKey& tag, int ifAbsent = 0);
[[nodiscard]] std::vector<DcmItem*> items(DcmItem& item, const DcmTagKey& sequence);
/// Follows the first item of each sequence. Null if one is absent.
[[nodiscard]] DcmItem* firstItem(DcmItem& item, std::initializer_list<DcmTagKey> sequences);

/// Where the attributes of one frame are: in its own functional groups, in the shared ones, or in the data set.
class Frame {
public:
    /// Throws Error if the file describes frames one by one, but another number of them.
    [[nodiscard]] static std::vector<Frame> allOf(File& file, int count);

    [[nodiscard]] DcmItem& group(const DcmTagKey& sequence) const;
    /// For a group that may have several items.
    [[nodiscard]] std::vector<DcmItem*> groups(const DcmTagKey& sequence) const;
    /// Its size, and its spacing and orientation if they are given and usable.
    [[nodiscard]] Plane plane() const;
    [[nodiscard]] std::optional<Vector> position() const;
    [[nodiscard]] bool describedAlone() const { return own_ != nullptr; }

private:
    Frame(DcmItem& data, DcmItem* shared, DcmItem* own) : data_(&data), shared_(shared), own_(own) {}
    /// The item that has `tag`, if any has.
    [[nodiscard]] DcmItem& holderOf(const DcmTagKey& sequence, const DcmTagKey& tag) const;

    DcmItem *data_, *shared_, *own_;
};

}  // namespace limn::io::dicom
