#include "ui/archive/ArchiveForm.h"

#include <QComboBox>
#include <QIntValidator>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <algorithm>
#include <array>

#include "ui/widgets/Controls.h"

namespace limn::ui {
namespace {

enum class Use : std::uint8_t { Dimse, Tls, Credential, Any };

struct Field {
    const char *name, *label, *placeholder;
    Use use;
    int row;
};
constexpr auto archiveFields = std::to_array<Field>({
    {"ownTitle", "Limn's AE title", "LIMN", Use::Dimse, 0},
    {"movePort", "Port for C-MOVE", "None: use C-GET", Use::Dimse, 0},
    {"user", "User", "", Use::Credential, 0},
    {"password", "Password", "", Use::Credential, 0},
    {"token", "Or a token", "", Use::Credential, 0},
    {"timeout", "Timeout in seconds", "60", Use::Any, 0},
    {"trusted", "File of trusted certificates", "The system's", Use::Tls, 1},
    {"certificate", "File of Limn's certificate", "None", Use::Tls, 1},
    {"key", "File of its key", "None", Use::Tls, 1},
});

QJsonObject decodeArchive(const QString& entry) { return QJsonDocument::fromJson(entry.toUtf8()).object(); }

bool applies(Use use, const QString& address) {
    const QString scheme = address.section("://", 0, 0).toLower();
    if (!address.contains("://")) return false;
    if (use == Use::Tls) return scheme.endsWith('s');
    return use == Use::Any || scheme.startsWith(use == Use::Dimse ? "dicom" : "http");
}

}  // namespace

ArchiveForm::ArchiveForm(Preferences& preferences, bool offersMove)
    : preferences_(preferences), offersMove_(offersMove), address_(new QComboBox) {
    address_->setObjectName("address");
    address_->setAccessibleName("Archive");
    address_->setEditable(true);
    address_->setInsertPolicy(QComboBox::NoInsert);
    address_->setCompleter(nullptr);  // It would turn a typed address into a longer one that is remembered.
    address_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    address_->lineEdit()->setPlaceholderText("dicom://AET@host:port, dicoms://AET@host:port or https://host/dicom-web");
    for (const QString& entry : preferences.archives()) address_->addItem(decodeArchive(entry)["address"].toString());
    setFocusProxy(address_);

    const std::array rows{layRow(nullptr, {}, {}, 8), layRow(nullptr, {}, {}, 8)};
    for (const Field& field : archiveFields) {
        auto* edit = fields_[field.name] = new QLineEdit;
        edit->setObjectName(field.name);
        edit->setAccessibleName(field.label);
        edit->setPlaceholderText(field.placeholder);
        rows.at(field.row)->addWidget(makeColumn({makeLabel(field.label, "fine"), edit}, {0, 6, 0, 0}, 2), 1);
    }
    for (const char* name : {"password", "token"}) fields_[name]->setEchoMode(QLineEdit::Password);
    for (const char* name : {"movePort", "timeout"}) fields_[name]->setValidator(new QIntValidator(1, 65535, this));
    layColumn(this, {makeLabel("Archive", "fine"), address_, rows[0], rows[1]}, {}, 2);

    connect(address_, &QComboBox::currentTextChanged, this, [this] { followAddress(); });
    followAddress();
}

void ArchiveForm::followAddress() {
    const QString address = address_->currentText().trimmed();
    QJsonObject kept;
    for (const QString& entry : preferences_.archives())
        if (decodeArchive(entry)["address"] == address) kept = decodeArchive(entry);
    for (const Field& field : archiveFields) {
        QLineEdit* edit = fields_[field.name];
        if (field.use == Use::Credential || !kept.isEmpty()) edit->setText(kept.value(field.name).toString());
        edit->parentWidget()->setVisible(applies(field.use, address) && (offersMove_ || edit != fields_["movePort"]));
    }
    addressChanged();
}

ArchiveAccess ArchiveForm::access() const {
    const auto text = [this](const char* name) {
        const QLineEdit* edit = fields_.at(name);
        return edit->parentWidget()->isHidden() ? QString() : edit->text();
    };
    const auto word = [&](const char* name) { return text(name).trimmed().toStdString(); };
    ArchiveAccess access{.address = address_->currentText().trimmed().toStdString(),
                         .movePort = std::clamp(text("movePort").toInt(), 0, 65535),
                         .trusted = word("trusted"),
                         .certificate = word("certificate"),
                         .key = word("key"),
                         .user = word("user"),
                         .password = text("password").toStdString(),
                         .token = word("token")};
    if (!word("ownTitle").empty()) access.ownTitle = word("ownTitle");
    if (text("timeout").toInt() > 0) access.timeoutSeconds = text("timeout").toInt();
    return access;
}

void ArchiveForm::remember() {
    constexpr int most = 8;
    const QString address = address_->currentText().trimmed();
    QJsonObject kept{{"address", address}};
    for (const Field& field : archiveFields)
        if (field.use != Use::Credential && applies(field.use, address)) kept[field.name] = fields_[field.name]->text();
    QStringList entries = preferences_.archives();
    entries.removeIf([&](const QString& entry) { return decodeArchive(entry)["address"] == address; });
    entries.prepend(QJsonDocument(kept).toJson(QJsonDocument::Compact));
    preferences_.archives.set(entries.mid(0, most));
}

}  // namespace limn::ui
