#include "tests/ui/Rig.h"

#include <sys/stat.h>

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QScreen>

#include "engine/io/image/ImageFiles.h"
#include "engine/io/registration/Staple.h"
#include "engine/io/segmentation/LabelTable.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/study/FolderStudy.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/engine/core/Scenes.h"
#include "ui/report/PdfReport.h"
#include "ui/views/SurfaceView.h"

namespace limn::ui {
namespace {

Region alike(const Image& image, VoxelIndex voxel) {
    Region region(image.grid.bounds());
    const float wanted = image.voxels[image.grid.offsetOf(voxel)];
    std::ranges::transform(image.voxels, region.inside.begin(), [&](float value) { return value == wanted; });
    return region;
}

Region inSliceOf(VoxelIndex voxel, Region region, const Grid& grid) {
    for (std::size_t at = 0; at < region.inside.size(); ++at)
        if (grid.voxelOf(at).k != voxel.k) region.inside[at] = 0;
    return region;
}

std::unique_ptr<test::StubModel> standIn(std::mutex& gate, LabelScheme labels) {
    auto model = std::make_unique<test::StubModel>();
    model->about.labels = std::move(labels);
    model->answers = 2;
    model->proposal = [](const Image& image) {
        LabelMap mask(image.grid);
        std::ranges::transform(image.voxels, mask.voxels.begin(),
                               [](float value) { return value == phantom::organValue; });
        return mask;
    };
    model->advise = [&gate, &stub = *model](const PromptRequest& request) {
        const std::scoped_lock wait(gate);
        const Region whole = alike(*stub.lastScan, request.anchor);
        return request.choice == 0 ? whole : inSliceOf(request.anchor, whole, request.layer.grid());
    };
    return model;
}

void sendMouse(QWidget& widget, QEvent::Type type, QPoint at, Qt::MouseButton button, Qt::MouseButtons held,
               Qt::KeyboardModifiers keys = {}) {
    QMouseEvent event(type, at, widget.mapToGlobal(at), button, held, keys);
    QApplication::sendEvent(&widget, &event);
}

}  // namespace

Rig::Rig() {
    options.preferencesFolder = outside("preferences");
    Services& services = options.services;
    services.readImage = io::readImage;
    services.readLabels = [](const Path& file, const LabelScheme& labels, const Image& image) {
        return io::readCaseLabels(file, image, labels);
    };
    services.importSegmentation = [](const Path& file, const LabelScheme& labels, const Image& image, const Path&,
                                     Overlap overlap) {
        return io::importSegmentation(file, image, labels, {.overlap = overlap});
    };
    services.exportSegmentation = [](const Path& file, Segmentation segments, const LabelScheme& labels,
                                     const Image& image, const Path& imageFile, Overlap overlap) {
        return io::writeSegmentation(file, std::move(segments), image, {overlap, labels, imageFile}).notes;
    };
    services.writeReport = writePdfReport;
    options.volumeEndings = io::volumeEndings();
    services.writeLabels = io::saveLabels;
    services.readLabelTable = io::readLabelTable;
    services.writeLabelTable = io::writeLabelTable;
    services.openStudy = io::openStudy;
    services.staple = io::staple;
    services.starterModel = "starter";
    services.loadModel = [this](const Path& file) {
        auto loaded = standIn(model, file == "starter" ? LabelScheme{} : LabelScheme{{"organ", 1}});
        if (file != "starter" && !unsurePlaces.empty())
            loaded->evidence = [places = unsurePlaces](const Image& /*image*/) { return test::StubEvidence(places); };
        return loaded;
    };
    services.growFromSeeds = [](const Image& image, const auto& inside, const auto& /*outside*/) {
        return alike(image, inside.front());
    };
    services.trainer.command = {"/bin/cat", trainerNews_.fileName().toStdString()};
    QVERIFY(::mkfifo(services.trainer.command.back().c_str(), 0600) == 0);
    QVERIFY(trainerNews_.open(QIODevice::ReadWrite | QIODevice::Unbuffered));
}

Rig::~Rig() { window.reset(); }

Rig::Path Rig::addCase(const std::string& name, const phantom::Storage& storage) const {
    const Path file = folder() / (name + ".nii.gz");
    io::writeImage(file, phantom::make(storage));
    return file;
}

void Rig::show(const Path& open) {
    options.open = open;
    window.reset();
    window = std::make_unique<MainWindow>(options);
    window->setGeometry(0, 0, 1366, 720);
    window->show();
    window->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(window.get()));
    settle();
}

