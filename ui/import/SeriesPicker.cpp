#include "ui/import/SeriesPicker.h"

#include <QHeaderView>
#include <QPainter>
#include <QScrollArea>
#include <QTreeWidget>
#include <algorithm>
#include <format>

#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

constexpr int previewSide = 300, thumbnailSide = 48, numberRole = Qt::UserRole, mostSkippedShown = 200;

/// On a black square, so that the rows line up.
QPixmap pixmapOf(const SeriesPreview& preview) {
    QPixmap square(previewSide, previewSide);
    square.fill(Qt::black);
    const QImage slice(preview.grey.data(), preview.width, preview.height, preview.width, QImage::Format_Grayscale8);
    QPainter(&square).drawImage((previewSide - preview.width) / 2, (previewSide - preview.height) / 2, slice);
    return square;
}

QIcon thumbnailOf(const QPixmap& picture) {
    QIcon icon;
    const QPixmap small =
        picture.scaled(2 * thumbnailSide, 2 * thumbnailSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    for (const QIcon::Mode mode : {QIcon::Normal, QIcon::Selected}) icon.addPixmap(small, mode);
    return icon;
}

QString joined(std::initializer_list<std::string> parts, const char* by) {
    QStringList all;
    for (const std::string& part : parts)
        if (!part.empty()) all << toQt(part);
    return all.join(by);
}

QString titleOf(const SeriesInfo& series) { return joined({series.modality, series.description, series.part}, " · "); }

QString sizeOf(const SeriesInfo& series) {
    if (!series.setAside.empty()) return countOf(series.images, "image");
    const Grid& grid = series.grid;
    return toQt(std::format("{} × {} × {} voxels of {:.3g} × {:.3g} × {:.3g} mm", grid.size[0], grid.size[1],
                            grid.size[2], grid.spacingMm[0], grid.spacingMm[1], grid.spacingMm[2]));
}

QTreeWidgetItem* addHeading(QTreeWidget* tree, const QString& text) {
    auto* heading = new QTreeWidgetItem(tree, {text});
    heading->setFlags(Qt::ItemIsEnabled);
    heading->setFont(0, theme::font(12, true));
    heading->setFirstColumnSpanned(true);
    heading->setExpanded(true);
    return heading;
}

}  // namespace

SeriesPicker::SeriesPicker(QWidget* parent, const ScanSeries& scan, const std::filesystem::path& folder,
                           std::filesystem::path study)
    : QDialog(parent), study_(std::move(study)) {
    setObjectName("seriesPicker");
    setWindowTitle("Add DICOM series");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(1000, 640);
    layOutParts();
    status_->setText("Looking for files…");

    const ScanProgress progress = [this](std::size_t done, std::size_t total) {
        if (done % 50 == 1)
            QMetaObject::invokeMethod(
                this, [this, done, total] { status_->setText(QString("Reading file %1 of %2…").arg(done).arg(total)); },
                Qt::QueuedConnection);
        return !leaving_;
    };
    working_.run([this, scan, folder, progress] { return [this, source = scan(folder, progress)] { list(source); }; },
                 [this](const QString& message) { fail(message); });
}

SeriesPicker::~SeriesPicker() { leaving_ = true; }

