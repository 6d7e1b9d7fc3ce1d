#include "ui/state/Preferences.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QSaveFile>
#include <QScopedValueRollback>
#include <QSettings>
#include <QTextStream>
#include <utility>

#include "engine/core/Error.h"

namespace limn::ui {
namespace {

using render::ScanKind;

constexpr std::array kinds{std::pair(ScanKind::Ct, "presets/ct"), std::pair(ScanKind::Pet, "presets/pet"),
                           std::pair(ScanKind::Other, "presets/other")};
constexpr const char* settingsName = "settings.ini";

QString encode(const render::ContrastPresets& presets) {
    QJsonArray all;
    for (const render::ContrastPreset& preset : presets) all << QJsonArray{toQt(preset.name), preset.low, preset.high};
    return QJsonDocument(all).toJson(QJsonDocument::Compact);
}

render::ContrastPresets decode(const QJsonArray& all) {
    render::ContrastPresets presets;
    for (const auto& value : all) {
        const QJsonValue entry = value;
        const render::ContrastPreset preset{entry[0].toString().toStdString(), entry[1].toDouble(),
                                            entry[2].toDouble()};
        if (!preset.name.empty() && preset.high > preset.low) presets.push_back(preset);
    }
    return presets;
}

}  // namespace

Preferences::Preferences(std::filesystem::path folder) : keys(Keymap()), folder_(std::move(folder)) {
    readSettings();
    if (folder_.empty()) return;
    keys.changed.connect([this] { storeKeys(); });
    recent.changed.connect([this] { store("recent", recent()); });
    archives.changed.connect([this] { store("archives", archives()); });
    guideSeen.changed.connect([this] { store("guideSeen", guideSeen()); });
    presets.changed.connect([this] {
        for (const auto& [kind, key] : kinds) store(key, encode(presets().at(kind)));
    });
}

void Preferences::readSettings() {
    const QSettings settings(folder_.empty() ? QString() : toQt((folder_ / settingsName).string()),
                             QSettings::IniFormat);
    recent.set(settings.value("recent").toStringList());
    archives.set(settings.value("archives").toStringList());
    guideSeen.set(settings.value("guideSeen").toBool());
    std::map<ScanKind, render::ContrastPresets> all;
    for (const auto& [kind, key] : kinds) {
        const QJsonDocument stored = QJsonDocument::fromJson(settings.value(key).toString().toUtf8());
        all[kind] = stored.isArray() ? decode(stored.array()) : render::standardPresets(kind);
    }
    presets.set(std::move(all));
}

void Preferences::readKeys() {
    constexpr qint64 longest = 1 << 16;
    QFile file(keyFile());
    if (folder_.empty() || !file.exists()) return;
    if (!file.open(QIODevice::ReadOnly)) return failed(Error(keyFile(), file.errorString().toStdString()).what());
    QStringList faults;
    const QScopedValueRollback quiet(reading_, true);
    keys.set(Keymap::parse(QTextStream(&file).read(longest), faults));
    if (faults.isEmpty()) return;
    const QString more = faults.size() > 1 ? " " + countOf(faults.size(), "line") + " in all were passed over." : "";
    failed(Error(keyFile(), (faults.front() + more).toStdString()).what());
}

void Preferences::noteOpened(const std::filesystem::path& path) {
    constexpr int most = 8;
    QStringList paths = recent();
    paths.prepend(QDir::cleanPath(toQt(path.string())));
    paths.removeDuplicates();
    recent.set(paths.mid(0, most));
}

void Preferences::store(const QString& key, const QVariant& value) {
    tasks_.run(
        [file = folder_ / settingsName, key, value] {
            QSettings settings(toQt(file.string()), QSettings::IniFormat);
            settings.setValue(key, value);
            settings.sync();
            if (settings.status() == QSettings::AccessError)
                throw Error(file, "cannot be written, so your presets and recent studies are not kept.");
            return TaskQueue::Result();
        },
        [this](const QString& message) { failed(message.toStdString()); });
}

void Preferences::storeKeys() {
    if (reading_) return;
    tasks_.run(
        [path = keyFile(), text = keys().text().toUtf8()] {
            QDir().mkpath(toQt(path.parent_path().string()));
            QSaveFile file(toQt(path.string()));
            if (!file.open(QIODevice::WriteOnly) || file.write(text) < 0 || !file.commit())
                throw Error(path, "your keys cannot be kept. " + file.errorString().toStdString());
            return TaskQueue::Result();
        },
        [this](const QString& message) { failed(message.toStdString()); });
}

}  // namespace limn::ui
