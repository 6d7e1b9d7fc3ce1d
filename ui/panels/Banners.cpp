#include <QEvent>
#include <QTimer>
#include <algorithm>

#include "ui/panels/Panels.h"
#include "ui/theme/Theme.h"
#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

/// A notice goes by itself. A failure stays until it is dismissed, pushed out, or the user moves on to another case.
class Banners : public QObject {
public:
    Banners(Session& session, QWidget* views) : QObject(views), views_(views) {
        views->installEventFilter(this);
        session.noticed.connect([this](const std::string& message) { add(toQt(message), false); });
        session.failed.connect([this](const std::string& message) { add(toQt(message), true); });
        session.leavingCase.connect([this] {
            while (!banners_.empty()) remove(banners_.back().widget);
        });
        session.learningChanged.connect([this, &session] {
            const std::string& failure = session.learning().failure;
            if (std::exchange(learningFailure_, failure) != failure && !failure.empty())
                add("Learning has stopped. " + toQt(failure), true);
        });
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::Resize) arrange();
        return false;
    }

private:
    struct Banner {
        QWidget* widget;
        QString message;
        bool failure;
    };

    void add(const QString& message, bool failure) {
        constexpr std::size_t most = 3;
        if (const auto same = std::ranges::find(banners_, message, &Banner::message); same != banners_.end())
            remove(same->widget);
        if (banners_.size() == most) remove(std::ranges::min(banners_, {}, &Banner::failure).widget);

        QWidget* widget = makePanel("banner");
        widget->setProperty("failure", failure);
        auto* close = new QToolButton;
        close->setIcon(theme::icon("close"));
        close->setFocusPolicy(Qt::NoFocus);
        connect(close, &QToolButton::clicked, [this, widget] { remove(widget); });
        if (!failure) QTimer::singleShot(4000 + 50 * static_cast<int>(message.size()), close, &QToolButton::click);
        layRow(widget, {{makeWrappedLabel(message, "", "message"), 1}, close}, {14, 6, 6, 6}, 8);

        widget->setParent(views_);
        widget->show();
        banners_.push_back({widget, message, failure});
        arrange();
    }

    void remove(QWidget* widget) {
        std::erase_if(banners_, [widget](const Banner& banner) { return banner.widget == widget; });
        widget->hide();
        widget->deleteLater();
        arrange();
    }

    // In the bottom right corner, over the 3D view, where they hide no slice.
    void arrange() {
        const int width = std::clamp(views_->width() / 2 - 20, 240, 560);
        int bottom = views_->height() - 10;
        for (const Banner& banner : banners_) {
            const int height = banner.widget->heightForWidth(width);
            banner.widget->setGeometry(views_->width() - width - 10, bottom - height, width, height);
            banner.widget->raise();
            bottom -= height + 6;
        }
    }

    QWidget* views_;
    std::vector<Banner> banners_;
    std::string learningFailure_;
};

}  // namespace

void addBanners(Workbench& bench, QWidget* views) { new Banners(bench.session, views); }

}  // namespace limn::ui
