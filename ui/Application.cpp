#include "ui/Application.h"

#include <QApplication>
#include <QScreen>
#include <QStandardPaths>
#include <array>
#include <clocale>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "engine/core/Error.h"
#include "render/Viewport.h"
#include "ui/MainWindow.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

constexpr const char* withoutWindow = "Run it on a desktop, or see 'limn --help' for the commands that need none.";

// Qt aborts if it cannot reach the display, and offers no way to ask first.
void exitIfFatal(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
    static QString firstWarning;
    if (type == QtWarningMsg && firstWarning.isEmpty()) firstWarning = message.simplified();
    if (type != QtFatalMsg) return;
    std::cerr << "limn: the window cannot open (" << (firstWarning.isEmpty() ? message : firstWarning).toStdString()
              << "). " << withoutWindow << '\n';
    std::_Exit(1);
}

}  // namespace

int runWindow(WindowOptions options) {
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        throw Error(std::string("there is no display to open the window on. ") + withoutWindow);

    std::string name = "limn";
    std::array<char*, 2> arguments{name.data(), nullptr};
    int count = 1;
    const QtMessageHandler usual = qInstallMessageHandler(exitIfFatal);
    const QApplication application(count, arguments.data());
    qInstallMessageHandler(usual);
    if (!render::Viewport::hasOpenGl()) std::cerr << "limn: " << render::Viewport::withoutOpenGl << '\n';
    std::setlocale(LC_NUMERIC, "C");  // Qt adopts the user's, under which C libraries would misread "0.8" in a header.
    QApplication::setDesktopFileName("limn");
    theme::apply();

    if (options.preferencesFolder.empty())
        options.preferencesFolder =
            QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation).toStdString() + "/limn";
    MainWindow window(std::move(options));
    const QSize screen = window.screen()->availableSize();
    window.resize(screen.boundedTo({1680, 1020}));
    if (window.size() == screen) window.setWindowState(Qt::WindowMaximized);
    window.show();
    return QApplication::exec();
}

}  // namespace limn::ui
