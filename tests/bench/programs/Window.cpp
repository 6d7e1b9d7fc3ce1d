#include "tests/bench/programs/Window.h"

#include <QApplication>
#include <QDeadlineTimer>
#include <QMouseEvent>
#include <QScreen>
#include <QTimer>
#include <clocale>

#include "app/wiring/Wiring.h"
#include "ui/theme/Theme.h"

namespace limn::ui {

int runWindowProgram(int argc, char** argv, void (*measure)(const Arguments&)) {
    app::setLibraryDefaults();
    const QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    theme::apply();
    return runProgram(argc, argv, measure);
}

Services realServices(int threads, const std::filesystem::path& model) {
    Services services = app::makeServices(learn::chooseDevice("cpu", threads), model);
    std::string& program = services.trainer.command.front();  // This one, which is no `limn`.
    program = std::filesystem::path(program).parent_path().parent_path() / "bin/limn";
    return services;
}

void showAsUsual(MainWindow& window) {
    window.resize(window.screen()->availableSize().boundedTo({1680, 1020}));
    window.show();
}

void waitUntil(const std::function<bool()>& done) {
    const QDeadlineTimer deadline(std::chrono::minutes(2));
    QTimer waker;
    waker.start(100);
    while (!done()) {
        if (deadline.hasExpired()) throw Error("The window did not answer.");
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    // An event loop would have done this.
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

void pause(std::chrono::milliseconds length) {
    QTimer end;
    end.setSingleShot(true);
    end.start(length);
    waitUntil([&] { return !end.isActive(); });
}

void settle(const Session& session) {
    waitUntil([&] { return session.idle() && session.acceptsEdits(); });
}

void sendMouse(QWidget& widget, QEvent::Type type, QPointF at, Qt::MouseButton button) {
    QMouseEvent event(type, at, widget.mapToGlobal(at), type == QEvent::MouseMove ? Qt::NoButton : button,
                      type == QEvent::MouseButtonRelease ? Qt::NoButton : button, {});
    QApplication::sendEvent(&widget, &event);
}

void sendClick(QWidget& widget, QPointF at, Qt::MouseButton button) {
    sendMouse(widget, QEvent::MouseButtonPress, at, button);
    sendMouse(widget, QEvent::MouseButtonRelease, at, button);
}

void sendWheel(QWidget& widget, QPointF at, int notches, Qt::KeyboardModifiers modifiers) {
    QWheelEvent event(at, widget.mapToGlobal(at), {}, {0, 120 * notches}, {}, modifiers, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &event);
}

void sendKey(QWidget& widget, Qt::Key key, Qt::KeyboardModifiers modifiers, const QString& text) {
    for (const QEvent::Type type : {QEvent::KeyPress, QEvent::KeyRelease}) {
        QKeyEvent event(type, key, modifiers, text);
        QApplication::sendEvent(&widget, &event);
    }
}

}  // namespace limn::ui
