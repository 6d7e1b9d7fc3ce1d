#include "render/surface/SurfaceScene.h"

#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkFixedPointVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkLight.h>
#include <vtkMatrix4x4.h>
#include <vtkNew.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace limn::render {
namespace {

constexpr double mostShades = 4095;

double shadeOf(double value, const Image& image) {
    return image.max > image.min ? mostShades * (value - image.min) / (double{image.max} - image.min) : 0;
}

// The ray caster interpolates, so it needs two cells along every axis.
void coarsen(const Image& image, int channel, const Steps& steps, vtkImageData& cells) {
    const Grid& grid = image.grid;
    const auto count = [&](int axis) { return std::max(2, (grid.size[axis] - 1) / steps[axis] + 1); };
    const auto voxel = [&](int axis, int cell) { return std::min(cell * steps[axis], grid.size[axis] - 1); };
    cells.SetDimensions(count(0), count(1), count(2));
    cells.SetSpacing(grid.spacingMm[0] * steps[0], grid.spacingMm[1] * steps[1], grid.spacingMm[2] * steps[2]);
    cells.AllocateScalars(VTK_UNSIGNED_SHORT, 1);
    auto* out = static_cast<std::uint16_t*>(cells.GetScalarPointer());
    for (int k = 0; k < count(2); ++k) {
        for (int j = 0; j < count(1); ++j) {
            const float* row = &image.channel(channel)[grid.offsetOf({0, voxel(1, j), voxel(2, k)})];
            for (int i = 0, width = count(0); i < width; ++i)
                *out++ = static_cast<std::uint16_t>(shadeOf(row[voxel(0, i)], image));
        }
    }
}

void placeInPatient(const Grid& grid, vtkVolume& volume) {
    const std::array origin{grid.origin.x, grid.origin.y, grid.origin.z};
    vtkNew<vtkMatrix4x4> place;
    for (int row = 0; row < 3; ++row) {
        for (int axis = 0; axis < 3; ++axis) place->SetElement(row, axis, grid.direction[row * 3 + axis]);
        place->SetElement(row, 3, origin[row]);
    }
    volume.SetUserMatrix(place);
}

void aim(vtkCamera& camera, const OrbitCamera& orbit) {
    const ViewPoint middle{orbit.viewSize().x / 2, orbit.viewSize().y / 2};
    const WorldPoint focus = orbit.focus(), eye = orbit.toPatient(middle, 5000);
    camera.ParallelProjectionOn();
    camera.SetFocalPoint(focus.x, focus.y, focus.z);
    camera.SetPosition(eye.x, eye.y, eye.z);
    camera.SetViewUp(orbit.up().data());
    camera.SetParallelScale(middle.y / orbit.pixelsPerMm());
}

}  // namespace

/// A scan as a translucent volume. It is ray-cast on the CPU from a coarser copy, so any machine can show it.
class Volume {
public:
    explicit Volume(const VolumeLook& look) : shown_(look.shown), channel_(look.channel) {
        const Image& image = look.shown->image();
        vtkNew<vtkImageData> cells;
        coarsen(image, look.channel, stepsFor(image.grid.bounds(), image.grid, 8'000'000), *cells);
        cellMm_ = std::cbrt(cells->GetSpacing()[0] * cells->GetSpacing()[1] * cells->GetSpacing()[2]);
        mapper_->SetInputData(cells);
        mapper_->AutoAdjustSampleDistancesOff();
        volume_->SetMapper(mapper_);
        placeInPatient(image.grid, *volume_);

        vtkVolumeProperty& material = *volume_->GetProperty();
        material.SetInterpolationTypeToLinear();
        material.SetScalarOpacityUnitDistance(cellMm_);
        material.ShadeOn();
        material.SetAmbient(0.45);
        material.SetDiffuse(0.8);
        material.SetSpecular(0.15);
    }

    [[nodiscard]] bool isOf(const VolumeLook& look) const {
        return shown_.lock() == look.shown && channel_ == look.channel;
    }
    [[nodiscard]] vtkVolume& prop() const { return *volume_; }

