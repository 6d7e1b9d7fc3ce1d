#include <QTest>

#include "engine/core/Error.h"
#include "tests/Suite.h"
#include "tests/engine/core/Desk.h"

namespace limn::edit_properties_test {

using namespace limn::test;

/// The five rules for one click, by flood fill, with its own record of hand work and clicks.
struct SlowRules {
    LabelMap mask, byHand;
    std::vector<Seed> pins{};

    void click(const Seed& seed, const Region& advice, LabelValue locked) {
        const LabelValue result = seed.include ? seed.label : 0;
        const auto change = [&](VoxelIndex at) {
            if ((mask.at(at) == seed.label) == seed.include || mask.at(at) == locked) return false;
            mask.at(at) = result;
            byHand.at(at) = 0;
            return true;
        };
        change(seed.voxel);
        for (Voxels open{seed.voxel}; !open.empty();) {
            const Box around = Box::around(open.back()).grown({1, 1, 1}).intersected(mask.grid.bounds());
            open.pop_back();
            for (const VoxelIndex at : voxelsOf(around)) {
                const auto forbids = [&](const Seed& pin) {
                    return pin.voxel == at && agrees(pin, mask.at(at)) && !agrees(pin, result);
                };
                if (advice.contains(at) && byHand.at(at) == 0 && std::ranges::none_of(pins, forbids) && change(at))
                    open.push_back(at);
            }
        }
        pins.push_back(seed);
    }

    void dab(Change change, VoxelIndex centre, double radiusMm, LabelValue locked) {
        for (const VoxelIndex at : voxelsOf(mask.grid.bounds())) {
            if (squaredMm(at, centre, mask.grid) > radiusMm * radiusMm || mask.at(at) == locked) continue;
            if (!change.include && mask.at(at) != change.label) continue;
            mask.at(at) = change.result();
            byHand.at(at) = 1;
        }
    }
};

class EditPropertiesTest : public QObject {
    Q_OBJECT

private slots:
    void clicksMatchFloodFillAgainstAHostileModel() {
        for (unsigned seed = 0; seed < 24; ++seed) {
            Chance chance(seed);
            const Grid grid = seed % 4 == 0 ? Grid{.size = {70, 1 + chance.below(3), 1 + chance.below(3)}} : uneven;
            SlowRules slow{chance.blobs(grid, 8, 3), LabelMap(grid)};
            Desk desk(slow.mask);
            desk.labels[2].locked = true;
            for (int step = 0; step < 30; ++step) {
                const bool again = !slow.pins.empty() && chance.below(4) == 0;
                const Seed seen{again ? slow.pins.back().voxel : chance.voxel(grid),
                                static_cast<LabelValue>(1 + chance.below(2)), chance.below(3) != 0};
                const Region advice = hostileAdvice(chance, grid);
                desk.model.advise = [&](const PromptRequest&) { return Region(advice); };
                if (chance.below(4) == 0) {
                    desk.paint({seen.label, seen.include}, {3.05}, {seen.voxel});
                    slow.dab({seen.label, seen.include}, seen.voxel, 3.05, 3);
                } else if (seen.include && desk.at(seen.voxel) == 3) {
                    QVERIFY_THROWS_EXCEPTION(Error, desk.click(seen.label, true, seen.voxel));
                } else {
                    desk.click(seen.label, seen.include, seen.voxel);
                    slow.click(seen, advice, 3);
                    for (const Seed& passed : desk.model.lastSeeds) QVERIFY(agrees(passed, desk.at(passed.voxel)));
                }
                QVERIFY2(desk.draft.mask().voxels == slow.mask.voxels, qPrintable(QString::number(seed)));
                QVERIFY(desk.draft.extents().box(seen.label) == slowBox(slow.mask, seen.label));
            }
        }
    }

