// Usage: WindowViewing STUDY LONG_STUDY REPEATS
// Works in the real window with mouse and key events, and prints a JSON object of lists of milliseconds.
#include <vtkCamera.h>
#include <vtkFloatArray.h>
#include <vtkImageData.h>
#include <vtkImageSlice.h>
#include <vtkImageSliceMapper.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTimer>
#include <iostream>

#include "render/Viewport.h"
#include "tests/bench/programs/Window.h"
#include "ui/views/SliceView.h"
#include "ui/views/SurfaceView.h"

namespace limn::ui {
namespace {

using namespace std::chrono_literals;

constexpr std::array planeNames{"sagittal", "coronal", "axial"};

double millisecondsOf(const QElapsedTimer& timer) { return static_cast<double>(timer.nsecsElapsed()) / 1e6; }

class Trial {
public:
    explicit Trial(int repeats) : repeats_(repeats) {
        showAsUsual(window_);
        session_.failed.connect([](const std::string& message) { std::cerr << message << '\n', std::_Exit(1); });
        session_.maskChanged.connect([this](const auto&...) { ++changes_; });
        session_.caseOpened.connect([this] { ++changes_; });
        pause(500ms);

        // The longest gap between two beats is the longest that the window's thread could not answer.
        heartbeat_.setTimerType(Qt::PreciseTimer);
        heartbeat_.callOnTimeout([this] {
            double& longest = blocked_[phase_];
            longest = std::max(longest, millisecondsOf(sinceBeat_));
            sinceBeat_.start();
        });
        heartbeat_.start(4ms);
        sinceBeat_.start();
    }

    void open(const char* name, const std::filesystem::path& study) {
        timeChange(name, [&] { session_.send(OpenStudy{study, "case0000"}); });
        waitUntil([&] { return session_.acceptsEdits(); });
    }

    void scroll(const char* plane) {
        QWidget& view = find(window_, plane);
        for (int step = 0; step < repeats_; ++step) {
            const int notch = step < repeats_ / 2 ? 1 : -1;
            time(QString("step ") + plane, [&] { sendWheel(view, {50, 50}, notch); }, [] { return true; });
            pause(20ms);
        }
    }

    // Each dab is of another label than the last, so each changes voxels.
    void dab() {
        auto& view = find<SliceView>(window_, "axial");
        window_.bench().trigger(Action::Brush);
        window_.bench().sphereBrush.set(true);
        for (int step = 0; step < repeats_; ++step) {
            window_.bench().trigger(Action::NextLabel);
            pause(step % 4 == 0 ? 200ms : 20ms);  // The longer lets surfaces be rebuilt meanwhile.
            const QPointF at = view.rect().center() + QPoint(step % 60 * 3 - 90, 0);
            timeChange("dab", [&] { sendClick(view, at); });
            waitUntil([&] { return session_.idle(); });
            times_["dab, in the engine"] << session_.lastReply().milliseconds;
        }
    }

    void turn(const char* name) {
        auto& view = find<SurfaceView>(window_, "surfaces");
        phase_ = name;
        waitUntil([&] { return view.isCurrent(); });
        sendMouse(view, QEvent::MouseButtonPress, {20, 100});
        for (int step = 1; step <= repeats_ / 5; ++step)
            time(
                name, [&] { sendMouse(view, QEvent::MouseMove, {20.0 + 10 * step, 100}); },
                [&] { return view.isCurrent(); });
        sendMouse(view, QEvent::MouseButtonRelease, {20, 100});
    }

    void toggleVolume() { window_.bench().trigger(Action::ShowVolume); }

    void submit() {
        phase_ = "preloading";
        waitUntil([&] { return !session_.readyCase().empty() && session_.idle() && session_.acceptsEdits(); });
        timeChange("next case", [&] { sendKey(window_, Qt::Key_Return, Qt::ControlModifier); });
        settle(session_);
    }

