#pragma once

#include <QApplication>
#include <QFile>
#include <QImage>
#include <QLabel>
#include <QTemporaryDir>
#include <QTest>
#include <functional>
#include <mutex>

#include "engine/core/learning/TrainerProtocol.h"
#include "tests/render/Phantom.h"
#include "ui/MainWindow.h"
#include "ui/drawing/SceneWidget.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {

/// The real window, engine and files, with a stand-in for the networks: a prompt gets what has its anchor's intensity.
/// Its second answer is the part of that with the anchor's k.
/// Places are the phantom's, and are turned into pixels without the views' help.
class Rig {
public:
    using Path = std::filesystem::path;
    using Colours = std::function<bool(QRgb)>;

    Rig();
    ~Rig();

    /// Writes the phantom into the rig's folder.
    Path addCase(const std::string& name, const phantom::Storage& storage = {}) const;
    [[nodiscard]] Path folder() const { return temporary_.path().toStdString(); }
    /// A place for files that is no part of the study.
    [[nodiscard]] Path outside(const char* name) const { return output_.filePath(name).toStdString(); }
    /// Shows the window, and waits for the engine.
    void show(const Path& open);
    /// Shows one phantom, with the label "organ".
    void showPhantom(const phantom::Storage& storage = {});
    /// Shows a study of the cases "a", "b" and "c", with the label "organ".
    void showStudy();
    /// The stand-in trainer that is running, or else the next one, passes these on.
    void trainerSays(const std::vector<TrainerNews>& news);
    /// Waits until the engine is idle and the window takes edits.
    void settle();

    [[nodiscard]] Workbench& bench() const { return window->bench(); }
    /// Of several with that name, one that is visible.
    template <class Widget = QWidget>
    [[nodiscard]] Widget& find(const QString& name) const {
        auto* found = dynamic_cast<Widget*>(findWidget(name));
        if (found == nullptr) qFatal("There is no widget named %s", qPrintable(name));
        return *found;
    }
    [[nodiscard]] QString text(const char* label) const { return find<QLabel>(label).text(); }
    [[nodiscard]] QString banners() const;

    /// Where a view that is fitted shows a place.
    [[nodiscard]] QPoint pixelOf(const QString& view, VoxelIndex place) const;
    void click(const char* view, VoxelIndex place, Qt::MouseButton button = Qt::LeftButton,
               Qt::KeyboardModifiers keys = {}) const;
    void drag(const char* view, const std::vector<VoxelIndex>& places, Qt::MouseButton button = Qt::LeftButton) const;
    void dragPixels(const char* view, const std::vector<QPoint>& pixels, Qt::MouseButton button,
                    bool release = true) const;
    void hover(const char* view, VoxelIndex place, Qt::KeyboardModifiers keys = {}) const;
    void wheel(const char* view, QPoint at, int eighths, Qt::KeyboardModifiers keys = {}) const;
    void key(Qt::Key pressed, Qt::KeyboardModifiers keys = {}) const;
    void press(const char* button) const;
    void clickRow(const char* list, int row, int button = -1) const;
    /// Types into a field or a number, and leaves it without Enter.
    void type(const char* field, const QString& text) const;
    /// From a list of choices, or from a button's menu.
    void choose(const char* control, const QString& choice) const;
    void addLabel(const QString& name);
    /// Answers the file dialog that is open.
    void chooseFile(const Path& file) const;

    /// What the screen shows of a widget.
    [[nodiscard]] QImage pixels(const QString& widget) const;
    [[nodiscard]] QRgb colourAt(const char* view, VoxelIndex place) const;
    [[nodiscard]] int count(const char* widget, const Colours& accept) const;
    /// Around the solid patches of such colours; text is too thin to count.
    [[nodiscard]] QRect patchOf(const char* widget, const Colours& accept) const;
    [[nodiscard]] QColor colourOf(const std::string& label) const;

    /// As the views have it, once the engine is idle.
    [[nodiscard]] const LabelMap& mask();
    /// Waits until the 3D view shows the labels as they are.
    void awaitSurfaces();
    /// Saves through the window's dialog, and reads the file back.
    [[nodiscard]] LabelMap saved();

    WindowOptions options;
    std::unique_ptr<MainWindow> window;
    std::vector<UnsurePlace> unsurePlaces;  ///< If there are any, the versions that are loaded give them as evidence.
    std::mutex model;                       ///< The stand-in answers only while this is free.

private:
    [[nodiscard]] QWidget* findWidget(const QString& name) const;

    QTemporaryDir temporary_, output_;
    QFile trainerNews_{output_.filePath("news")};  ///< A pipe.
    int saves_ = 0;
};

[[nodiscard]] Rig::Colours near(QColor colour, int tolerance = 3);
/// The grey of an intensity in the soft tissue window, and that grey under a label's fill.
[[nodiscard]] QColor greyOf(double hounsfield);
[[nodiscard]] QColor filled(QColor grey, QColor label);

/// Whether a label's voxels are exactly those whose places are accepted.
[[nodiscard]] bool holds(const LabelMap& mask, LabelValue label, const std::function<bool(VoxelIndex)>& accept);
[[nodiscard]] bool holds(const LabelMap& mask, LabelValue label, const std::vector<Box>& places);

}  // namespace limn::ui

/// As LIMN_SUITE, with the application set up as the program does it.
#define LIMN_WINDOW_SUITE(space, Suite)                                            \
    int Suite(int argc, char** argv) { /* NOLINT(readability-identifier-naming) */ \
        const QApplication application(argc, argv);                                \
        QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);                   \
        limn::ui::theme::apply();                                                  \
        QTest::setThrowOnFail(true);                                               \
        space::Suite suite;                                                        \
        return QTest::qExec(&suite, argc, argv);                                   \
    }
