#include "engine/io/dicom/SpatialRegistration.h"

#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <cmath>
#include <format>

#include "engine/io/dicom/Source.h"
#include "engine/io/dicom/Toolkit.h"

namespace limn::io {
namespace dicom {
namespace {

bool isRegistration(DcmItem& data) {
    const std::string kind = text(data, DCM_SOPClassUID);
    return kind == UID_SpatialRegistrationStorage || kind == UID_DeformableSpatialRegistrationStorage;
}

/// The first of a sequence's matrices is applied first (PS3.3 C.20.2.1.1).
Affine productOfMatrices(DcmItem& holder, const DcmTagKey& sequence) {
    Affine product;
    for (DcmItem* item : items(holder, sequence)) {
        const std::vector<double> m = numbers(*item, DCM_FrameOfReferenceTransformationMatrix);
        if (m.size() != 16 || !(std::hypot(m[12], m[13], m[14]) + std::abs(m[15] - 1) < 1e-5))
            throw Error("is damaged: a matrix is not 16 numbers that end in 0, 0, 0, 1.");
        Affine matrix;
        std::copy_n(m.begin(), matrix.rows.size(), matrix.rows.begin());
        product = matrix * product;
    }
    if (!product.isUsable()) throw Error("is damaged: a matrix flattens space, or holds what is no number.");
    return product;
}

Grid deformationGridOf(DcmItem& item, unsigned long values) {
    const auto size = numbers(item, DCM_GridDimensions), mm = numbers(item, DCM_GridResolution);
    const auto at = numbers(item, DCM_ImagePositionPatient), cosines = numbers(item, DCM_ImageOrientationPatient);
    if (size.size() != 3 || mm.size() != 3 || at.size() != 3 || cosines.size() != 6)
        throw Error("is damaged: its deformation grid lacks a size, a spacing, a position or an orientation.");
    if (!(std::ranges::min(size) >= 1) || 3 * size[0] * size[1] * size[2] != static_cast<double>(values))
        throw Error("is damaged: its deformation grid does not have one vector for each node.");
    Grid grid{{static_cast<int>(size[0]), static_cast<int>(size[1]), static_cast<int>(size[2])}, {mm[0], mm[1], mm[2]}};
    const Vector across{cosines[0], cosines[1], cosines[2]}, down{cosines[3], cosines[4], cosines[5]};
    place(grid, {at[0], at[1], at[2]}, across, down, across.cross(down));
    const Affine placing = Affine::placing(grid);
    if (!placing.isUsable()) throw Error("is damaged: its deformation grid has no volume.");
    return placing.moved({grid.size});  // Some writers give slices that run backwards a negative spacing.
}

/// source = post(pre(point) + vector at point), by PS3.3 C.20.3.1.1.
Registration deformationOf(DcmItem& item) {
    const Affine post = productOfMatrices(item, DCM_PostDeformationMatrixRegistrationSequence);
    Registration registration{post * productOfMatrices(item, DCM_PreDeformationMatrixRegistrationSequence)};
    DcmItem* gridItem = firstItem(item, {DCM_DeformableRegistrationGridSequence});
    if (gridItem == nullptr) return registration;

    const Float32* vectors = nullptr;
    unsigned long values = 0;
    if (gridItem->findAndGetFloat32Array(DCM_VectorGridData, vectors, &values).bad() || vectors == nullptr) values = 0;
    DisplacementField field{deformationGridOf(*gridItem, values), std::vector<float>(values)};
    const std::size_t nodes = values / 3;
    for (std::size_t n = 0; n < nodes; ++n, vectors += 3) {
        if (std::isnan(vectors[0]) || std::isnan(vectors[1]) || std::isnan(vectors[2])) continue;
        const Affine::Vector by = post.linear({vectors[0], vectors[1], vectors[2]});
        if (!(std::hypot(by[0], by[1], by[2]) < DisplacementField::farthestMm))
            throw Error("is damaged: it displaces a point by many metres.");
        for (int axis = 0; axis < 3; ++axis) field.mm[axis * nodes + n] = static_cast<float>(by[axis]);
    }
    registration.field = field.thinned();
    return registration;
}

bool movesNothing(const Registration& registration) {
    const auto isClose = [](double a, double b) { return std::abs(a - b) < 1e-6; };
    return !registration.field && std::ranges::equal(registration.affine.rows, Affine().rows, isClose);
}

}  // namespace
}  // namespace dicom

SpatialRegistration::SpatialRegistration(std::filesystem::path file) : file_(std::move(file)) {
    using namespace dicom;
    if (!looksLikeDicom(file_)) throw Error(file_, "is no DICOM file.");
    File loaded(file_);
    DcmDataset& data = loaded.data();
    namingFile(file_, [&] {
        if (!isRegistration(data)) throw Error("is DICOM, but no spatial registration.");
        registeredFrame_ = text(data, DCM_FrameOfReferenceUID);
        // The two kinds run opposite ways: a matrix leads to the registered frame, and a deformation from it.
        for (DcmItem* item : items(data, DCM_RegistrationSequence)) {
            DcmItem* matrices = firstItem(*item, {DCM_MatrixRegistrationSequence});
            if (matrices == nullptr || firstItem(*matrices, {DCM_MatrixSequence}) == nullptr)
                throw Error("is damaged: a registration in it has no matrix.");
            links_.push_back(
                {text(*item, DCM_FrameOfReferenceUID), {productOfMatrices(*matrices, DCM_MatrixSequence).inverse()}});
        }
        for (DcmItem* item : items(data, DCM_DeformableRegistrationSequence))
            links_.push_back({text(*item, DCM_SourceFrameOfReferenceUID), deformationOf(*item)});
        std::erase_if(links_, [](const Link& link) { return link.frame.empty(); });
        if (registeredFrame_.empty() || links_.empty()) throw Error("does not name the frames of reference it links.");
    });
}

std::vector<std::string> SpatialRegistration::frames() const {
    std::vector<std::string> all{registeredFrame_};
    for (const Link& link : links_)
        if (std::ranges::find(all, link.frame) == all.end()) all.push_back(link.frame);
    return all;
}

Registration SpatialRegistration::linkTo(const std::string& frame) const {
    const Registration* found = nullptr;
    for (const auto& [linked, next] : links_) {
        if (linked != frame || (frame == registeredFrame_ && dicom::movesNothing(next))) continue;
        if (found != nullptr && (found->field || next.field || found->affine != next.affine))
            throw Error(file_, "registers the images of one frame of reference in several ways. Export just one.");
        found = &next;
    }
    if (found == nullptr && frame != registeredFrame_)
        throw Error(file_, "does not link the frames of reference of these two scans.");
    return found != nullptr ? *found : Registration();
}

Registration SpatialRegistration::between(const std::string& fixedFrame, const std::string& movingFrame) const {
    // Two series of the registered frame may have been registered too, such as the phases of a breath.
    if (fixedFrame == registeredFrame_) return linkTo(movingFrame);
    const std::optional<Registration> toRegistered = linkTo(fixedFrame).inverse();
    if (fixedFrame == movingFrame) return {};
    const Registration onward = movingFrame == registeredFrame_ ? Registration() : linkTo(movingFrame);
    if (!toRegistered)
        throw Error(file_, "holds a deformation that leads the other way. Swap the fixed and the moving scan.");
    return onward.after(toRegistered->affine);
}

Registration SpatialRegistration::between(const ImageAndPath& fixed, const ImageAndPath& moving) const {
    const auto frameOf = [](const ImageAndPath& scan) {
        const std::optional<dicom::Source> source = dicom::sourceOf(scan);
        std::string frame = source ? source->attribute("FrameOfReferenceUID") : "";
        if (frame.empty())
            throw Error(scan.path, "names no DICOM frame of reference, so a DICOM registration cannot be tied to it.");
        return frame;
    };
    const std::string fixedFrame = frameOf(fixed);
    return between(fixedFrame, frameOf(moving));
}

}  // namespace limn::io
