#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>

#include "engine/core/volume/Label.h"

namespace limn::ui::theme {

inline constexpr QColor window(0x0d, 0x10, 0x15), panel(0x14, 0x19, 0x20), raised(0x1e, 0x25, 0x2f);
inline constexpr QColor border(0x28, 0x30, 0x3c), selected(0x1b, 0x33, 0x4c);
inline constexpr QColor text(0xd6, 0xdd, 0xe6), muted(0x8a, 0x97, 0xa8), faint(0x4f, 0x5b, 0x6b);
inline constexpr QColor accent(0x4b, 0xa3, 0xf0), good(0x5c, 0xc9, 0x8d), warning(0xe8, 0xb7, 0x5a);
inline constexpr QColor bad(0xf0, 0x6f, 0x6a);
inline constexpr QColor include(0x3d, 0xf2, 0x8c), exclude(0xff, 0x55, 0x55);

/// Gives the application its style, palette and font.
void apply();

[[nodiscard]] QIcon icon(const QString& name);
[[nodiscard]] QFont font(int pixels, bool bold = false);
[[nodiscard]] inline QColor colourOf(const Label& label) { return {label.colour[0], label.colour[1], label.colour[2]}; }

}  // namespace limn::ui::theme
