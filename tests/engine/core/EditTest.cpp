#include <QTest>
#include <numbers>

#include "engine/core/Error.h"
#include "engine/core/volume/Scheme.h"
#include "tests/Suite.h"
#include "tests/engine/core/Desk.h"

namespace limn::edit_test {

using namespace limn::test;

/// A box and a lasso around the middle of `cubic`, in the slice with k = 4.
std::vector<std::pair<PromptKind, Voxels>> loosePrompts() {
    return {{PromptKind::Box, {{5, 5, 4}, {35, 35, 4}}},
            {PromptKind::Lasso, {{6, 5, 4}, {35, 6, 4}, {35, 35, 4}, {5, 34, 4}}}};
}

Region regionWhere(const LabelMap& mask) {
    Region region(mask.grid.bounds());
    std::ranges::transform(mask.voxels, region.inside.begin(), [](LabelValue value) { return value != 0; });
    return region;
}

class EditTest : public QObject {
    Q_OBJECT

private slots:
    void aClickCountsEvenIfTheModelSaysNothing() {
        Desk desk{LabelMap(cubic)};
        desk.model.advise = [](const PromptRequest&) { return Region(); };
        QCOMPARE(desk.click(1, true, {5, 6, 7}), 1U);
        QCOMPARE(desk.click(1, true, {5, 6, 7}), 0U);
        QCOMPARE(desk.click(1, false, {5, 6, 7}), 1U);
        QCOMPARE(desk.draft.prompts().size(), 3U);
        QCOMPARE(desk.model.lastSeeds.size(), 1U);
    }

    void aLassoLimitsItsOwnSliceAlone() {
        Desk desk{LabelMap(cubic)};
        const Voxels letterL{{5, 5, 4}, {30, 5, 4}, {30, 15, 4}, {15, 15, 4}, {15, 30, 4}, {5, 30, 4}};
        desk.prompt(PromptKind::Lasso, 1, true, letterL);
        const auto inside = [](VoxelIndex v) {
            return Box{{5, 5, 4}, {31, 16, 5}}.contains(v) || Box{{5, 5, 4}, {16, 31, 5}}.contains(v);
        };
        for (const VoxelIndex voxel : voxelsOf(cubic.bounds()))
            QCOMPARE(desk.at(voxel) == 1, voxel.k != 4 || inside(voxel));
        for (const Seed& seed : desk.model.lastSeeds) QCOMPARE(seed.include, inside(seed.voxel));
        QVERIFY(std::ranges::count(desk.model.lastSeeds, true, &Seed::include) >= 2);
        QVERIFY(std::ranges::count(desk.model.lastSeeds, false, &Seed::include) >= 8);
        // It pins nothing.
        QCOMPARE(desk.click(2, true, {0, 0, 4}), cubic.voxelCount());
    }

    void aFlatBoxLimitsItsOwnSliceAndA3DBoxAll() {
        Desk desk{LabelMap(cubic)};
        QCOMPARE(desk.prompt(PromptKind::Box, 1, true, {{20, 5, 4}, {11, 9, 4}}), 10U * 5 + 40 * 40 * 9);
        QCOMPARE(std::ranges::count(desk.model.lastSeeds, false, &Seed::include), 4);
        QCOMPARE(desk.prompt(PromptKind::Box, 1, false, {{18, 0, 0}, {38, 12, 2}}), 21U * 13 * 3);
    }

