#include "app/script/Verb.h"
#include "engine/core/geometry/Path.h"
#include "ui/report/PdfReport.h"

namespace limn::app {
namespace {

Command toRuler(ScriptFields& in) {
    const std::vector<VoxelIndex> ends = in.voxels("points");
    if (ends.size() != 2) ScriptFields::mustBe("points", "the ruler's two ends");
    return ChangeMarkups{[ends](Markups& markups, const Grid& grid) {
        Ruler& ruler = markups.rulers.emplace_back();
        for (const int end : {0, 1}) {
            requireInside(ends[end], grid);
            const auto [x, y, z] = grid.pointAt(ends[end]);
            ruler.ends[end] = {x, y, z};
        }
    }};
}

Command toKeyImage(ScriptFields& in) {
    KeyImage key{.caption = in.textIfAny("caption"), .through = in.voxel("voxel"), .channel = in.channel()};
    if (in.has("plane")) key.plane = static_cast<int>(in.choice("plane", {"sagittal", "coronal", "axial"}));
    if (in.has("window")) key.window = in.numbers<2>("window");
    key.reformat.slabMm = in.numberIfAny("slab_mm").value_or(0);
    if (in.has("slab"))
        key.reformat.slab = static_cast<Reformat::Slab>(in.choice("slab", {"maximum", "minimum", "mean"}));
    return ChangeMarkups{[key](Markups& markups, const Grid& /*grid*/) { markups.keyImages.push_back(key); }};
}

Command toReport(ScriptFields& in) {
    ui::prepareToDrawText();
    return ExportReport{in.text("path"), in.channel(), in.replace()};
}

}  // namespace

std::vector<Verb> reportVerbs() {
    return {{"ruler", toRuler},
            {"key_image", toKeyImage},
            {"clear_markups",
             [](ScriptFields&) { return ChangeMarkups{[](Markups& all, const Grid& /*grid*/) { all = {}; }}; }},
            {"report", toReport}};
}

}  // namespace limn::app
