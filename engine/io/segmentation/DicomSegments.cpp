#include "engine/core/Text.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/segmentation/SegmentFormat.h"

namespace limn::io {

SegmentFormat dicomSegmentFormat() {
    using Path = std::filesystem::path;
    return {.endings = {".dcm", ".rtstruct.dcm"},
            .write =
                [](const Path& file, const OutgoingSegments& out) {
                    const auto write =
                        lowerCase(file.filename()).ends_with("rtstruct.dcm") ? writeRtStruct : writeDicomSeg;
                    out.notes = write(file, out.segmentation, {out.like, out.imageFile});
                },
            .isFormatOf = [](const Path& file) { return dicomKindOf(file) == DicomKind::Segmentation; },
            .read =
                [](const Path& file, const Image* on, const Path& imageFile) {
                    return on == nullptr ? readDicomSegmentation(file)
                                         : readDicomSegmentation(file, ImageAndPath{*on, imageFile});
                }};
}

}  // namespace limn::io