    void aBoxOrLassoTakesTheRingAndNotWhatLiesAtItsCentre() {
        LabelMap ring(cubic);
        fill(ring, {{10, 10, 2}, {31, 31, 7}}, 1);
        fill(ring, {{14, 14, 0}, {27, 27, 10}}, 0);
        fill(ring, {{0, 0, 2}, {40, 12, 3}}, 1);  // It is wider than the prompt in another slice.
        LabelMap advised = ring;
        fill(advised, {{19, 19, 0}, {22, 22, 10}}, 1);
        fill(advised, {{34, 34, 0}, {40, 40, 10}}, 1);
        for (const auto& [kind, points] : loosePrompts())
            for (const bool include : {true, false}) {
                Desk desk(include ? LabelMap(cubic) : advised);
                desk.model.advise = [&](const PromptRequest&) { return regionWhere(advised); };
                desk.prompt(kind, 1, include, points);
                for (const VoxelIndex at : voxelsOf(cubic.bounds()))
                    QCOMPARE(desk.at(at), include ? ring.at(at) : advised.at(at) - ring.at(at));
                QVERIFY(Layer(desk.draft).seeds().empty());
            }
    }

    void aBoxOrLassoAroundALabelledRingAddsItsEnds() {
        LabelMap whole(cubic);
        fill(whole, {{10, 10, 0}, {31, 31, 10}}, 1);
        fill(whole, {{14, 14, 0}, {27, 27, 10}}, 0);
        LabelMap middle = whole, ends = whole;
        fill(middle, {{0, 0, 0}, {40, 40, 3}}, 0);
        fill(middle, {{0, 0, 7}, {40, 40, 10}}, 0);
        fill(ends, {{0, 0, 3}, {40, 40, 7}}, 0);
        ends.at({20, 20, 4}) = 1;
        for (const auto& [kind, points] : loosePrompts()) {
            Desk desk(middle);
            desk.model.advise = [&](const PromptRequest&) { return regionWhere(ends); };
            desk.prompt(kind, 1, true, points);
            QVERIFY(desk.draft.mask().voxels == whole.voxels);
        }
    }

    void aLabelledNeighbourThatReachesIntoABoxOrLassoIsLeftAlone() {
        const Box neighbour{{0, 0, 2}, {13, 40, 7}}, lesion{{19, 19, 3}, {22, 22, 6}};
        LabelMap base(cubic);
        fill(base, neighbour, 1);
        LabelMap advised = base;
        fill(advised, lesion, 1);
        advised.at({13, 20, 4}) = 1;
        for (const auto& [kind, points] : loosePrompts()) {
            Desk desk(base);
            desk.model.advise = [&](const PromptRequest&) { return regionWhere(advised); };
            QCOMPARE(desk.prompt(kind, 1, true, points), lesion.voxelCount());
        }
    }

    void aBoxOrLassoThatChangesNothingSaysWhy() {
        const Box part{{10, 10, 4}, {12, 11, 5}};
        for (const auto& [kind, points] : loosePrompts()) {
            Desk desk{LabelMap(cubic)};
            desk.model.advise = [&](const PromptRequest&) { return filled(part); };
            const auto says = [&, prompt = Prompt{kind, 1, true, points}](const char* why) {
                const Plan plan = desk.answerTo(prompt);
                return plan.edit.runs.empty() && plan.notice.find(why) != std::string::npos;
            };
            desk.paint({2, true}, {0}, voxelsOf(part));
            QVERIFY(says("by hand"));
            desk.labels[1].locked = true;
            QVERIFY(says("\"b\" is locked"));
            desk.model.advise = [](const PromptRequest&) { return filled({{0, 0, 0}, {40, 40, 4}}); };
            QVERIFY(says("found nothing to add"));
        }
    }

    void theSeedsOfALooseLassoLieInTheStructure() {
        for (const int radius : {2, 4, 8, 13}) {
            Voxels outline;
            for (int step = 0; step < 24; ++step) {
                const double angle = step * std::numbers::pi / 12, reach = radius + 5;
                outline.push_back({20 + static_cast<int>(std::lround(reach * std::cos(angle))),
                                   20 + static_cast<int>(std::lround(reach * std::sin(angle))), 4});
            }
            Desk desk{LabelMap(cubic)};
            desk.prompt(PromptKind::Lasso, 1, true, outline);
            QVERIFY(desk.model.lastSeeds.back().include && desk.model.lastSeeds.size() > 4);
            for (const Seed& seed : desk.model.lastSeeds)
                QCOMPARE(seed.include, squaredMm(seed.voxel, {20, 20, 4}, cubic) <= radius * radius);
        }
    }

