#pragma once

#include <QWidget>
#include <map>

#include "engine/core/archive/ArchiveServices.h"
#include "ui/state/Preferences.h"

class QComboBox;
class QLineEdit;

namespace limn::ui {

/// An archive's address, and the settings that its kind of address has. It offers the archives that have answered
/// before, and never keeps a user, a password or a token.
class ArchiveForm : public QWidget {
public:
    ArchiveForm(Preferences& preferences, bool offersMove);

    [[nodiscard]] ArchiveAccess access() const;
    /// Call it only once the archive has answered: an address that was refused may hold a password.
    void remember();

    Signal<> addressChanged;

private:
    /// Shows what was kept for this address, and no other archive's credentials.
    void followAddress();

    Preferences& preferences_;
    bool offersMove_;
    QComboBox* address_;
    std::map<QString, QLineEdit*> fields_;
};

}  // namespace limn::ui
