#pragma once

#include <map>
#include <memory>
#include <optional>

#include "render/case/Contrast.h"
#include "render/case/Palette.h"
#include "render/surface/Mesh.h"
#include "render/surface/OrbitCamera.h"

class vtkRenderWindow;

namespace limn::render {

struct VolumeLook {
    std::shared_ptr<const ShownCase> shown;
    int channel = 0;
    Contrast ramp;  ///< Clear up to its black, and densest from its white.
};

/// A CT shows its bones and enhanced vessels; any other scan what is brighter than its window's level.
[[nodiscard]] Contrast volumeRampFor(const Image& image, Contrast window);

/// All that a 3D picture shows. It is a value, so another thread can draw it.
struct SceneContents {
    OrbitCamera camera;
    std::map<LabelValue, Mesh> meshes{};
    Palette palette{};
    std::optional<VolumeLook> volume{};
    bool moving = false;  ///< The user is turning it, so speed counts for more than detail.
};

/// The labels' surfaces and the scan's volume in a render window.
class SurfaceScene {
public:
    explicit SurfaceScene(vtkRenderWindow& window);
    ~SurfaceScene();

    /// Keeps what the contents before had in common with these.
    void show(const SceneContents& contents);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace limn::render
