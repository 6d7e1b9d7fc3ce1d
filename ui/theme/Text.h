#pragma once

#include <QString>
#include <cmath>
#include <concepts>
#include <string_view>

namespace limn::ui {

[[nodiscard]] inline QString toQt(std::string_view text) { return QString::fromUtf8(text); }

/// Three significant digits, but never fewer than the whole part has.
[[nodiscard]] inline QString shortNumber(double value) {
    return std::abs(value) >= 100 && std::abs(value) < 1e9 ? QString::number(value, 'f', 0)
                                                           : QString::number(value, 'g', 3);
}

[[nodiscard]] inline QString percent(double share) { return QString("%1%").arg(std::lround(100 * share)); }

/// Such as "1 case" and "2 cases".
[[nodiscard]] inline QString countOf(std::integral auto count, const char* thing) {
    return QString::number(count) + " " + thing + (count == 1 ? "" : "s");
}

/// Tooltips guess whether they are rich text, so text that a user wrote must go through this.
[[nodiscard]] inline QString plainTip(const QString& text) {
    return text.isEmpty() ? text : "<span>" + text.toHtmlEscaped().replace('\n', "<br>") + "</span>";
}

inline constexpr const char* researchOnly =
    "Limn is a research tool. It is not a certified medical device, and must not be used to diagnose or to treat.";

}  // namespace limn::ui