    // The image alone, through VTK's own slice mapper, at the size of the window's view.
    void scrollBareVtk(int axis) {
        heartbeat_.stop();
        const Image& image = session_.shown()->image();
        vtkNew<vtkFloatArray> voxels;
        voxels->SetArray(const_cast<float*>(image.voxels.data()), static_cast<vtkIdType>(image.voxels.size()), 1);
        vtkNew<vtkImageData> volume;
        volume->SetDimensions(image.grid.size.data());
        volume->SetSpacing(image.grid.spacingMm.data());
        volume->GetPointData()->SetScalars(voxels);
        vtkNew<vtkImageSliceMapper> mapper;
        mapper->SetInputData(volume);
        mapper->SetOrientation(axis);
        vtkNew<vtkImageSlice> slice;
        slice->SetMapper(mapper);
        vtkNew<vtkRenderer> renderer;
        renderer->AddViewProp(slice);
        vtkCamera& camera = *renderer->GetActiveCamera();
        camera.ParallelProjectionOn();
        camera.SetPosition(axis == 0, axis == 1, axis == 2);
        camera.SetViewUp(0, axis == 2, axis != 2);
        render::Viewport viewport;
        viewport.window().AddRenderer(renderer);

        const QSize size = find(window_, "axial").size();
        std::vector<std::uint32_t> pixels(static_cast<std::size_t>(size.width()) * size.height());
        for (int step = -2; step < repeats_ / 2; ++step) {
            QElapsedTimer timer;
            timer.start();
            mapper->SetSliceNumber(image.grid.size[axis] / 2 + step);
            renderer->ResetCamera();
            viewport.draw(size.width(), size.height(), pixels);
            if (step >= 0) times_[QString("vtk ") + planeNames.at(axis)] << millisecondsOf(timer);
        }
        sinceBeat_.start();
        heartbeat_.start();
    }

    void print() {
        pause(1s);
        QJsonObject all;
        for (const auto& [name, times] : times_) all[name] = times;
        for (const auto& [phase, longest] : blocked_) all["blocked " + phase] = QJsonArray{longest};
        std::cout << QJsonDocument(all).toJson(QJsonDocument::Compact).toStdString() << '\n';
    }

private:
    /// From the input until the frame that shows its result has gone to the display.
    void time(const QString& name, const std::function<void()>& input, const std::function<bool()>& arrived) {
        phase_ = name;
        QElapsedTimer timer;
        timer.start();
        input();
        waitUntil(arrived);
        QApplication::sendPostedEvents();  // The frame that is due.
        QGuiApplication::sync();
        times_[name] << millisecondsOf(timer);
    }
    void timeChange(const QString& name, const std::function<void()>& input) {
        const int draws = find<SceneWidget>(window_, "axial").sceneDraws();
        time(name, input, [this, before = changes_] { return changes_ > before; });
        if (find<SceneWidget>(window_, "axial").sceneDraws() == draws)
            throw Error("The view was not drawn within the time that was taken.");
    }

    int repeats_, changes_ = 0;
    MainWindow window_{{.services = realServices(2)}};
    Session& session_ = window_.bench().session;
    QString phase_;
    std::map<QString, QJsonArray> times_;
    std::map<QString, double> blocked_;
    QElapsedTimer sinceBeat_;
    QTimer heartbeat_;
};

void measure(const Arguments& arguments) {
    if (arguments.size() != 3) throw Error("Usage: WindowViewing STUDY LONG_STUDY REPEATS");
    Trial trial(std::stoi(arguments[2]));
    trial.open("open", arguments[0]);
    for (const char* plane : planeNames) trial.scroll(plane);
    trial.dab();
    trial.turn("turn");
    trial.toggleVolume();
    trial.turn("turn volume");
    trial.toggleVolume();
    for (int again = 0; again < 3; ++again) {
        if (again > 0) trial.open("open again", arguments[0]);
        trial.submit();
    }
    for (int axis = 0; axis < 3; ++axis) trial.scrollBareVtk(axis);
    trial.open("open long study", arguments[1]);
    trial.print();
}

}  // namespace
}  // namespace limn::ui

int main(int argc, char** argv) { return limn::ui::runWindowProgram(argc, argv, limn::ui::measure); }
