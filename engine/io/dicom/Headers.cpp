#include "engine/io/dicom/Headers.h"

#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <format>
#include <fstream>

#include "engine/core/Text.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/dicom/Pixels.h"

namespace limn::io {
namespace dicom {
namespace {

namespace fs = std::filesystem;

bool isSegmentation(DcmItem& data) {
    const std::string sopClass = text(data, DCM_SOPClassUID);
    return sopClass == UID_SegmentationStorage || sopClass == UID_LabelMapSegmentationStorage ||
           sopClass == UID_RTStructureSetStorage;
}

/// Not every program that compresses an image sets the attribute.
bool isLossy(DcmDataset& data) {
    const E_TransferSyntax syntax = data.getOriginalXfer();
    const std::string stated = text(data, DCM_LossyImageCompression);
    return stated == "01" || syntax == EXS_JPEGProcess1 || syntax == EXS_JPEGProcess2_4 ||
           (stated.empty() && DcmXfer(syntax).isPixelDataLossyCompressed());
}

Instance instanceOf(File& file) {
    DcmItem& data = file.data();
    std::string name = file.words(data, DCM_PatientName), date = text(data, DCM_StudyDate);
    std::ranges::replace(name, '^', ' ');
    const std::string id = file.words(data, DCM_PatientID);
    return {.file = file.path(),
            .sopClass = text(data, DCM_SOPClassUID),
            .sopInstance = text(data, DCM_SOPInstanceUID),
            .seriesUid = text(data, DCM_SeriesInstanceUID),
            .studyUid = text(data, DCM_StudyInstanceUID),
            .patient = trimmed(trimmed(name) + (id.empty() ? "" : " (" + id + ")")),
            .modality = file.words(data, DCM_Modality),
            .description = file.words(data, DCM_SeriesDescription),
            .date = date.size() == 8 ? date.insert(6, "-").insert(4, "-") : "",
            .seriesNumber = wholeNumber(data, DCM_SeriesNumber),
            .number = wholeNumber(data, DCM_InstanceNumber),
            .concatenated = data.tagExistsWithValue(DCM_ConcatenationUID) != OFFalse,
            .lossy = isLossy(file.data())};
}

std::string whyNoVolume(DcmItem& data, const Pixels& pixels) {
    const std::string type = text(data, DCM_ImageType);
    if (type.find("LOCALIZER") != std::string::npos) return "It is a scout (localizer), not a volume.";
    if (type.find("MOSAIC") != std::string::npos)
        return "It is a mosaic, with its slices tiled in one picture. Convert it with dcm2niix.";
    if (text(data, DCM_PhotometricInterpretation) == "PALETTE COLOR") return "It is in colour.";
    return pixels.obstacle();
}

void noteMeaningOfValues(File& file, const Frame* mapped, Instance& instance) {
    DcmItem& data = file.data();
    if (text(data, DCM_PhotometricInterpretation) == "MONOCHROME1")
        instance.warnings.emplace_back(
            "It is MONOCHROME1, which is meant to be shown inverted. Its values are kept, so high ones are bright.");
    if (mapped != nullptr && !instance.pet)
        instance.warnings.push_back(std::format("Its values are those of its real-world value mapping, in {}.",
                                                realWorldUnitsOf(file, *mapped)));
}

std::string firstOf(const Frame& frame, DcmItem& data, const DcmTagKey& group, const DcmTagKey& enhanced,
                    const DcmTagKey& classic) {
    const std::string value = frame.describedAlone() ? text(frame.group(group), enhanced) : "";
    return value.empty() ? text(data, classic) : value;
}

/// Such as "M ND" for ORIGINAL\PRIMARY\M\ND.
std::string kindOf(const Frame& frame, DcmItem& data) {
    std::string type = firstOf(frame, data, DCM_MRImageFrameTypeSequence, DCM_FrameType, DCM_ImageType);
    for (int value = 0; value < 2; ++value) type.erase(0, type.find('\\') + 1);
    std::ranges::replace(type, '\\', ' ');
    return trimmed(std::format("{} {} {}", type,
                               text(frame.group(DCM_MRImageFrameTypeSequence), DCM_ComplexImageComponent),
                               text(data, DCM_Units)));
}

// Philips numbers the images of several directions in no useful order.
std::string diffusionOf(const Frame& frame) {
    DcmItem& diffusion = frame.group(DCM_MRDiffusionSequence);
    DcmItem* gradient = firstItem(diffusion, {DCM_DiffusionGradientDirectionSequence});
    std::string value = text(diffusion, DCM_DiffusionBValue);
    const std::vector<double> along =
        numbers(gradient != nullptr ? *gradient : diffusion, DCM_DiffusionGradientOrientation);
    const auto rounded = [&](int axis) { return std::round(along[axis] * 100) / 100 + 0.0; };
    if (along.size() == 3 && std::hypot(along[0], along[1], along[2]) > 0.1)
        value += std::format(" along ({}, {}, {})", rounded(0), rounded(1), rounded(2));
    return value;
}

Slice sliceOf(File& file, const Frame& frame) {
    DcmItem& data = file.data();
    DcmItem& rescale = frame.group(DCM_PixelValueTransformationSequence);
    const auto either = [&](const DcmTagKey& group, const DcmTagKey& enhanced, const DcmTagKey& classic) {
        return firstOf(frame, data, group, enhanced, classic);
    };
    Slice slice{
        .instance = {},
        .plane = frame.plane(),
        .slope = number(rescale, DCM_RescaleSlope, number(data, DCM_DoseGridScaling, 1)),
        .intercept = number(rescale, DCM_RescaleIntercept, 0),
        .traitValues = {kindOf(frame, data), text(data, DCM_EchoNumbers),
                        either(DCM_MREchoSequence, DCM_EffectiveEchoTime, DCM_EchoTime), diffusionOf(frame),
                        either(DCM_FrameContentSequence, DCM_TemporalPositionIndex, DCM_TemporalPositionIdentifier),
                        text(frame.group(DCM_CardiacSynchronizationSequence), DCM_NominalPercentageOfCardiacPhase),
                        text(frame.group(DCM_FrameContentSequence), DCM_StackID),
                        either(DCM_FrameContentSequence, DCM_FrameAcquisitionNumber, DCM_AcquisitionNumber),
                        either(DCM_CardiacSynchronizationSequence, DCM_NominalCardiacTriggerDelayTime,
                               DCM_TriggerTime)},
        .time = text(data, DCM_AcquisitionDate) +
                either(DCM_FrameContentSequence, DCM_FrameAcquisitionDateTime, DCM_AcquisitionTime)};
    if (!std::isfinite(slice.slope) || !std::isfinite(slice.intercept))
        throw Error(file.path(), "is damaged: its rescale slope or intercept is no number.");
    if (slice.slope == 0) slice.slope = 1;  // Some writers mean "none" by it.
    // A CT that is rescaled to Hounsfield units stays in them: windows and models count on it.
    const std::string rescaleType = text(rescale, DCM_RescaleType);
    const bool hounsfield =
        text(data, DCM_Modality) == "CT" && (rescaleType == "HU" || (rescaleType.empty() && slice.intercept != 0));
    slice.mapped = !hounsfield && mapsOtherwise(frame, slice.slope, slice.intercept);
    DcmItem& window = frame.group(DCM_FrameVOILUTSequence);
    const auto width = static_cast<float>(number(window, DCM_WindowWidth, 0));
    const auto level = static_cast<float>(number(window, DCM_WindowCenter, NAN));
    if (!slice.mapped && width > 0 && std::isfinite(width + level)) slice.window = std::array{width, level};
    return slice;
}

/// For a file whose frames have no positions of their own, as in SPECT, a dose, or after anonymising.
void stackFrames(File& file, const Frame& frame, Instance& instance, std::vector<Slice>& slices) {
    const Plane& plane = slices.front().plane;
    DcmItem& measures = frame.group(DCM_PixelMeasuresSequence);
    std::vector<double> offsets = numbers(file.data(), DCM_GridFrameOffsetVector);
    const bool listed =
        offsets.size() == slices.size() && std::ranges::all_of(offsets, [](double mm) { return std::abs(mm) < 1e7; });
    double step = number(measures, DCM_SpacingBetweenSlices, number(measures, DCM_SliceThickness, 0));
    if (!plane.hasSpacing || !(std::abs(step) > plane.samePositionMm() && std::abs(step) < 1e4)) {
        step = 1;
        if (!listed) instance.hasSpacing = false;
    }
    instance.hasOrientation = frame.position() && plane.hasOrientation;
    if (!instance.hasOrientation)
        instance.warnings.emplace_back(
            "It gives no position or orientation, so its frames are stacked as stored, and "
            "left and right may be swapped.");
    for (Slice& slice : slices)
        slice.position = frame.position().value_or(Vector{}) +
                         plane.normal() * (listed ? offsets[slice.frame] - offsets.front() : step * slice.frame);
}

std::vector<Slice> slicesOf(File& file, Instance& instance) {
    const Pixels pixels(file);
    instance.frames = pixels.frames();
    instance.setAside = whyNoVolume(file.data(), pixels);

    const std::vector<Frame> frames = Frame::allOf(file, pixels.frames());
    std::vector<Slice> slices;
    bool placed = frames.size() == 1 || frames.front().describedAlone(), anyPlaced = false;
    for (const Frame& frame : frames) {
        Slice& slice = slices.emplace_back(sliceOf(file, frame));
        slice.frame = static_cast<int>(slices.size()) - 1;
        const auto position = frame.position();
        slice.position = position.value_or(Vector{});
        placed = placed && position && slice.plane.hasOrientation;
        anyPlaced = anyPlaced || (position && frame.describedAlone());
    }
    const auto mapped = std::ranges::find_if(slices, &Slice::mapped);
    if (instance.modality == "PT") instance.pet = petHeaderOf(file, frames.front());
    noteMeaningOfValues(file, mapped == slices.end() ? nullptr : &frames[mapped->frame], instance);
    instance.hasSpacing = slices.front().plane.hasSpacing;
    const bool tomographic = std::ranges::count(std::array{"CT", "MR", "PT", "RTDOSE"}, instance.modality) > 0 ||
                             text(file.data(), DCM_ImageType).find("RECON TOMO") != std::string::npos;
    if (!placed && !anyPlaced && frames.size() > 1 && tomographic) {
        stackFrames(file, frames.front(), instance, slices);
    } else if (!placed && instance.setAside.empty()) {
        instance.setAside = "It is a 2D image, with no usable position or orientation in the patient.";
    }
    if (!instance.hasSpacing)
        instance.warnings.emplace_back("It gives no pixel or slice spacing, so it is not measured in millimetres.");
    if (!instance.setAside.empty()) slices.resize(1);
    return slices;
}

Header headerOf(const fs::path& path) {
    File file(path);
    const auto instance = std::make_shared<Instance>(instanceOf(file));
    std::vector<Slice> slices(1);
    if (file.data().tagExists(DCM_DirectoryRecordSequence))
        return {.fault = "is the index of a disc (DICOMDIR).", .isIndex = true};
    if (isSegmentation(file.data())) {
        instance->setAside = "It is a segmentation, not an image. In a study, it arrives on its image.";
    } else if (Pixels::areIn(file) || instance->sopClass.empty() ||
               dcmIsImageStorageSOPClassUID(instance->sopClass.c_str())) {
        slices = slicesOf(file, *instance);
    } else {
        instance->setAside = "It holds no image, but something else such as a report or a plan.";
    }
    for (Slice& slice : slices) slice.instance = instance;
    return {.slices = std::move(slices)};
}

}  // namespace

Header readHeader(const fs::path& path) {
    if (!looksLikeDicom(path)) {
        if (!std::ifstream(path)) return {.fault = "cannot be opened. Check its permissions.", .damaged = true};
        const bool named = lowerCase(path.extension()) == ".dcm" && !path.filename().string().starts_with('.');
        return {.fault = named ? "is empty, cut short or not DICOM." : "is not DICOM.", .damaged = named};
    }
    try {
        return headerOf(path);
    } catch (const Error& failure) {
        return {.fault = failure.cause(), .damaged = true};
    }
}

}  // namespace dicom

DicomKind dicomKindOf(const std::filesystem::path& file) {
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(file, unreadable) || !dicom::looksLikeDicom(file)) return DicomKind::None;
    try {
        dicom::File start(file, DCM_StudyDate);
        return dicom::isSegmentation(start.data()) ? DicomKind::Segmentation : DicomKind::Image;
    } catch (const Error&) {
        return DicomKind::Image;
    }
}

}  // namespace limn::io
