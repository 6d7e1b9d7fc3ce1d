#include "engine/core/edit/Draft.h"
#include "engine/io/store/Encoding.h"
#include "tests/Suite.h"
#include "tests/engine/fuzz/Fuzz.h"
#include "tests/engine/io/Scratch.h"

namespace limn::io::edit_fuzz_test {

using namespace limn::test;

/// What the study store holds, with no checksum to stop the damage first. What is accepted must be safe to use.
class EditFuzzTest : public QObject {
    Q_OBJECT

    static void fuzz(const std::string& kind, const Blob& sound, const std::function<bool(const Blob&)>& accepts) {
        fuzzBytes(kind, {sound.begin(), sound.end()},
                  [&](const std::string& bytes) { return accepts({bytes.begin(), bytes.end()}); });
    }

    const Grid grid_ = someGrid();
    const SpansByLabel overlapping_{{3, spansOf(Box{{1, 1, 1}, {4, 4, 4}}, grid_)}};

private slots:
    void edits() {
        const Edit sound{.runs = {{0, 3, 0, 1, false, true}, {2, 4, 0, 3}, {98, 7, 0, 2}},
                         .promptsAdded = {{PromptKind::Scribble, 1, true, {{1, 2, 3}, {2, 2, 3}}, 7}},
                         .derivedFrom = {{3, 99}},
                         .contours = {{1, {.contours = {.polygons = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}}}}}}};
        fuzz("edit", encodeEdit(sound), [this](const Blob& bytes) {
            const std::optional<Edit> edit = decodeEdit(bytes, grid_);
            if (!edit) return false;
            try {
                Draft draft(LayeredMask(LabelMap(grid_), overlapping_), {*edit}, 1);
                draft.stepTowards(0);
                return true;
            } catch (const Error&) {
                return false;
            }
        });
    }

    void masks() {
        fuzz("mask", encodeMask(someLabels(), overlapping_), [this](const Blob& bytes) {
            std::ignore = voxelsInMask(bytes);
            std::optional<Flattened> layers = decodeMask(bytes, grid_);
            if (layers) std::ignore = LayeredMask(std::move(layers->mask), layers->overlapping).labelsAt({2, 2, 2});
            return layers.has_value();
        });
    }

    void spansAndCorrections() {
        fuzz("spans", encodeSpans(overlapping_.at(3)), [this](const Blob& bytes) {
            const std::optional<Spans> spans = decodeSpans(bytes, grid_);
            if (spans) std::ignore = LayeredMask(LabelMap(grid_), {{3, *spans}}).voxelsOf(3);
            return spans.has_value();
        });
        fuzz("corrections", encodeCorrections({{1, {.changed = 20, .voxels = 900}}, {2, {.voxels = 5}}}),
             [](const Blob& bytes) { return changedShareOf(decodeCorrections(bytes)).has_value(); });
    }
};

}  // namespace limn::io::edit_fuzz_test

LIMN_SUITE(limn::io::edit_fuzz_test, EditFuzzTest)
#include "EditFuzzTest.moc"
