#include <QTest>
#include <set>

#include "engine/core/Error.h"
#include "tests/Suite.h"
#include "tests/engine/core/Desk.h"

namespace limn::layers_test {

using namespace limn::test;

constexpr LabelValue labelCount = 5;
using Set = std::set<std::size_t>;
using Sets = std::map<LabelValue, Set>;

Sets setsOf(const LayeredMask& mask) {
    Sets all;
    for (LabelValue label = 1; label <= labelCount; ++label) {
        Set& set = all[label];
        for (const Span span : mask.voxelsOf(label))
            for (int i = span.begin; i < span.end; ++i) set.insert(std::size_t{1} * span.row * mask.grid().size[0] + i);
    }
    return all;
}

Set within(const Set& centres, double mm) {
    Set near;
    for (const std::size_t centre : centres) {
        const VoxelIndex middle = uneven.voxelOf(centre);
        for (const VoxelIndex at : voxelsOf(Box::around(middle).grown({6, 4, 2}).intersected(uneven.bounds())))
            if (squaredMm(at, middle, uneven) <= mm * mm) near.insert(uneven.offsetOf(at));
    }
    return near;
}

/// The same work twice: on a draft, and on plain sets of voxels.
struct Twins {
    explicit Twins(unsigned seed)
        : chance(seed), base(chance.blobs(uneven, 10, 4)), desk(base), sets(setsOf(desk.draft.layers())) {
        desk.labels.insert(desk.labels.end(), {{.name = "d", .value = 4}, {.name = "e", .value = 5}});
        desk.labels[2].locked = true;
        separate(5);
    }

    void separate(LabelValue label) {
        if (!std::exchange(desk.labels[label - 1].overlaps, true)) desk.draft.separate(label);
    }
    [[nodiscard]] bool exclude(LabelValue one, LabelValue other) const {
        return one != other && !desk.labels[one - 1].overlaps && !desk.labels[other - 1].overlaps;
    }
    void give(LabelValue label, const Set& voxels) {
        for (const std::size_t at : voxels) {
            if (exclude(label, 3) && sets[3].contains(at)) continue;
            for (auto& [other, set] : sets)
                if (exclude(label, other)) set.erase(at);
            sets[label].insert(at);
        }
    }
    void take(LabelValue label, const Set& voxels, bool inside = true) {
        std::erase_if(sets[label], [&](std::size_t at) { return voxels.contains(at) == inside; });
    }
    void use(const HandTool auto& tool) {
        for (const LabelValue label : tool.plan({desk.draft, desk.image, desk.labels, desk.rule}).mustOverlap)
            separate(label);
        desk.use(tool);
    }

    void step() {
        const LabelValue label = std::array<LabelValue, 4>{1, 2, 4, 5}[chance.below(4)];
        const auto other = static_cast<LabelValue>(1 + (label + chance.below(labelCount - 1)) % labelCount);
        const std::string name = desk.labels[label - 1].name;
        const VoxelIndex at = chance.voxel(uneven);
        const int kind = chance.below(12);
        if (kind < 6) {
            use(Paint{name, {at}, 4.3, kind < 2});
            const Set ball = within({uneven.offsetOf(at)}, 4.3);
            kind < 2 ? take(label, ball) : give(label, ball);
        } else if (kind < 10) {
            using enum Combine::How;
            const auto how = static_cast<Combine::How>(kind - 6);
            use(Combine{name, desk.labels[other - 1].name, how});
            if (how != Add) take(label, sets[other], how == Subtract);
            if (how == Copy || how == Add) give(label, Set(sets[other]));
        } else if (kind == 10 && !sets[label].empty()) {
            const Sets before = sets;
            use(Margin{name, 1.2});
            give(label, within(sets[label], 1.2));
            for (const auto& [each, set] : before) QVERIFY(each == label || sets[each] == set);
        } else {
            use(ClearLabel{name});
            sets[label].clear();
        }
    }

    Chance chance;
    LabelMap base;
    Desk desk;
    Sets sets;
};

class LayersTest : public QObject {
    Q_OBJECT

private slots:
    void editsAndTheirUndoMatchPlainSets() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            Twins twins(seed);
            Draft& draft = twins.desk.draft;
            std::vector states{twins.sets};
            for (int step = 0; step < 40; ++step) {
                if (twins.chance.below(5) == 0) {
                    const auto position = static_cast<std::size_t>(twins.chance.below(static_cast<int>(states.size())));
                    twins.desk.moveTo(position);
                    twins.sets = states[position];
                } else {
                    states.resize(draft.position() + 1);
                    twins.step();
                    states.push_back(twins.sets);
                }
                QVERIFY2(setsOf(draft.layers()) == twins.sets,
                         qPrintable(QString("seed %1, step %2").arg(seed).arg(step)));
                for (const auto& [label, set] : twins.sets) {
                    QCOMPARE(draft.extents().voxelCount(label), set.size());
                    QCOMPARE(draft.extents().digest(label), digestOf(draft.layers().voxelsOf(label)));
                }
            }
            // As when the case is opened again, with the labels separated from the start.
            const std::vector<Edit> edits(draft.history().begin(), draft.history().end());
            Draft reopened(LayeredMask(twins.base, emptyLayersOf(twins.desk.labels)), edits, draft.position());
            for (const Layer& layer : layersOf(draft)) QVERIFY(layer.byHand() == Layer(reopened, layer.id()).byHand());
            for (const std::size_t goal : {edits.size(), std::size_t{0}})
                while (reopened.position() != goal) {
                    reopened.stepTowards(goal);
                    QVERIFY(setsOf(reopened.layers()) == states[reopened.position()]);
                }
        }
    }

    void aPromptAndItsRemovalStayInTheirLayer() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            Twins twins(seed);
            Desk& desk = twins.desk;
            desk.model.advise = [&](const PromptRequest&) { return hostileAdvice(twins.chance, uneven); };
            const VoxelIndex at = twins.chance.voxel(uneven);
            desk.click(5, true, at);
            QVERIFY(desk.draft.layers().holds(5, at) && desk.draft.mask().voxels == twins.base.voxels);
            const Spans clicked = desk.draft.layers().voxelsOf(5);
            desk.paint({1, true}, {3}, {at});
            QVERIFY(desk.draft.layers().voxelsOf(5) == clicked);
            const LabelMap painted = desk.draft.mask();
            desk.commit(planPromptRemoval(desk.draft, desk.labels, desk.draft.prompts().front().id));
            QVERIFY(desk.draft.layers().voxelsOf(5).empty() && desk.draft.mask().voxels == painted.voxels);
        }
    }

    void aLockHoldsInEveryLayer() {
        Twins twins(1);
        Desk& desk = twins.desk;
        desk.paint({5, true}, {4}, {{20, 7, 4}});
        desk.labels[4].locked = true;
        const Spans before = desk.draft.layers().voxelsOf(5);
        QVERIFY_THROWS_EXCEPTION(Error, desk.paint({5, false}, {4}, {{20, 7, 4}}));
        QVERIFY_THROWS_EXCEPTION(Error, desk.use(Combine{"e", "a", Combine::How::Subtract}));
        desk.use(Scissors{"", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, {{-99, -99}, {300, -99}, {-99, 300}}});
        QVERIFY(desk.draft.layers().voxelsOf(5) == before && desk.draft.extents().voxelCount(1) == 0);
    }
};

}  // namespace limn::layers_test

LIMN_SUITE(limn::layers_test, LayersTest)
#include "LayersTest.moc"
