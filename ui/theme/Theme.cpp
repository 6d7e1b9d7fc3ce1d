#include "ui/theme/Theme.h"

#include <QApplication>
#include <QDir>
#include <QFile>
#include <QFontMetrics>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <tuple>
#include <utility>

namespace limn::ui::theme {
namespace {

/// Fusion's icons are made for a light ground: its arrows are black, and it lightens what is disabled.
class Style : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    QPixmap generatedIconPixmap(QIcon::Mode mode, const QPixmap& pixmap,
                                const QStyleOption* /*option*/) const override {
        if (mode != QIcon::Disabled) return pixmap;
        QPixmap dimmed = pixmap;
        QPainter painter(&dimmed);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(dimmed.rect(), faint);
        return dimmed;
    }
    QIcon standardIcon(StandardPixmap which, const QStyleOption* option, const QWidget* widget) const override {
        if (which == SP_ArrowBack) return icon("back");
        if (which == SP_ArrowForward) return icon("folded");
        return which == SP_FileDialogToParent ? icon("up") : QProxyStyle::standardIcon(which, option, widget);
    }
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* more) const override {
        return hint == SH_DialogButtonBox_ButtonsHaveIcons ? 0 : QProxyStyle::styleHint(hint, option, widget, more);
    }
};

QPalette palette() {
    QPalette colours(raised, panel);
    colours.setColor(QPalette::Base, window);
    colours.setColor(QPalette::AlternateBase, panel);
    colours.setColor(QPalette::Highlight, selected);
    colours.setColor(QPalette::PlaceholderText, muted);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText}) {
        colours.setColor(role, text);
        colours.setColor(QPalette::Disabled, role, faint);
    }
    return colours;
}

QString styleSheet() {
    QFile file(":/theme/dark.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::initializer_list<std::pair<const char*, QColor>> colours{
        {"@window", window}, {"@panel", panel},       {"@raised", raised},  {"@border", border},
        {"@text", text},     {"@muted", muted},       {"@faint", faint},    {"@accent", accent},
        {"@bad", bad},       {"@selected", selected}, {"@warning", warning}};
    for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
    return sheet;
}

// Finding fonts and reading icons would otherwise hold the window up when it shows its first case.
void preload() {
    for (const bool bold : {false, true})
        for (const int pixels : {10, 11, 12, 13, 17})
            std::ignore = QFontMetrics(font(pixels, bold)).horizontalAdvance("A●–−·…");
    for (const QFileInfo& file : QDir(":/icons").entryInfoList()) std::ignore = icon(file.baseName()).pixmap(16, 16);
}

}  // namespace

void apply() {
    QApplication::setStyle(new Style);
    QApplication::setPalette(palette());
    QApplication::setFont(font(13));
    QApplication::setWindowIcon(icon("limn"));
    qApp->setStyleSheet(styleSheet());
    preload();
}

QIcon icon(const QString& name) {
    static QHash<QString, QIcon> loaded{{"", {}}};
    if (!loaded.contains(name)) loaded.insert(name, QIcon(":/icons/" + name + ".svg"));
    return loaded.value(name);
}

QFont font(int pixels, bool bold) {
    QFont chosen(QStringList{"Inter", "Ubuntu", "Noto Sans", "DejaVu Sans"});
    chosen.setPixelSize(pixels);
    chosen.setWeight(bold ? QFont::DemiBold : QFont::Normal);
    chosen.setStyleStrategy(QFont::NoSubpixelAntialias);
    return chosen;
}

}  // namespace limn::ui::theme