    void aBoxOrLassoAroundALabelledStructureAddsItsRestAndNoStrays() {
        const Box middle{{10, 10, 3}, {30, 30, 7}}, whole{{10, 10, 1}, {30, 30, 9}}, stray{{5, 5, 0}, {8, 8, 3}};
        const Voxels box{{4, 4, 4}, {35, 35, 4}}, lasso{{10, 10, 4}, {29, 10, 4}, {29, 29, 4}, {10, 29, 4}};
        LabelMap base(cubic), expected(cubic);
        fill(base, middle, 1);
        fill(expected, whole, 1);
        for (const auto& [kind, points] : {std::pair(PromptKind::Box, box), std::pair(PromptKind::Lasso, lasso)}) {
            Desk desk(base);
            desk.model.advise = [&](const PromptRequest&) {
                return regionOf(united(spansOf(whole, cubic), spansOf(stray, cubic)), cubic, cubic.bounds());
            };
            QCOMPARE(desk.click(1, true, {20, 20, 4}), 0U);
            desk.prompt(kind, 1, true, points);
            QVERIFY(desk.draft.mask().voxels == expected.voxels);
        }
    }

    void aPromptIsAnchoredWhereThereIsSomethingToChange() {
        const VoxelIndex odd{11, 10, 4};  // Between the seeds.
        const Voxels line{{10, 10, 4}, {30, 10, 4}}, triangle{{10, 10, 4}, {30, 10, 4}, {30, 30, 4}};
        for (const Prompt& prompt :
             {Prompt{PromptKind::Scribble, 1, true, line}, Prompt{PromptKind::Scribble, 1, false, line},
              Prompt{PromptKind::Lasso, 1, false, triangle}, Prompt{PromptKind::Box, 1, false, line}}) {
            LabelMap base(cubic);
            fill(base, cubic.bounds(), prompt.include ? 1 : 0);
            base.at(odd) ^= 1U;
            Desk desk(base);
            desk.prompt(prompt.kind, 1, prompt.include, prompt.points);
            QVERIFY(desk.model.lastSeeds.back().voxel == odd);
        }
    }

    void aBoxLeavesAnotherLabelAtItsCentreUnlessThatFillsIt() {
        const Voxels corners{{10, 10, 4}, {30, 30, 4}};
        const Box inclusion{{18, 17, 0}, {24, 24, 10}}, host{{12, 0, 0}, {40, 40, 10}};
        const auto taken = [&](const Box& other, bool locked) {
            LabelMap base(cubic);
            fill(base, other, 2);
            Desk desk(base);
            desk.labels[1].locked = locked;
            desk.model.advise = [](const PromptRequest& asked) { return filled(Box::around(asked.anchor)); };
            desk.prompt(PromptKind::Box, 1, true, corners);
            return slowBox(desk.draft.mask(), 1);
        };
        QVERIFY(taken(inclusion, true) == Box::around({17, 20, 4}));
        QVERIFY(taken(inclusion, false) == Box::around({17, 20, 4}));
        QVERIFY(taken(host, true) == Box::around({11, 20, 4}));
        QVERIFY(taken(host, false) == Box::around({20, 20, 4}));
        QVERIFY_THROWS_EXCEPTION(Error, taken(cubic.bounds(), true));
    }

    void aScribbleCrossesALockAndSaysSo() {
        LabelMap base(cubic);
        fill(base, {{0, 0, 0}, {10, 40, 10}}, 2);
        Desk desk(base);
        desk.labels[1].locked = true;
        desk.model.advise = [](const PromptRequest&) { return Region(); };
        const Prompt scribble{PromptKind::Scribble, 1, true, {{0, 3, 3}, {39, 3, 3}}};
        const Plan plan = desk.answerTo(scribble);
        QCOMPARE(desk.commit(plan), 30U);
        QVERIFY(plan.notice.find("\"b\" is locked") != std::string::npos);
        QVERIFY(desk.model.lastSeeds.size() >= 4 && desk.model.lastSeeds.size() <= 10);
        QVERIFY_THROWS_EXCEPTION(Error, desk.click(2, true, {30, 30, 3}));
        QVERIFY_THROWS_EXCEPTION(Error, desk.paint({2, false}, {1}, {{3, 3, 3}}));
    }