void SeriesPicker::layOutParts() {
    tree_ = new QTreeWidget;
    tree_->setObjectName("series");
    tree_->setAccessibleName("Series");
    tree_->setColumnCount(2);
    tree_->setHeaderHidden(true);
    tree_->setIconSize({thumbnailSide, thumbnailSide});
    tree_->setIndentation(14);
    tree_->setStyleSheet(QString("QTreeView::indicator:unchecked { border: 1px solid %1; }").arg(theme::muted.name()));
    tree_->header()->setStretchLastSection(false);
    tree_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    tree_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    connect(tree_, &QTreeWidget::currentItemChanged, this, [this] { showCurrent(); });
    connect(tree_, &QTreeWidget::itemChanged, this, [this] { showTicked(); });

    picture_ = makeLabel({}, "", "preview");
    picture_->setFixedSize(previewSide, previewSide);
    details_ = makeWrappedLabel({}, "muted", "details");
    alert_ = makeWrappedLabel({}, "alert", "reasons");
    alert_->hide();
    auto* side = new QScrollArea;
    side->setWidget(makeColumn({picture_, details_, alert_, spareRoom}, {}, 8));
    side->setWidgetResizable(true);
    side->setFrameShape(QFrame::NoFrame);
    side->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    side->setFixedWidth(previewSide + 8);

    failure_ = makeWrappedLabel({}, "failure", "failure");
    failure_->hide();
    status_ = makeLabel({}, "muted", "status");
    QPushButton* cancel = makeButton("cancel", "Cancel", [this] { reject(); });
    add_ = makeButton("add", "Add to the study", [this] { addNext(); });
    add_->setProperty("primary", true);
    add_->setDefault(true);
    add_->setEnabled(false);

    QBoxLayout* middle = layRow(nullptr, {{tree_, 1}, side}, {}, 14);
    QBoxLayout* foot = layRow(nullptr, {{status_, 1}, realNames_, cancel, add_}, {}, 8);
    layColumn(this, {{middle, 1}, failure_, foot}, {14, 14, 14, 14}, 10);
}

void SeriesPicker::list(SeriesSource source) {
    source_ = std::move(source);
    const SeriesList& found = source_.list;
    const auto volumes = std::ranges::count(found.series, "", &SeriesInfo::setAside);
    const auto examinationOf = [](const SeriesInfo& series) {
        const bool isUsed = series.setAside.empty() || series.isOutlines;
        return std::tuple(!isUsed, isUsed ? series.patient : 0, isUsed ? series.date : "");
    };
    std::vector<SeriesInfo> sorted = found.series;
    std::ranges::stable_sort(sorted, {}, examinationOf);
    std::map<std::tuple<bool, int, std::string>, QTreeWidgetItem*> headings;
    for (const SeriesInfo& series : sorted) {
        QTreeWidgetItem*& heading = headings[examinationOf(series)];
        if (heading == nullptr) {
            const std::string& name = found.patients[series.patient - 1];
            heading =
                addHeading(tree_, std::get<bool>(examinationOf(series))
                                      ? "Set aside"
                                      : joined({name.empty() ? "Patient without a name" : name, series.date}, " · "));
        }
        addRow(heading, series);
    }
    if (!found.skipped.empty()) {
        QTreeWidgetItem* heading = addHeading(tree_, countOf(found.skipped.size(), "other file"));
        heading->setExpanded(found.series.empty());
        for (const SkippedFile& skipped :
             std::span(found.skipped).first(std::min<std::size_t>(found.skipped.size(), mostSkippedShown))) {
            auto* row = new QTreeWidgetItem(heading, {toQt(skipped.file.filename().string() + " " + skipped.reason)});
            row->setToolTip(0, plainTip(toQt(skipped.file.string() + " " + skipped.reason)));
            row->setFlags(Qt::ItemIsEnabled);
            row->setForeground(0, theme::muted);
            row->setFirstColumnSpanned(true);
        }
    }
    status_->setText(volumes == 0 ? "There is no DICOM volume here."
                                  : countOf(volumes, "volume") + ". Tick those to add.");
    if (volumes == 1) rows_.at(1)->setCheckState(0, Qt::Checked);
    if (!rows_.empty()) tree_->setCurrentItem(rows_.at(1));
}

