#pragma once

#include <QVariant>
#include <filesystem>

#include "render/case/Contrast.h"
#include "ui/input/Keymap.h"
#include "ui/state/Signal.h"
#include "ui/state/TaskQueue.h"

namespace limn::ui {

/// What follows the user from study to study. It is read at the start, and each change is written in the background.
class Preferences {
public:
    /// With no folder, nothing is kept.
    explicit Preferences(std::filesystem::path folder);

    Setting<Keymap> keys;
    Setting<std::map<render::ScanKind, render::ContrastPresets>> presets;  ///< Those of fixed intensities.
    Setting<QStringList> recent;                                           ///< Studies and volumes, newest first.
    Setting<QStringList> archives;  ///< Newest first, as ArchiveForm writes them.
    Setting<bool> guideSeen;        ///< The demo then opens without it.

    [[nodiscard]] std::filesystem::path keyFile() const { return folder_ / "keys.txt"; }
    /// Reads the file of keys, and tells of each line that is wrong.
    void readKeys();
    void noteOpened(const std::filesystem::path& path);

    Signal<const std::string&> failed;

private:
    void readSettings();
    void store(const QString& key, const QVariant& value);
    void storeKeys();

    std::filesystem::path folder_;
    bool reading_ = false;
    TaskQueue tasks_;
};

}  // namespace limn::ui
