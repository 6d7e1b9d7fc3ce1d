#include "ui/panels/CaseRows.h"

#include <QRegularExpression>
#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "ui/theme/Text.h"

namespace limn::ui {
namespace {

/// Numbered as CaseRows::states() is.
enum class Shown : std::uint8_t { New = 1, InProgress, Done, Flagged, Failed };

Shown shownStateOf(const CaseSummary& summary) {
    if (!summary.failure.empty()) return Shown::Failed;
    if (summary.flagged) return Shown::Flagged;
    if (summary.state == CaseState::InProgress || summary.editedSinceSubmit) return Shown::InProgress;
    return summary.state == CaseState::Done ? Shown::Done : Shown::New;
}

std::pair<QString, QString> iconAndWordOf(const CaseSummary& summary, bool ranked) {
    switch (shownStateOf(summary)) {
        case Shown::Failed:
            return {"case-failed", "cannot be opened"};
        case Shown::Flagged:
            return {"flagged", "flagged"};
        case Shown::InProgress:
            return {"case-started", summary.editedSinceSubmit ? "edited" : "in progress"};
        case Shown::Done:
            return {"case-done", summary.validation ? "done, held out" : "done"};
        default:
            return {"case-new", summary.uncertainty && ranked
                                    ? QString("doubt %1").arg(summary.uncertainty->value, 0, 'f', 2)
                                    : "new"};
    }
}

RowList::Row rowOf(const CaseSummary& summary, const Session& session) {
    RowList::Row row{.text = toQt(summary.id), .current = summary.id == session.caseId()};
    std::tie(row.icon, row.detail) = iconAndWordOf(summary, session.study()->leastSureFirst);
    const Standing& standing = summary.standing;
    if (!standing.sentBack.empty())
        row.detail = "sent back";
    else if (standing.isShared)
        row.detail += standing.awaitsReview ? " · " + countOf(standing.readings, "reading")
                                            : (standing.isAgreed ? " · agreed" : "");
    const std::optional<double> changed = summary.changedShare();
    if (changed) row.detail += " · " + percent(*changed) + " changed";
    // The names that an import gives are too long for a row, and differ in their middle.
    static const QRegularExpression imported("^([^_]+)_(.*?)_?(CT|MR|PET)(?:_(.*))?_s(\\d+)$");
    if (const QRegularExpressionMatch parts = imported.match(row.text); parts.hasMatch()) {
        row.tip = std::exchange(row.text, parts.captured(1) + " · " + parts.captured(3));
        for (const QString& more :
             {parts.captured(2), parts.captured(4), parts.captured(5) == "1" ? QString() : parts.captured(5)})
            if (!more.isEmpty()) row.detail += " · " + more;
    }
    if (!summary.comment.empty()) row.detail += " · " + toQt(summary.comment);
    const QString clicks = summary.effort.clicks > 0 ? countOf(summary.effort.clicks, "click") : QString();
    const QString share = changed ? percent(*changed) + " of its proposal was changed" : QString();
    for (const QString& more : {clicks, share, toQt(standing.sentBack), toQt(summary.comment), toQt(summary.failure)})
        if (!more.isEmpty()) row.tip = (row.tip.isEmpty() ? row.text : row.tip) + '\n' + more;
    return row;
}

}  // namespace

CaseRows::CaseRows(Session& session) : RowList("cases", "Cases"), session_(session) {
    showPictures([this](int row) { return thumbnailOf(row); });
    scrolled_.setSingleShot(true);
    scrolled_.setInterval(80);
    scrolled_.callOnTimeout([this] { requestThumbnails(); });
    session.thumbnailReady.connect([this](const ThumbnailReady& ready) {
        const Thumbnail& picture = ready.picture;
        const QImage grey(picture.grey.data(), picture.width, picture.height, picture.width, QImage::Format_Grayscale8);
        // One that was asked for in another study shows another patient.
        if (std::ranges::count(requested_, ready.caseId) > 0)
            thumbnails_.insert(toQt(ready.caseId), new QImage(grey.copy()));
        viewport()->update();
    });
    rowClicked.connect([this](int row) { open(row); });
    follow([this] { noteChange(); }, session.studyChanged, session.caseOpened);
    follow([this] { showCases(pointedAt_()); }, pointedAt_.changed);
    follow([this] { showCases(false); }, search.changed, state.changed);
}

void CaseRows::open(int row) {
    if (session_.study() && row < std::ssize(listed_) && (listed_[row] != session_.caseId() || session_.changingCase()))
        session_.send(OpenCase{listed_[row]});
}

// Changes come in bursts, and a large study should be listed once for each.
void CaseRows::noteChange() {
    const std::filesystem::path folder = session_.study() ? session_.study()->folder : "";
    if (std::exchange(study_, folder) != folder) {
        thumbnails_.clear();
        requested_.clear();
        showCases(false);
    } else if (!std::exchange(changed_, true)) {
        QMetaObject::invokeMethod(this, [this] { showCases(pointedAt_()); }, Qt::QueuedConnection);
    }
}

bool CaseRows::matches(const CaseSummary& summary) const {
    const auto holds = [&](const std::string& text) { return toQt(text).contains(search(), Qt::CaseInsensitive); };
    return (state() == 0 || state() == static_cast<int>(shownStateOf(summary))) &&
           (search().isEmpty() || holds(summary.id) || holds(summary.comment));
}

void CaseRows::showCases(bool holdStill) {
    changed_ = false;
    std::unordered_map<std::string_view, const CaseSummary*> byId;
    for (const CaseSummary& summary : session_.cases()) byId[summary.id] = &summary;
    const bool sameCases = std::exchange(studySize_, byId.size()) == byId.size() &&
                           std::ranges::all_of(listed_, [&](const std::string& id) { return byId.contains(id); });
    if (!holdStill || !sameCases) {
        listed_.clear();
        for (const CaseSummary& summary : session_.cases())
            if (matches(summary)) listed_.push_back(summary.id);
    }
    std::vector<Row> shown;
    shown.reserve(listed_.size());
    for (const std::string& id : listed_) shown.push_back(rowOf(*byId[id], session_));
    setPlaceholder("No case matches.");
    setRows(std::move(shown));
}

QImage CaseRows::thumbnailOf(int row) {
    if (const QImage* known = thumbnails_.object(rows()[row].text)) return *known;
    scrolled_.start();
    return {};
}

void CaseRows::requestThumbnails() {
    std::vector<std::string> missing;
    for (int row = std::max(0, indexAt({0, 0}).row()); row < count() && rowRect(row).top() < height(); ++row)
        if (!thumbnails_.contains(rows()[row].text)) missing.push_back(listed_[row]);
    const auto awaited = [&](const std::string& id) { return std::ranges::count(requested_, id) > 0; };
    if (std::ranges::all_of(missing, awaited)) return;
    requested_ = missing;
    session_.send(RequestThumbnails{std::move(missing)});
}

}  // namespace limn::ui
