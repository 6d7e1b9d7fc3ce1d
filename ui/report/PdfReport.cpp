#include "ui/report/PdfReport.h"

#include <QBuffer>
#include <QDateTime>
#include <QGuiApplication>
#include <QPdfWriter>
#include <QTextDocument>
#include <clocale>

#include "engine/core/platform/AtomicFile.h"
#include "engine/core/tools/Deriving.h"
#include "ui/report/KeyPicture.h"
#include "ui/report/MeasureRows.h"
#include "ui/theme/Text.h"
#include "ui/theme/Theme.h"

namespace limn::ui {
namespace {

QString asHtml(std::string_view text) { return toQt(text).toHtmlEscaped(); }

class PdfComposer {
public:
    PdfComposer(const CaseReport& report, QTextDocument& document) : report_(report), document_(document) {}

    void compose() {
        addHeading();
        addStructures();
        addTable(report_.measures, *report_.image, "the scan");
        if (report_.fused) addTable(report_.fusedMeasures, *report_.fused->own, "the fused image");
        addRulers();
        addPictures();
        html_ += QString("<p class=note>%1</p>").arg(researchOnly);
        document_.setDefaultStyleSheet(
            "h1 {font-size: 17pt; margin: 0} h2 {font-size: 11pt; margin: 14px 0 4px 0} .note {color: #666}"
            "th {background: #e8ebef; font-weight: 600} td, th {padding: 2px 4px}");
        document_.setHtml(html_);
    }

private:
    void addHeading() {
        const Grid& grid = report_.image->grid;
        html_ += QString("<h1>%1</h1><p class=note>%2 × %3 × %4 voxels")
                     .arg(asHtml(report_.caseId), QString::number(grid.size[0]), QString::number(grid.size[1]),
                          QString::number(grid.size[2]));
        if (report_.image->hasSpacing)
            html_ += QString(" of %1 × %2 × %3 mm")
                         .arg(shortNumber(grid.spacingMm[0]), shortNumber(grid.spacingMm[1]),
                              shortNumber(grid.spacingMm[2]));
        if (!report_.image->modality.empty()) html_ += ", " + asHtml(report_.image->modality);
        if (report_.fused) html_ += ", fused with " + asHtml(report_.fused->name);
        html_ += QString(".<br>Reported by %1 on %2.</p>")
                     .arg(asHtml(report_.author), QDateTime::currentDateTime().toString("yyyy-MM-dd, HH:mm"));
        for (const Image* image : {report_.image.get(), report_.fused ? report_.fused->own.get() : nullptr})
            if (image != nullptr) addWhatIsKnownOf(*image);
    }

    void addWhatIsKnownOf(const Image& image) {
        if (const auto& [kg, bq, halfLife, delay] = image.injection; image.units == suvUnits && kg && bq && delay)
            html_ += QString("<p class=note>SUV by body weight, from %1 kg and %2 MBq, decayed over %3 min.</p>")
                         .arg(shortNumber(*kg), shortNumber(*bq / 1e6), shortNumber(*delay / 60));
        for (const std::string& warning : image.warnings) html_ += "<p class=note>" + asHtml(warning) + "</p>";
    }

    void addStructures() {
        if (report_.measures.empty()) return;
        html_ += "<h2>Structures</h2><table cellspacing=0>";
        for (const LabelMeasures& measured : report_.measures) {
            const Label& label = *findLabel(report_.labels, measured.label);
            QString about = label.derivation ? asHtml(describe(*label.derivation, report_.labels)) : "";
            if (std::ranges::count(report_.outOfDate, label.value) > 0)
                about += " <b style='color: #b00'>Out of date</b>";
            html_ += QString("<tr><td style='color: %1'>■</td><td>%2</td><td class=note>%3</td><td>%4</td></tr>")
                         .arg(theme::colourOf(label).name(), asHtml(label.name), asHtml(label.roiType), about);
        }
        html_ += "</table>";
    }