    void show(const VolumeLook& look, bool moving) {
        mapper_->SetImageSampleDistance(moving ? 2.5F : 1.0F);
        mapper_->SetSampleDistance(static_cast<float>(cellMm_ * (moving ? 1.2 : 0.6)));
        if (std::exchange(ramp_, look.ramp) == look.ramp) return;
        const Image& image = look.shown->image();
        const double clear = shadeOf(look.ramp.black(), image),
                     dense = std::max(clear + 1, shadeOf(look.ramp.white(), image));
        vtkNew<vtkPiecewiseFunction> opacity;
        opacity->AddSegment(clear, 0, dense, 0.7);
        vtkNew<vtkColorTransferFunction> colour;
        colour->AddRGBSegment(clear, 0.85, 0.68, 0.56, (clear + dense) / 2, 0.96, 0.92, 0.84);
        volume_->GetProperty()->SetScalarOpacity(opacity);
        volume_->GetProperty()->SetColor(colour);
    }

private:
    std::weak_ptr<const ShownCase> shown_;
    int channel_;
    Contrast ramp_{.width = 0};
    double cellMm_ = 1;
    vtkNew<vtkFixedPointVolumeRayCastMapper> mapper_;
    vtkNew<vtkVolume> volume_;
};

struct Surface {
    Surface() {
        mapper->ScalarVisibilityOff();
        actor->SetMapper(mapper);
        vtkProperty& material = *actor->GetProperty();
        material.SetAmbient(0.2);
        material.SetDiffuse(0.78);
        material.SetSpecular(0.22);
        material.SetSpecularPower(28);
    }

    void show(const Mesh& mesh, const Palette::Entry& entry) const {
        const std::array rgb{entry.rgb[0] / 255.0, entry.rgb[1] / 255.0, entry.rgb[2] / 255.0};
        mapper->SetInputData(mesh.get());
        actor->SetVisibility(entry.opacity > 0);
        actor->GetProperty()->SetOpacity(entry.opacity);
        actor->GetProperty()->SetAmbientColor(rgb.data());
        actor->GetProperty()->SetDiffuseColor(rgb.data());
    }

    vtkNew<vtkPolyDataMapper> mapper;
    vtkNew<vtkActor> actor;
};

Contrast volumeRampFor(const Image& image, Contrast window) {
    return kindOf(image) == ScanKind::Ct ? Contrast::between(140, 500)
                                         : Contrast::between(window.level, window.white());
}

struct SurfaceScene::Parts {
    vtkNew<vtkRenderer> renderer;
    std::map<LabelValue, Surface> surfaces;
    std::optional<Volume> volume;
};

SurfaceScene::SurfaceScene(vtkRenderWindow& window) : parts_(std::make_unique<Parts>()) {
    vtkNew<vtkLight> light;
    light->SetLightTypeToCameraLight();
    light->SetPosition(-0.35, 0.5, 1);
    parts_->renderer->AddLight(light);
    window.AddRenderer(parts_->renderer);
}

SurfaceScene::~SurfaceScene() = default;

void SurfaceScene::show(const SceneContents& contents) {
    vtkRenderer& renderer = *parts_->renderer;
    std::erase_if(parts_->surfaces, [&](const auto& entry) {
        const bool gone = !contents.meshes.contains(entry.first);
        if (gone) renderer.RemoveActor(entry.second.actor);
        return gone;
    });
    for (const auto& [label, mesh] : contents.meshes) {
        const auto [entry, isNew] = parts_->surfaces.try_emplace(label);
        if (isNew) renderer.AddActor(entry->second.actor);
        entry->second.show(mesh, contents.palette[label]);
    }

    std::optional<Volume>& volume = parts_->volume;
    if (volume && !(contents.volume && volume->isOf(*contents.volume))) {
        renderer.RemoveVolume(&volume->prop());
        volume.reset();
    }
    if (contents.volume && !volume) renderer.AddVolume(&volume.emplace(*contents.volume).prop());
    if (volume) volume->show(*contents.volume, contents.moving);

    aim(*renderer.GetActiveCamera(), contents.camera);
    renderer.ResetCameraClippingRange();
}

}  // namespace limn::render
