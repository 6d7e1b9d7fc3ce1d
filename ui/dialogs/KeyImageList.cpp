#include <QInputDialog>

#include "ui/dialogs/Dialogs.h"
#include "ui/drawing/Annotations.h"
#include "ui/theme/Text.h"
#include "ui/widgets/RowList.h"

namespace limn::ui {
namespace {

void showKeyImage(Workbench& bench, const KeyImage& key) {
    Display& display = bench.display;
    bench.crosshair.set(key.through);
    display.reformat.set(key.reformat);
    display.showChannel(key.channel);
    if (key.window) display.setByHand(render::Contrast::between((*key.window)[0], (*key.window)[1]));
}

/// By its value, since the list may change before the engine comes to it.
void changeKeyImage(Session& session, const KeyImage& key, const std::optional<std::string>& caption) {
    session.send(ChangeMarkups{[=](Markups& markups, const Grid& /*grid*/) {
        const auto own = std::ranges::find(markups.keyImages, key);
        if (own == markups.keyImages.end()) return;
        if (caption)
            own->caption = *caption;
        else
            markups.keyImages.erase(own);
    }});
}

void askForCaption(Session& session, const KeyImage& key, QWidget* parent) {
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Key image");
    dialog->setLabelText("Its caption in the report:");
    dialog->setTextValue(toQt(key.caption));
    QObject::connect(dialog, &QInputDialog::textValueSelected, [&session, key](const QString& caption) {
        changeKeyImage(session, key, caption.trimmed().toStdString());
    });
    dialog->open();
}

}  // namespace

QWidget* makeKeyImageList(Workbench& bench) {
    Session& session = bench.session;
    auto* list = new RowList("keyImages", "Key images");
    list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    list->setFixedHeight(80);
    list->rowClicked.connect(
        [&bench](int row) { showKeyImage(bench, KeyImage(bench.session.markups().keyImages[row])); });
    list->buttonClicked.connect([list, &session](int row, int button) {
        const KeyImage& key = session.markups().keyImages[row];
        if (button == 0) return askForCaption(session, key, list);
        changeKeyImage(session, key, std::nullopt);
    });
    follow(
        [list, &session] {
            std::vector<RowList::Row> rows;
            for (const KeyImage& key : session.markups().keyImages)
                rows.push_back(
                    {.text = key.caption.empty() ? QString("Key image %1").arg(rows.size() + 1) : toQt(key.caption),
                     .detail = nameOf(static_cast<render::Plane>(std::clamp(key.plane, 0, 2))),
                     .icon = "file",
                     .buttons = {{"draw", "Write a caption"}, {"close", "Remove"}}});
            list->setHidden(rows.empty());
            list->setRows(std::move(rows));
        },
        session.markups.changed);
    return list;
}

}  // namespace limn::ui
