#include "render/Viewport.h"
#include "tests/ui/Rig.h"

namespace limn::ui::no_open_gl_test {

class NoOpenGlTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        qputenv("MESA_GL_VERSION_OVERRIDE", "2.1");
        qputenv("__EGL_VENDOR_LIBRARY_FILENAMES", "none");
        if (render::Viewport::hasOpenGl()) QSKIP("Only Mesa can be told to hide its OpenGL");
    }

    void outliningWorksWithoutThe3dView() {
        Rig rig;
        rig.showPhantom();
        rig.click("axial", {12, 27, 12});
        QVERIFY(holds(rig.saved(), 1, {phantom::lump}));
        QVERIFY(rig.count("axial", near(rig.colourOf("organ"))) > 0);
        QCOMPARE(rig.count("surfaces", near(rig.colourOf("organ"))), 0);
        QVERIFY(rig.count("surfaces", near(theme::muted, 20)) > 200);  // Several lines of advice.
    }
};

}  // namespace limn::ui::no_open_gl_test

LIMN_WINDOW_SUITE(limn::ui::no_open_gl_test, NoOpenGlTest)
#include "NoOpenGlTest.moc"
