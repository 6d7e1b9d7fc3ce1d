#include "engine/learn/families/limn/scenes/anatomy/View.h"

#include <algorithm>

#include "engine/learn/families/limn/scenes/anatomy/Weighted.h"

namespace limn::learn {
namespace {

// Takes the patient's millimetres to the phantom's.
Axes drawPose(float scale, bool mild, Random& random) {
    const Axes turn = random.rotation(random.chance(mild ? 0.05F : 0.2F) ? std::numbers::pi_v<float> : 0.27F);
    const auto stretched = [&](Vec3 axis) { return axis * (std::exp(random.within(mild ? 0.08F : 0.15F)) / scale); };
    const float flip = random.sign();
    return {stretched(turn.x * flip), stretched(turn.y), stretched(turn.z)};
}

void drawSpacing(View& view, const Phantom& phantom, Modality modality, float focusMm, Random& random) {
    const Vec3 own = phantom.spacingMm;
    Slicing& slicing = view.slicing;
    if (phantom.sparse() && random.chance(0.75F)) {
        view.pixelMm = bounded(own.x * random.logUniform(0.7F, own.x < 2 ? 2 : 1.1F), 0.5F, 5);
        slicing.spacingMm = {view.pixelMm, view.pixelMm, bounded(own.z * random.logUniform(0.75F, 1.2F), 0.5F, 10)};
        return;
    }
    const float draw = random.uniform();
    if (modality == Modality::Pet)
        view.pixelMm = random.uniform(2, 4.5F);
    else if (draw < 0.3F)
        view.pixelMm = random.uniform(0.55F, 1.05F);
    else if (draw < 0.85F)
        view.pixelMm = bounded(focusMm * random.logUniform(1.2F, 2.5F) / 120, random.uniform(0.7F, 1.5F), 4);
    else
        view.pixelMm = random.uniform(1.5F, 4);
    // A small structure is not outlined on a scan that barely shows it, nor a few faint ones on a blown-up scan.
    if (modality != Modality::Pet)
        view.pixelMm =
            lesser(view.pixelMm, greater(1, lesser(focusMm / 16, own.x * static_cast<float>(phantom.size.x) / 80)));
    if (phantom.sparse()) view.pixelMm = greater(view.pixelMm, own.x / 2.5F);

    const float thickest = bounded(focusMm / 6, 1.5F, modality == Modality::Mr ? 10 : 6);
    const bool thick = modality != Modality::Pet && random.chance(0.5F);
    const float thickness =
        greater(view.pixelMm * random.uniform(0.9F, 1.2F), thick ? random.logUniform(1.2F, thickest) : 0);
    slicing.axis = random.chance(modality == Modality::Mr ? 0.65F : 0.95F) ? 2 : random.integer(0, 1);
    slicing.spacingMm = {view.pixelMm, view.pixelMm, view.pixelMm};
    slicing.spacingMm[slicing.axis] = thickness;
    slicing.planes = thickness > 1.7F * std::max({view.pixelMm, 1.2F, 0.8F * own[slicing.axis]}) ? 3 : 1;
}

// As many voxels as are wanted, in a box no larger than the patient.
Size3 drawSize(const View& view, Vec3 patientMm, float focusMm, Random& random) {
    const Slicing& slicing = view.slicing;
    const float draw = random.uniform();
    const bool crop = draw < 0.2F && focusMm < 70 * view.pixelMm, slab = draw > 0.8F;
    const float wanted =
        crop ? random.logUniform(60e3F, 250e3F) : random.uniform(1.4e6F, 2.1e6F) / (slicing.planes > 1 ? 1.8F : 1);
    const Vec3 proportions = random.inCube(0.2F) + Vec3{1, 1, 1};
    const int slabSlices = std::max(random.integer(20, 40), static_cast<int>(36 / slicing.spacingMm[slicing.axis]));
    Size3 size;
    float sideMm = 10;
    while (sideMm < 700 && static_cast<float>(size.voxels()) < 0.93F * wanted) {
        for (int axis = 0; axis < 3; ++axis) {
            const float voxels = lesser(sideMm * proportions[axis], patientMm[axis]) / slicing.spacingMm[axis];
            size[axis] = std::max(static_cast<int>(voxels), 20);
            if (slab && axis == slicing.axis) size[axis] = std::min(size[axis], slabSlices);
        }
        sideMm *= 1.025F;
    }
    size[slicing.axis] *= slicing.planes;
    return size;
}

}  // namespace

View drawView(const Phantom& phantom, Modality modality, Random& random) {
    const Phantom::Part& focus = pickWeighted(phantom.parts, &Phantom::Part::weight, random);
    const bool mild = phantom.sparse();
    View view{.focus = static_cast<std::uint8_t>(&focus - phantom.parts.data())};
    view.scale = random.chance(mild ? 0.9F : 0.75F) ? random.logUniform(0.8F, 1.25F) : random.uniform(0.5F, 1.6F);
    const Axes pose = drawPose(view.scale, mild, random);

    const Box box = focus.box;
    const Vec3 focusMm = vec(box.extent(0), box.extent(1), box.extent(2)) * phantom.spacingMm;
    const float lengthMm = view.scale * std::max({focusMm.x, focusMm.y, focusMm.z});
    drawSpacing(view, phantom, modality, lengthMm, random);
    const Vec3 extent = vec(phantom.size.x, phantom.size.y, phantom.size.z) * phantom.spacingMm, mm = view.voxelMm();
    const auto across = [&](Vec3 axis) { return (axis * extent).length() / axis.dot(axis); };
    view.size = drawSize(view, {across(pose.x), across(pose.y), across(pose.z)}, lengthMm, random);
    view.stepsMm = {pose.x * mm.x, pose.y * mm.y, pose.z * mm.z};

    // Somewhere between the focus's middle and any of its voxels, and then moved to keep within the phantom.
    const Vec3 middle = vec(box.begin.i, box.begin.j, box.begin.k) * phantom.spacingMm + focusMm * 0.5F;
    const Vec3 point = focus.points.empty() ? middle : random.pick(focus.points) * phantom.spacingMm;
    const Vec3 half = view.size.centre(), aside = view.stepsMm * (random.inCube(0.3F) * half);
    const Vec3 centre = point + (middle - point) * random.uniform() + aside;
    for (int axis = 0; axis < 3; ++axis) {
        const Vec3 steps{view.stepsMm.x[axis], view.stepsMm.y[axis], view.stepsMm.z[axis]};
        const float reach = lesser((steps * half).length(), extent[axis] / 2);
        view.centreMm[axis] = bounded(centre[axis], reach, extent[axis] - reach);
    }

    float wavelength = bounded(extent.length() / 2, 120, 320);
    for (Warp& warp : view.warps) {
        warp = random.warp(wavelength * random.uniform(0.01F, mild ? 0.03F : 0.05F), wavelength);
        wavelength /= 2.4F;
    }
    view.centreMm = view.centreMm * 2 - view.place(half);
    return view;
}

}  // namespace limn::learn