    void addTable(const std::vector<LabelMeasures>& measures, const Image& image, const char* of) {
        if (measures.empty()) return;
        constexpr std::size_t mostLesions = 30;
        const auto addRow = [this](const QStringList& cells, const QString& tag) {
            html_ += "<tr>";
            for (const QString& cell : cells)
                html_ += QString("<%1 align=%2 style='white-space: pre-wrap'>%3</%1>")
                             .arg(tag, &cell == cells.data() ? "left" : "right", cell.toHtmlEscaped());
            html_ += "</tr>";
        };
        const std::string units = image.shownUnits();
        html_ += QString("<h2>Measurements on %1%2</h2><table width=100% cellspacing=0><thead>")
                     .arg(of, units.empty() ? "" : ", in " + asHtml(units));
        addRow(measureHeadings(isPet(image)), "th");
        html_ += "</thead>";
        for (const MeasureRow& row : measureRows(measures, report_.labels, isPet(image), mostLesions))
            addRow(row.cells, "td");
        html_ += "</table>";
        for (const LabelMeasures& measured : measures) {
            const QString name = asHtml(findLabel(report_.labels, measured.label)->name);
            if (std::cmp_greater(measured.lesions, mostLesions))
                html_ += QString("<p class=note>%1: its %2 largest lesions are listed.</p>")
                             .arg(name, QString::number(mostLesions));
            if (const std::string caveat = caveatOf(measured); !caveat.empty())
                html_ += "<p class=note>" + name + ": " + asHtml(caveat) + "</p>";
        }
    }

    void addRulers() {
        QStringList lengths;
        for (const Ruler& ruler : report_.markups.rulers)
            lengths << QString::number(ruler.lengthMm(), 'f', 1) + (report_.image->hasSpacing ? " mm" : " voxels");
        if (!lengths.isEmpty()) html_ += "<h2>Rulers</h2><p>" + lengths.join(", ") + "</p>";
    }

    // Without key images, the first few labels are shown at their longest axis.
    void addPictures() {
        std::vector<std::pair<QImage, QString>> pictures;
        pictures.reserve(report_.markups.keyImages.size());
        for (const KeyImage& key : report_.markups.keyImages)
            pictures.emplace_back(pictureOf(key, report_), asHtml(key.caption));
        for (const LabelMeasures& measured : report_.measures) {
            if (!report_.markups.keyImages.empty() || pictures.size() == 5) break;
            const KeyImage key{.through = middleOf(measured),
                               .fieldMm = std::max(200.0, 2 * measured.longestDiameterMm),
                               .channel = report_.channel};
            pictures.emplace_back(pictureOf(key, report_, axesOf(measured, report_.image->grid)),
                                  asHtml(findLabel(report_.labels, measured.label)->name));
        }
        if (const QImage mip = mipPictureOf(report_); !mip.isNull())
            pictures.emplace_back(mip, "Maximum intensity projection");
        for (std::size_t n = 0; n < pictures.size(); n += 2) {
            html_ += "<table cellspacing=0 style='margin-top: 10px'><tr>";
            for (std::size_t one = n; one < std::min(n + 2, pictures.size()); ++one) {
                const QString name = QString("picture%1").arg(one);
                document_.addResource(QTextDocument::ImageResource, QUrl(name), pictures[one].first);
                html_ += QString("<td><img src=%1 width=310 height=310><br>%2</td>").arg(name, pictures[one].second);
            }
            html_ += "</tr></table>";
        }
    }

    const CaseReport& report_;
    QTextDocument& document_;
    QString html_;
};

}  // namespace

void prepareToDrawText() {
    if (QGuiApplication::instance() != nullptr) return;
    static std::array<std::string, 3> words{"limn", "-platform", "offscreen"};
    static std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
    static int count = words.size();
    [[maybe_unused]] static const auto* const forGood = new QGuiApplication(count, arguments.data());
    std::setlocale(LC_NUMERIC, "C");  // As for the window.
}

void writePdfReport(const std::filesystem::path& file, const CaseReport& report) {
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    {
        QPdfWriter pdf(&bytes);
        pdf.setPageSize(QPageSize::A4);
        pdf.setPageMargins({});
        pdf.setTitle(toQt(report.caseId));
        pdf.setCreator("Limn");
        QTextDocument document;
        QFont font = theme::font(12);
        font.setPointSizeF(9);
        document.setDefaultFont(font);
        PdfComposer(report, document).compose();
        document.print(&pdf);
    }
    writeAtomically(file, bytes.data().toStdString());
}

}  // namespace limn::ui
