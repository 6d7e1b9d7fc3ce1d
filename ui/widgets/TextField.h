#pragma once

#include <QKeyEvent>
#include <QLineEdit>

#include "ui/state/Signal.h"

namespace limn::ui {

/// Keeps every key to itself, so that typing never triggers a tool. Enter and Esc give the keyboard back.
class TextField : public QLineEdit {
public:
    TextField(const char* name, const QString& placeholder) {
        setObjectName(name);
        setPlaceholderText(placeholder);
        setAccessibleName(QString(placeholder).remove('+').trimmed());
    }

    Signal<> entered, escaped;

protected:
    void keyPressEvent(QKeyEvent* event) override {
        const bool enter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
        if (enter || event->key() == Qt::Key_Escape) {
            (enter ? entered : escaped)();
            window()->setFocus();
        } else {
            QLineEdit::keyPressEvent(event);
        }
        event->accept();
    }
};

}  // namespace limn::ui