void SeriesPicker::addRow(QTreeWidgetItem* group, const SeriesInfo& series) {
    const bool volume = series.setAside.empty();
    const QString note = series.warnings.empty() ? "" : countOf(series.warnings.size(), "warning");
    auto* row = new QTreeWidgetItem(
        {titleOf(series) + "\n" +
             (volume ? sizeOf(series)
                     : (series.isOutlines ? "These outlines arrive on their image." : toQt(series.setAside))),
         note});
    row->setData(0, numberRole, series.number);
    row->setSizeHint(0, {0, thumbnailSide + 8});
    row->setIcon(0, thumbnailOf(pixmapOf({})));
    row->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable | (volume ? Qt::ItemIsUserCheckable : Qt::NoItemFlags));
    if (volume) row->setCheckState(0, Qt::Unchecked);
    row->setForeground(0, volume ? theme::text : theme::muted);
    row->setForeground(1, note.isEmpty() ? theme::muted : theme::warning);
    group->addChild(row);
    rows_[series.number] = row;
    fetchPreview(series.number);
}

void SeriesPicker::fetchPreview(int number) {
    previewing_.run(
        [this, number]() -> TaskQueue::Result {
            if (leaving_) return {};
            return [this, number, preview = source_.preview(number, previewSide)] {
                previews_[number] = preview;
                const QSignalBlocker notATick(tree_);
                rows_.at(number)->setIcon(0, thumbnailOf(pixmapOf(preview)));
                if (rows_.at(number) == tree_->currentItem()) showCurrent();
            };
        },
        [](const QString&) {});  // Adding the series will say what is wrong with it.
}

void SeriesPicker::showCurrent() {
    const int number = tree_->currentItem() == nullptr ? 0 : tree_->currentItem()->data(0, numberRole).toInt();
    if (number == 0) return;
    const SeriesInfo& series = source_.list.series[number - 1];
    picture_->setPixmap(pixmapOf(previews_[number]));
    details_->setText(QStringList{titleOf(series), sizeOf(series),
                                  joined({source_.list.patients[series.patient - 1], series.date}, ", ")}
                          .join("\n"));
    QStringList reasons;
    for (const std::string& reason : series.setAside.empty() ? series.warnings : std::vector{series.setAside})
        reasons << toQt(reason);
    alert_->setText(reasons.join("\n\n"));
    alert_->setVisible(!reasons.isEmpty());
}

std::vector<int> SeriesPicker::ticked() const {
    std::vector<int> numbers;
    for (const auto& [number, row] : rows_)
        if (row->checkState(0) == Qt::Checked) numbers.push_back(number);
    std::ranges::stable_sort(numbers, {}, [this](int number) { return source_.list.series[number - 1].date; });
    return numbers;
}

void SeriesPicker::showTicked() {
    const std::size_t count = ticked().size();
    add_->setEnabled(count > 0 && !adding_);
    add_->setText(count == 0 ? "Add to the study" : QString("Add %1 series").arg(count));
    tree_->setEnabled(!adding_);
}

void SeriesPicker::addNext() {
    const std::vector<int> left = ticked();
    adding_ = !left.empty() && !leaving_;
    showTicked();
    if (!adding_) return done(left.empty() ? Accepted : Rejected);
    failure_->hide();
    status_->setText(QString("Adding… %1 to go.").arg(left.size()));
    const int number = left.front();
    working_.run(
        [this, number, names = namesChosenIn(*realNames_)] {
            return [this, number, id = source_.addToStudy(number, study_, names)] {
                cases_.push_back(id);
                rows_.at(number)->setCheckState(0, Qt::Unchecked);
                rows_.at(number)->setText(1, "Added");
                addNext();
            };
        },
        [this, number](const QString& message) {
            tree_->setCurrentItem(rows_.at(number));
            fail(message);
        });
}

void SeriesPicker::fail(const QString& message) {
    const bool cancelled = std::exchange(adding_, false) && leaving_;
    if (cancelled) return done(Rejected);
    failure_->setText(message);
    failure_->show();
    status_->setText(cases_.empty() ? "" : QString("%1 added before this.").arg(cases_.size()));
    showTicked();
}

void SeriesPicker::done(int result) {
    leaving_ = true;
    if (adding_) return status_->setText("Stopping after this series…");
    QDialog::done(result);
    if (!cases_.empty()) added(std::exchange(cases_, {}));
}

}  // namespace limn::ui