void Rig::showPhantom(const phantom::Storage& storage) {
    show(addCase("phantom", storage));
    addLabel("organ");
}

void Rig::showStudy() {
    for (const char* name : {"a", "b", "c"}) addCase(name);
    show(folder());
    addLabel("organ");
}

void Rig::trainerSays(const std::vector<TrainerNews>& news) {
    for (const TrainerNews& item : news) trainerNews_.write((encodeNews(item) + '\n').c_str());
}

void Rig::settle() {
    const Session& session = bench().session;
    QVERIFY(QTest::qWaitFor([&] { return session.idle() && (!session.shown() || session.acceptsEdits()); }, 60'000));
    QApplication::sendPostedEvents();  // The frame that is due.
}

QWidget* Rig::findWidget(const QString& name) const {
    const QList<QWidget*> all = window->findChildren<QWidget*>(name);
    const auto visible = std::ranges::find_if(all, &QWidget::isVisible);
    return visible != all.end() ? *visible : all.value(0);
}

QString Rig::banners() const {
    QStringList messages;
    for (const QLabel* label : window->findChildren<QLabel*>("message"))
        if (label->isVisible()) messages << label->text();
    return messages.join('\n');
}

QPoint Rig::pixelOf(const QString& view, VoxelIndex place) const {
    const bool axial = view == "axial" || view == "beside";
    const auto fromMiddle = [&](int axis) {
        return (place[axis] + 0.5 - phantom::size[axis] / 2.0) * phantom::spacingMm[axis];
    };
    const QSizeF sliceMm(view == "sagittal" ? 50 : 64, axial ? 50 : 60);
    const QPointF mm(fromMiddle(view == "sagittal" ? 1 : 0), axial ? fromMiddle(1) : -fromMiddle(2));
    const QRectF area = find(view).rect();
    const double scale = 0.98 * std::min(area.width() / sliceMm.width(), area.height() / sliceMm.height());
    return (area.center() + mm * scale - QPointF(0.5, 0.5)).toPoint();
}

// Through the window, as the system would deliver it, so that whatever covers the view gets the click instead.
void Rig::click(const char* view, VoxelIndex place, Qt::MouseButton button, Qt::KeyboardModifiers keys) const {
    QTest::mouseClick(window->windowHandle(), button, keys, find(view).mapTo(window.get(), pixelOf(view, place)));
}

void Rig::drag(const char* view, const std::vector<VoxelIndex>& places, Qt::MouseButton button) const {
    std::vector<QPoint> path(places.size());
    std::ranges::transform(places, path.begin(), [&](VoxelIndex place) { return pixelOf(view, place); });
    dragPixels(view, path, button);
}

void Rig::dragPixels(const char* view, const std::vector<QPoint>& pixels, Qt::MouseButton button, bool release) const {
    QWidget& widget = find(view);
    sendMouse(widget, QEvent::MouseButtonPress, pixels.front(), button, button);
    for (const QPoint at : pixels) sendMouse(widget, QEvent::MouseMove, at, Qt::NoButton, button);
    if (release) sendMouse(widget, QEvent::MouseButtonRelease, pixels.back(), button, {});
}

void Rig::hover(const char* view, VoxelIndex place, Qt::KeyboardModifiers keys) const {
    sendMouse(find(view), QEvent::MouseMove, pixelOf(view, place), Qt::NoButton, {}, keys);
}

void Rig::wheel(const char* view, QPoint at, int eighths, Qt::KeyboardModifiers keys) const {
    QWheelEvent event(at, find(view).mapToGlobal(at), {}, {0, eighths}, {}, keys, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&find(view), &event);
}

void Rig::key(Qt::Key pressed, Qt::KeyboardModifiers keys) const {
    QTest::keyClick(window->focusWidget(), pressed, keys);
}

void Rig::press(const char* button) const { QTest::mouseClick(&find(button), Qt::LeftButton); }

void Rig::clickRow(const char* list, int row, int button) const {
    const auto& rows = find<RowList>(list);
    const QPoint at = button < 0 ? QPoint(40, rows.rowRect(row).center().y()) : rows.buttonRect(row, button).center();
    QTest::mouseClick(rows.viewport(), Qt::LeftButton, {}, at);
}

void Rig::type(const char* field, const QString& text) const {
    QWidget& widget = find(field);
    widget.setFocus();
    QTest::keyClick(&widget, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(&widget, Qt::Key_Delete);
    QTest::keyClicks(&widget, text);
    widget.window()->setFocus();
}

void Rig::choose(const char* control, const QString& choice) const {
    if (auto* list = qobject_cast<QComboBox*>(&find(control))) {
        QVERIFY2(list->findText(choice) >= 0, qPrintable(choice));
        list->setCurrentIndex(list->findText(choice));
        emit list->activated(list->currentIndex());
        return;
    }
    auto* menu = find(control).findChild<QMenu*>();
    menu->popup(find(control).mapToGlobal(QPoint()));
    const QList<QAction*> items = menu->actions();
    const auto item =
        std::ranges::find(items, choice, [](const QAction* any) { return any->text().section('\t', 0, 0); });
    QVERIFY2(item != items.end(), qPrintable(choice));
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(*item).center());
}

void Rig::addLabel(const QString& name) {
    key(Qt::Key_N);
    // Keys would open and close the list of standard names sooner than the X server can follow, and lose the focus.
    qobject_cast<QLineEdit*>(window->focusWidget())->setText(name);
    key(Qt::Key_Return);
    settle();
}

void Rig::chooseFile(const Path& file) const {
    auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
    QVERIFY(dialog != nullptr);
    dialog->findChild<QListView*>("listView")->clearSelection();  // As typing would.
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(file.string()));
    static_cast<QDialog*>(dialog)->accept();
}

QImage Rig::pixels(const QString& widget) const {
    const QRect area(find(widget).mapTo(window.get(), QPoint()), find(widget).size());
    QPixmap shot = window->screen()->grabWindow(window->winId(), area.x(), area.y(), area.width(), area.height());
    if (shot.isNull()) shot = window->grab(area);  // Wayland does not let programs read the screen.
    return shot.toImage().scaled(area.size());
}

QRgb Rig::colourAt(const char* view, VoxelIndex place) const { return pixels(view).pixel(pixelOf(view, place)); }

int Rig::count(const char* widget, const Colours& accept) const {
    const QImage image = pixels(widget);
    int found = 0;
    for (int y = 0; y < image.height(); ++y)
        for (int x = 0; x < image.width(); ++x) found += accept(image.pixel(x, y)) ? 1 : 0;
    return found;
}

QRect Rig::patchOf(const char* widget, const Colours& accept) const {
    const QImage image = pixels(widget);
    QRect patch;
    for (int y = 0; y + 3 < image.height(); ++y) {
        for (int x = 0; x + 3 < image.width(); ++x) {
            bool solid = true;
            for (int n = 0; solid && n < 16; ++n) solid = accept(image.pixel(x + n % 4, y + n / 4));
            if (solid) patch |= QRect(x, y, 4, 4);
        }
    }
    return patch;
}

QColor Rig::colourOf(const std::string& label) const {
    return theme::colourOf(*findLabel(bench().session.labels(), label));
}

const LabelMap& Rig::mask() {
    settle();
    return bench().session.shown()->mask();
}

void Rig::awaitSurfaces() {
    settle();
    QVERIFY(QTest::qWaitFor([&] { return find<SurfaceView>("surfaces").isCurrent(); }, 60'000));
    QApplication::sendPostedEvents();
}

LabelMap Rig::saved() {
    settle();
    const Path file = output_.filePath(QString("%1.nii.gz").arg(++saves_)).toStdString();
    key(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier);
    chooseFile(file);
    settle();
    window->activateWindow();
    return io::readLabelsAsStored(file);
}

Rig::Colours near(QColor colour, int tolerance) {
    return [=](QRgb pixel) {
        return std::max({std::abs(qRed(pixel) - colour.red()), std::abs(qGreen(pixel) - colour.green()),
                         std::abs(qBlue(pixel) - colour.blue())}) <= tolerance;
    };
}

QColor greyOf(double hounsfield) {
    const auto grey = static_cast<float>((hounsfield + 160) / 400);
    return QColor::fromRgbF(grey, grey, grey);
}

QColor filled(QColor grey, QColor label) {
    return {(3 * grey.red() + label.red()) / 4, (3 * grey.green() + label.green()) / 4,
            (3 * grey.blue() + label.blue()) / 4};
}

bool holds(const LabelMap& mask, LabelValue label, const std::function<bool(VoxelIndex)>& accept) {
    for (std::size_t offset = 0; offset < mask.voxels.size(); ++offset)
        if ((mask.voxels[offset] == label) != accept(phantom::placeOf(mask.grid, mask.grid.voxelOf(offset))))
            return false;
    return true;
}

bool holds(const LabelMap& mask, LabelValue label, const std::vector<Box>& places) {
    return holds(mask, label, [&](VoxelIndex place) {
        return std::ranges::any_of(places, [&](const Box& box) { return box.contains(place); });
    });
}

}  // namespace limn::ui
