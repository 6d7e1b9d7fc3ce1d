// Usage: WindowReslicing STUDY REPEATS
// Steps through oblique slices and slabs in the real window and in VTK's own viewer, and prints lists of milliseconds.
#include <vtkFloatArray.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPlane.h>
#include <vtkPointData.h>
#include <vtkRenderWindowInteractor.h>
#include <vtkRenderer.h>
#include <vtkResliceCursor.h>
#include <vtkResliceImageViewer.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <iostream>

#include "render/Viewport.h"
#include "tests/bench/programs/Window.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/views/SurfaceView.h"

namespace limn::ui {
namespace {

QJsonArray timesOf(int repeats, const std::function<void(int)>& step) {
    QJsonArray times;
    for (int n = -2; n < repeats; ++n) {
        QElapsedTimer timer;
        timer.start();
        step(n < repeats / 2 ? 1 : -1);
        if (n >= 0) times << static_cast<double>(timer.nsecsElapsed()) / 1e6;
    }
    return times;
}

QJsonArray stepsInLimn(MainWindow& window, const Reformat& reformat, int repeats) {
    window.bench().display.reformat.set(reformat);
    auto& view = find<SceneWidget>(window, "axial");
    return timesOf(repeats, [&](int notch) {
        const int draws = view.sceneDraws();
        sendWheel(view, {50, 50}, notch);
        QApplication::sendPostedEvents();
        QGuiApplication::sync();
        if (view.sceneDraws() == draws) throw Error("The view was not drawn within the time that was taken.");
    });
}

QJsonArray stepsInVtk(const Image& image, QSize size, const Reformat& reformat, int repeats) {
    vtkNew<vtkFloatArray> voxels;
    voxels->SetArray(const_cast<float*>(image.voxels.data()), static_cast<vtkIdType>(image.voxels.size()), 1);
    vtkNew<vtkImageData> volume;
    volume->SetDimensions(image.grid.size.data());
    volume->SetSpacing(image.grid.spacingMm.data());
    volume->GetPointData()->SetScalars(voxels);

    render::Viewport viewport;
    vtkNew<vtkRenderWindowInteractor> interactor;
    vtkNew<vtkResliceImageViewer> viewer;
    viewer->SetRenderWindow(&viewport.window());
    viewer->SetupInteractor(interactor);
    viewer->SetInputData(volume);
    viewer->SetResliceModeToOblique();
    viewer->SetThickMode(reformat.slabMm > 0 ? 1 : 0);
    viewer->SetColorWindow(400);
    viewer->SetColorLevel(40);
    vtkResliceCursor& cursor = *viewer->GetResliceCursor();
    cursor.SetThickness(reformat.slabMm, reformat.slabMm, reformat.slabMm);
    for (int axis = 0; axis < 3; ++axis) cursor.GetPlane(axis)->SetNormal(reformat.axes[axis].data());
    cursor.Modified();
    viewer->GetRenderer()->ResetCamera();

    std::vector<std::uint32_t> pixels(static_cast<std::size_t>(size.width()) * size.height());
    const QJsonArray times = timesOf(repeats, [&](int notch) {
        viewer->IncrementSlice(notch);
        viewport.draw(size.width(), size.height(), pixels);
    });
    if (std::ranges::count(pixels, pixels.front()) > std::ssize(pixels) * 9 / 10) throw Error("VTK drew no image.");
    return times;
}

void measure(const Arguments& arguments) {
    if (arguments.size() != 2) throw Error("Usage: WindowReslicing STUDY REPEATS");
    MainWindow window({.services = realServices(2)});
    showAsUsual(window);
    Session& session = window.bench().session;
    session.send(OpenStudy{arguments[0], "case0000"});
    settle(session);
    waitUntil([&] { return find<SurfaceView>(window, "surfaces").isCurrent(); });

    Reformat oblique;
    oblique.turn(0, 0.4);
    oblique.turn(1, 0.3);
    const int repeats = std::stoi(arguments[1]);
    QJsonObject all;
    for (const auto& [name, reformat] : {std::pair<QString, Reformat>{"oblique", oblique},
                                         {"slab", {.slabMm = 20}},
                                         {"oblique slab", {oblique.axes, 20}}}) {
        all[name] =
            QJsonObject{{"limn", stepsInLimn(window, reformat, repeats)},
                        {"vtk", stepsInVtk(session.shown()->image(), find(window, "axial").size(), reformat, repeats)}};
    }
    std::cout << QJsonDocument(all).toJson(QJsonDocument::Compact).toStdString() << '\n';
}

}  // namespace
}  // namespace limn::ui

int main(int argc, char** argv) { return limn::ui::runWindowProgram(argc, argv, limn::ui::measure); }
