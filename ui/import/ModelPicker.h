#pragma once

#include <QDialog>

#include "ui/state/Session.h"
#include "ui/state/TaskQueue.h"

class QLabel;
class QListWidget;

namespace limn::ui {

class RowList;

/// Lists other tools' models with their licences, and makes one the study's model or its teacher.
class ModelPicker : public QDialog {
public:
    using Find = decltype(Services::findModels);

    ModelPicker(QWidget* parent, Session& session, Find find);

private:
    /// With an empty path, in the tools' usual folders.
    void search(const std::filesystem::path& folder);
    void choose(int model);
    void tick(bool all);
    void refresh();
    [[nodiscard]] std::vector<std::string> ticked() const;
    void take(bool asTeacher);

    Session& session_;
    Find find_;
    std::vector<FoundModel> found_;
    int chosen_ = -1;
    RowList* models_;
    QListWidget* labels_;
    QLabel* about_;
    QPushButton *use_, *teach_;
    TaskQueue tasks_;
};

}  // namespace limn::ui