    void removingAPromptTakesOnlyWhatIsLeftOfIt() {
        LabelMap base(cubic);
        fill(base, {{0, 0, 0}, {2, 2, 2}}, 2);
        Desk desk(base);
        desk.model.advise = [](const PromptRequest&) { return filled({{0, 0, 0}, {4, 4, 4}}); };
        desk.click(1, true, {3, 3, 3});
        desk.paint({1, true}, {0}, {{0, 0, 0}});
        desk.click(1, true, {2, 2, 2});
        QCOMPARE(desk.commit(planPromptRemoval(desk.draft, desk.labels, 1)), 62U);
        base.at({0, 0, 0}) = base.at({2, 2, 2}) = 1;
        QVERIFY(desk.draft.mask().voxels == base.voxels);
        QVERIFY_THROWS_EXCEPTION(Error, desk.commit(planPromptRemoval(desk.draft, desk.labels, 1)));
    }

    void removingEveryPromptInAnyOrderLeavesTheStartingMask() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            Chance chance(seed);
            const Grid small{.size = {7, 6, 5}};
            const LabelMap base = chance.blobs(small, 2, 3);
            Desk desk(base);
            desk.model.advise = [&](const PromptRequest&) { return filled(chance.box(small)); };
            for (int step = 0; step < 16 || !desk.draft.prompts().empty(); ++step) {
                const std::vector<Prompt> standing = desk.draft.prompts();
                if (step < 16 && (standing.empty() || chance.below(4) != 0)) {
                    const auto label = static_cast<LabelValue>(1 + chance.below(2));
                    const bool include = chance.below(2) == 0;
                    desk.click(label, include, chance.voxel(small));
                } else {
                    const PromptId id = standing[chance.below(static_cast<int>(standing.size()))].id;
                    desk.commit(planPromptRemoval(desk.draft, desk.labels, id));
                }
            }
            QVERIFY2(desk.draft.mask().voxels == base.voxels, qPrintable(QString::number(seed)));
        }
    }

    void removingAPromptKeepsWhatALaterOneAddedAgain() {
        Desk desk{LabelMap(Grid{.size = {5, 1, 1}})};
        desk.click(1, true, {0, 0, 0});
        QCOMPARE(desk.click(1, false, {4, 0, 0}), 4U);
        QCOMPARE(desk.click(1, true, {1, 0, 0}), 3U);
        desk.commit(planPromptRemoval(desk.draft, desk.labels, 1));
        QVERIFY(desk.draft.mask().voxels == std::vector<LabelValue>({0, 1, 1, 1, 0}));
    }

    void removingAPromptKeepsWhatLaterOnesPointedAt() {
        const Grid small{.size = {12, 11, 6}};
        for (unsigned seed = 0; seed < 40; ++seed) {
            Chance chance(seed);
            const LabelMap base = chance.blobs(small, 5, 2);
            Desk with(base), never(base);
            // The first click changes all that it can, and the later prompts only what they point at.
            with.click(1, seed % 2 == 0, {6, 5, 3});
            for (int step = 0; step < 3; ++step) {
                const PromptKind kind = chance.below(2) == 0 ? PromptKind::Click : PromptKind::Scribble;
                const Voxels points = randomPoints(chance, kind, small);
                for (Desk* desk : {&with, &never}) {
                    desk->model.advise = [](const PromptRequest&) { return Region(); };
                    desk->prompt(kind, 1, seed % 2 == 0, points);
                }
            }
            with.commit(planPromptRemoval(with.draft, with.labels, 1));
            QVERIFY2(with.draft.mask().voxels == never.draft.mask().voxels, qPrintable(QString::number(seed)));
        }
    }

    void valuesMatchOnlyWhereThereAreNoNames() {
        const auto proposal = [](const LabelScheme& ofCase, const LabelScheme& ofModel) {
            const Grid line{.size = {2, 1, 1}};
            LabelMap proposed(line);
            proposed.voxels = {1, 2};
            Desk desk{LabelMap(line)};
            desk.labels = ofCase;
            desk.model.about.labels = ofModel;
            desk.model.proposal = [&](const Image&) { return proposed; };
            const Plan plan = desk.proposal();
            desk.commit(plan);
            return std::tuple<int, int, bool>(desk.at({0, 0, 0}), desk.at({1, 0, 0}), !plan.notice.empty());
        };
        const LabelScheme named{{"a", 1}, {"b", 2}}, unnamed{{"label 1", 1}, {"label 2", 2}};
        QVERIFY(proposal(named, unnamed) == std::tuple(1, 2, true));
        QVERIFY(proposal(unnamed, named) == std::tuple(1, 2, true));
        QVERIFY(proposal(unnamed, unnamed) == std::tuple(1, 2, false));
        QVERIFY(proposal({{"b", 1}, {"a", 2}}, named) == std::tuple(2, 1, false));
        QVERIFY(proposal({{"a", 1}, {"label 2", 2}}, named) == std::tuple(1, 0, false));
        QVERIFY(proposal({{"a", 2}}, {{"a", 1}, {"label 2", 2}}) == std::tuple(2, 0, false));
    }

    void aProposalMatchesByNameAndKeepsTheUsersWork() {
        const Grid line{.size = {9, 1, 1}};
        LabelMap base(line), proposed(line);
        base.voxels = {0, 1, 2, 3, 0, 0, 0, 1, 0};
        proposed.voxels = {7, 0, 7, 7, 7, 7, 0, 5, 8};
        Desk desk(base);
        desk.labels[2].locked = true;
        desk.model.about.labels = {{.name = "A", .value = 7}, {.name = "c", .value = 8}, {.name = "x", .value = 5}};
        desk.model.advise = [](const PromptRequest&) { return Region(); };
        desk.model.proposal = [&](const Image&) { return proposed; };
        desk.paint({1, true}, {0}, {{4, 0, 0}});
        desk.paint({1, false}, {0}, {{4, 0, 0}});
        desk.click(1, false, {5, 0, 0});
        desk.click(1, true, {6, 0, 0});
        desk.commit(desk.proposal());
        QVERIFY(desk.draft.mask().voxels == std::vector<LabelValue>({1, 0, 2, 3, 0, 0, 1, 0, 0}));
    }

    void growthStopsAtOutsideScribblesAndDropsStrays() {
        Desk desk{LabelMap(Grid{.size = {9, 3, 1}})};
        const Grower everything = [](const Image& image, const Voxels&, const Voxels&) {
            return filled(image.grid.bounds());
        };
        const Plan plan =
            planGrowth(desk.draft, desk.image, desk.labels, 1, {{{0, 0, 0}}}, {{{4, 0, 0}, {4, 2, 0}}}, everything);
        QCOMPARE(desk.commit(plan), 12U);
    }

    void theModelObeysTheOverwriteRule_data() {
        QTest::addColumn<int>("mode");
        QTest::addColumn<QList<LabelValue>>("expected");
        QTest::addColumn<int>("blocked");
        const auto row = [](const char* name, Overwrite mode) -> auto& {
            return QTest::newRow(name) << static_cast<int>(mode);
        };
        row("all", Overwrite::All) << QList<LabelValue>{1, 1, 1, 1, 1, 1} << 0;
        row("visible", Overwrite::Visible) << QList<LabelValue>{3, 3, 1, 1, 1, 1} << 2;
        row("one label", Overwrite::OneLabel) << QList<LabelValue>{3, 3, 1, 1, 0, 0} << 4;
        row("none", Overwrite::None) << QList<LabelValue>{3, 3, 2, 2, 1, 1} << 4;
    }
    void theModelObeysTheOverwriteRule() {
        QFETCH(int, mode);
        LabelMap base(Grid{.size = {6, 1, 1}}), everywhere = base;
        base.voxels = {3, 3, 2, 2, 0, 0};
        everywhere.voxels.assign(6, 1);
        Desk desk(base);
        desk.rule = {static_cast<Overwrite>(mode), "b", {"c"}};
        desk.model.about.labels = desk.labels;
        desk.model.proposal = [&](const Image&) { return everywhere; };
        const VoxelIndex free{desk.rule.mode == Overwrite::None ? 5 : 2, 0, 0};
        const Grower grow = [&](const Image&, const Voxels&, const Voxels&) { return filled(base.grid.bounds()); };
        for (const Plan& plan :
             {desk.answerTo({PromptKind::Click, 1, true, {free}}),
              planGrowth(desk.draft, desk.image, desk.labels, 1, {{free}}, {}, grow, desk.rule), desk.proposal()}) {
            desk.commit(plan);
            QTEST(QList<LabelValue>(desk.draft.mask().voxels.begin(), desk.draft.mask().voxels.end()), "expected");
            QTEST(static_cast<int>(plan.blocked.voxels), "blocked");
            desk.moveTo(0);
        }
        if (desk.rule.mode != Overwrite::All) QVERIFY_THROWS_EXCEPTION(Error, desk.click(1, true, {0, 0, 0}));
        QCOMPARE(desk.click(3, false, {0, 0, 0}), 2U);
    }

    void drawingIsSetByHandAndAFilterIsNot() {
        Desk desk{LabelMap(Grid{.size = {9, 1, 1}})};
        desk.paint({1, true}, {0}, {{4, 0, 0}});
        QCOMPARE(desk.use(Margin{"a", 2}), 4U);
        QCOMPARE(desk.click(1, false, {2, 0, 0}), 2U);
        QCOMPARE(desk.use(ClearLabel{"a"}), 3U);
        QCOMPARE(desk.click(2, true, {0, 0, 0}), 9U);
    }

    void historyFromAnotherImageIsRefused() {
        for (const Run& run : {Run{.offset = 16000, .length = 1}, Run{.offset = 38, .length = 3}})
            QVERIFY_THROWS_EXCEPTION(Error, Draft(LayeredMask(LabelMap(cubic)), {Edit{.runs = {run}}}, 0));
    }

    void schemesGrowWithoutConflict() {
        LabelScheme scheme = withValues(withLabels({}, {{"Background", 0}, {" liver ", 5}}), {5, 9});
        QVERIFY(scheme.size() == 2 && scheme[0].name == "liver" && scheme[1].name == "label 9");
        scheme = withNewLabel(withLabels(scheme, {{"LIVER", 5}, {"left kidney", 9}}), "right kidney");
        QVERIFY(scheme.size() == 3 && scheme[1].name == "left kidney" && scheme[2].value == 10);
        QVERIFY(scheme[1].colour != scheme[2].colour && scheme[2].colour != Label{}.colour);
        QCOMPARE(withNewLabel({{"a", 1}, {"b", 65535}}, "c").back().value, 2);
        for (const Label& bad : LabelScheme{{"x", 0}, {"x", 5}, {"Liver", 6}, {" ", 7}})
            QVERIFY_THROWS_EXCEPTION(Error, std::ignore = withLabels(scheme, {bad}));
        for (const char* bad : {"", "background", "left_kidney"})
            QVERIFY_THROWS_EXCEPTION(Error, std::ignore = withNewLabel(scheme, bad));
    }
};

}  // namespace limn::edit_test

LIMN_SUITE(limn::edit_test, EditTest)
#include "EditTest.moc"