    void everyEditUndoesExactly() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            Chance chance(seed);
            LabelMap base = chance.blobs(uneven, 8, 2);
            fill(base, {{0, 0, 0}, {3, 3, 3}}, 3);
            Desk desk(base);
            desk.labels[2].locked = true;
            desk.model.advise = [&](const PromptRequest&) { return hostileAdvice(chance, uneven); };
            const auto state = [](const Draft& of) {
                return std::tuple(of.mask().voxels, Layer(of).byHand(), of.prompts());
            };
            std::vector states{state(desk.draft)};
            for (int step = 0; step < 20; ++step) {
                const Change change{static_cast<LabelValue>(1 + chance.below(2)), chance.below(3) != 0};
                const Draft before = desk.draft;
                if (step % 5 == 1) {
                    desk.paint(change, {2}, randomPoints(chance, PromptKind::Scribble, uneven));
                } else if (step % 5 == 4 && !before.prompts().empty()) {
                    desk.commit(planPromptRemoval(desk.draft, desk.labels, before.prompts().front().id));
                } else {
                    const auto kind = static_cast<PromptKind>(1 + chance.below(3));
                    const Voxels points = randomPoints(chance, kind, uneven);
                    if (before.mask().at(points.front()) == 3) continue;
                    desk.prompt(kind, change.label, change.include, points);
                }
                states.push_back(state(desk.draft));
            }
            const std::vector<Edit> edits(desk.draft.applied().begin(), desk.draft.applied().end());
            for (auto position = std::ssize(states) - 2; position >= 0; --position) {
                desk.moveTo(desk.draft.undoPosition());
                QVERIFY(state(desk.draft) == states[position]);
                QVERIFY(state(Draft(LayeredMask(base), edits, position)) == states[position]);
            }
            for (std::size_t position = 1; position < states.size(); ++position) {
                desk.moveTo(desk.draft.redoPosition());
                QVERIFY(state(desk.draft) == states[position]);
            }
        }
    }

    void everyToolIsTheSameInAll48AxisOrders() {
        const Grid grid{.size = {24, 18, 10}, .spacingMm = {0.8, 0.8, 2}};
        const LabelMap base = Chance(3).blobs(grid, 10, 2);
        const auto work = [&](const Storage& storage) {
            Desk desk(storage.stored(base));
            // Balls whose size follows each seed's place in the list, so that a seed that moves shows in the mask.
            desk.model.advise = [](const PromptRequest& asked) {
                Region region(asked.layer.grid().bounds());
                int place = 0;
                for (const Seed& seed : seedsOf(asked)) {
                    const double reach = seed.include == asked.prompt.include ? 9.1 + 4 * (++place % 5) : 2.1;
                    for (const VoxelIndex at :
                         voxelsOf(Box::around(seed.voxel).grown({6, 6, 6}).intersected(region.box)))
                        if (squaredMm(at, seed.voxel, asked.layer.grid()) < reach)
                            region.inside[region.box.offsetOf(at)] = seed.include == asked.prompt.include ? 1 : 0;
                }
                return region;
            };
            Chance chance(4);
            std::vector<LabelMap> masks;
            for (int step = 0; step < 16; ++step) {
                const auto kind = static_cast<PromptKind>(step % 4);
                const Voxels points = storage.stored(randomPoints(chance, kind, grid));
                desk.prompt(kind, 1 + chance.below(2), step / 4 % 2 == 0, points);
                masks.push_back(desk.draft.mask());
            }
            desk.paint({3, true}, {4}, storage.stored({{2, 3, 1}, {21, 10, 6}}));
            desk.paint({3, false}, {2.4, storage.storedAxis(1)}, storage.stored({{5, 6, 2}, {13, 6, 5}}));
            masks.push_back(desk.draft.mask());
            return masks;
        };
        const std::vector<LabelMap> expected = work(Storage(grid, 0));
        for (int order = 1; order < 48; ++order) {
            const Storage storage(grid, order);
            const std::vector<LabelMap> masks = work(storage);
            for (std::size_t step = 0; step < masks.size(); ++step)
                QVERIFY2(masks[step].voxels == storage.stored(expected[step]).voxels,
                         qPrintable(QString("order %1, step %2").arg(order).arg(step)));
        }
    }

    void handToolsAreTheSameInAll48AxisOrders() {
        const Grid grid{.size = {20, 16, 10}, .spacingMm = {0.8, 1.1, 2}};
        const LabelMap base = Chance(5).blobs(grid, 10, 2);
        const auto work = [&](const Storage& storage) {
            Desk desk(storage.stored(base));
            const auto outline = [&](const Voxels& corners) {
                FillOutline tool{"c", storage.storedAxis(2)};
                for (const VoxelIndex at : storage.stored(corners))
                    tool.outline.push_back({1.0 * at.i, 1.0 * at.j, 1.0 * at.k});
                return tool;
            };
            std::vector<LabelMap> masks;
            const auto use = [&](const auto& tool) {
                if (desk.use(tool) > 0) masks.push_back(desk.draft.mask());
            };
            use(outline({{2, 2, 1}, {14, 2, 1}, {14, 8, 1}, {5, 14, 1}}));
            use(outline({{6, 4, 7}, {18, 6, 7}, {9, 13, 7}}));
            use(FillBetweenSlices{"c"});
            desk.paint({3, false}, {1.2}, storage.stored(Voxels{{9, 6, 3}}));
            use(FillHoles{"c", storage.storedAxis(1)});
            use(Margin{"a", 2.3, true});
            use(Margin{"c", -1.2});
            use(Smooth{"a", 1.3});
            use(Scissors{"",
                         {1, 0.3, 0, 0, 0, 0.2, 1, 0, 0, 0, 0, 0, 0, 0.02, 0, 1},
                         {{3.03, 1.01}, {15.07, 4.02}, {6.01, 17.09}}});
            return masks;
        };
        const std::vector<LabelMap> expected = work(Storage(grid, 0));
        QCOMPARE(expected.size(), 8U);
        for (int order = 1; order < 48; ++order) {
            const Storage storage(grid, order);
            const std::vector<LabelMap> masks = work(storage);
            for (std::size_t step = 0; step < expected.size(); ++step)
                QVERIFY2(masks.at(step).voxels == storage.stored(expected[step]).voxels,
                         qPrintable(QString("order %1, step %2").arg(order).arg(step)));
        }
    }
};

}  // namespace limn::edit_properties_test

LIMN_SUITE(limn::edit_properties_test, EditPropertiesTest)
#include "EditPropertiesTest.moc"
